"""This is our end of a running chip. platform/studies/session.h describes the conversation."""

import contextlib
import fcntl
import json
import math
import os
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from typing import IO, Any, cast

import numpy as np

import dlavp_program
from dlavp._objects import Array
from dlavp._scenario import Scenario
from dlavp.errors import InputError, error_for


def _stop(process: "subprocess.Popen[bytes]", files: Sequence[IO[bytes]], owner: int) -> None:
    if os.getpid() != owner:
        return
    process.kill()
    process.wait()
    for file in files:
        with contextlib.suppress(BrokenPipeError):
            file.close()


class Chip:
    def __init__(self, scenario: Scenario, loadable: str) -> None:
        self._scenario = scenario
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115
        # In a session of its own, a Ctrl-C that is meant for something else does not reach it.
        self._process = subprocess.Popen(
            [dlavp_program.path(), "--session", loadable, scenario.file(), *scenario.assignments()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._messages,
            cwd=scenario.start,
            start_new_session=True,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        # A whole picture then fits, and the two sides need not take turns over it.
        with contextlib.suppress(OSError):
            for pipe in (self._requests, self._answers):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
        self._owner = os.getpid()
        files = [self._requests, self._answers, self._messages]
        self.stop = weakref.finalize(self, _stop, self._process, files, self._owner)
        self.description = self._read_line()

    def is_ready(self) -> bool:
        return self.stop.alive and self._owner == os.getpid()

    def run(self, arrays: Sequence[Array]) -> list[list[Array]]:
        """Takes contiguous float32 arrays, and returns each sample's outputs."""
        try:
            # If it has gone, reading tells why.
            with contextlib.suppress(BrokenPipeError):
                self._requests.write(json.dumps([array.shape for array in arrays]).encode() + b"\n")
                for array in arrays:
                    self._requests.write(array.reshape(-1).data)
                self._requests.flush()
            answer = self._read_line()
            shapes = [output["shape"] for output in self.description["outputs"]]
            samples = [[self._read_array(shape) for shape in shapes] for _ in range(answer.get("samples", 0))]
        except BaseException:
            # Half of a conversation cannot be taken up again.
            self.stop()
            raise
        if "error" in answer:
            raise InputError(answer["error"])
        return samples

    def _read_line(self) -> dict[str, Any]:
        line = self._answers.readline()
        if not line.endswith(b"\n"):
            raise self._failure()
        message: dict[str, Any] = json.loads(line)
        return message

    def _read_array(self, shape: list[int]) -> Array:
        content = self._answers.read(count := 4 * math.prod(shape))
        if len(content) != count:
            raise self._failure()
        return np.frombuffer(content, np.float32).reshape(shape)

    def _failure(self) -> BaseException:
        status = self._process.wait()
        self._messages.seek(0)
        message = self._messages.read().decode(errors="replace")
        self.stop()
        return error_for(status, self._scenario.without_folder(message))
