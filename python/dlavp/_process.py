"""Runs the program once, and passes its progress bar on."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
import tty
from collections.abc import Sequence
from dataclasses import dataclass

import dlavp_program

QUICK_SECONDS = 0.5


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    messages: str


def someone_watches() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def read_messages(descriptor: int, progress: bool) -> str:
    """Reads the program's standard error. What a carriage return overwrites is its bar, and the rest is messages."""
    started = time.monotonic()
    messages, rest, shown = b"", b"", ""
    try:
        # A terminal reports the end of its other side as an error.
        with contextlib.suppress(OSError):
            while chunk := os.read(descriptor, 1 << 16):
                *lines, rest = (rest + chunk).split(b"\n")
                messages += b"".join(line.rpartition(b"\r")[2] + b"\n" for line in lines)
                if not progress or b"\r" not in rest:
                    continue
                rest = rest[rest.rindex(b"\r") :]
                if rest.strip() and time.monotonic() - started > QUICK_SECONDS:
                    shown = rest.decode(errors="replace")
                    print(shown, end="", file=sys.stderr, flush=True)
    finally:
        if shown:
            print("\r" + " " * len(shown) + "\r", end="", file=sys.stderr, flush=True)
    return (messages + rest.rpartition(b"\r")[2]).decode(errors="replace")


def run_program(arguments: Sequence[str], folder: str, progress: bool | None) -> Finished:
    progress = someone_watches() if progress is None else progress
    # The program draws its bar only on a terminal.
    ours, theirs = os.openpty() if progress else os.pipe()
    with open(ours, "rb"), tempfile.TemporaryFile() as output:
        with open(theirs, "wb"):
            if progress:
                tty.setraw(theirs)
            command = [dlavp_program.path(), *arguments]
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=theirs, cwd=folder)
        try:
            messages = read_messages(ours, progress)
            process.wait()
        finally:
            # Its own children end with it, and it leaves no half-written file.
            process.kill()
            process.wait()
        output.seek(0)
        return Finished(process.returncode, output.read().decode(errors="replace"), messages)
