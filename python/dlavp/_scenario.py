"""Turns a scenario in memory into the program's arguments, and its arrays and models into files."""

import copy
import json
import os
import re
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from dlavp._objects import as_array, export_module, is_array, is_instance, is_module
from dlavp._process import run_program
from dlavp.errors import InputError, RunWarning, error_for
from dlavp.results import Compiled

PathLike = str | os.PathLike[str]

# ONNX and PyTorch need not be imported, so their classes cannot be named here.
Source = PathLike | Mapping[str, Any] | bytes | Any

MODEL_KEYS = {".onnx": "workload.model", ".tflite": "workload.model", ".nvdla": "workload.loadable"}


class Options(TypedDict, total=False):
    """Every command takes these."""

    inputs: Any
    calibration: Any
    labels: Any
    example_input: Any
    jobs: int | None
    progress: bool | None


def dotted(keys: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in keys.items():
        if isinstance(value, Mapping) and value:
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


class Scenario:
    """Holds keys over a file, as --set does. Its folder, for files that stand for objects, goes when it goes."""

    def __init__(self, source: Source, keys: Mapping[str, Any] | None, options: Options) -> None:
        if unknown := sorted(options.keys() - Options.__annotations__.keys()):
            raise TypeError(f"unexpected keyword argument '{unknown[0]}'; give a scenario's keys in set=")
        self.options = options
        self.folder = Path(tempfile.mkdtemp(prefix="dlavp-"))
        self.remove = weakref.finalize(self, _remove_folder, self.folder, os.getpid())
        # A session outlives the call that made it, and the caller may then change its folder.
        self.start = os.getcwd()
        self.base: str | None = None
        self.is_bare_model = False
        self.assigned: dict[str, str] = {}
        # These go into a scenario file beside them, so that no key and no digest holds the folder's random name.
        self.files: dict[str, str | None] = {}
        try:
            self._take(source)
            self.set(keys or {})
            for name in ("inputs", "calibration", "labels"):
                data = options.get(name)
                if data is not None:
                    self.set({f"workload.{name}": np.asarray(data) if isinstance(data, list) else data})
        except BaseException:
            self.remove()
            raise

    def __enter__(self) -> "Scenario":
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    def _take(self, source: Source) -> None:
        if isinstance(source, Mapping):
            self.base = os.fspath(source["extends"]) if "extends" in source else None
            self.set({key: value for key, value in source.items() if key != "extends"})
        elif not isinstance(source, str | os.PathLike):
            self.set({"workload.loadable" if isinstance(source, Compiled) else "workload.model": source})
            self.is_bare_model = True
        elif key := MODEL_KEYS.get(Path(source).suffix.lower()):
            self.set({key: source})
            self.is_bare_model = True
        else:
            self.base = os.fspath(source)

    def set(self, keys: Mapping[str, Any]) -> None:
        for key, value in dotted(keys):
            for earlier in [name for name in self.files if f"{name}.".startswith(f"{key}.")]:
                del self.files[earlier]
            if file := self._save(key, value):
                # Assignments come after the file, so none of the earlier ones may reach this key.
                for other in list(self.assigned):
                    if f"{other}.".startswith(f"{key}.") or key.startswith(f"{other}."):
                        self.assigned.pop(other)
                        self.files.setdefault(other, None)
                self.files.pop(key, None)
                self.files[key] = file.name
            else:
                self.assigned.pop(key, None)
                self.assigned[key] = json.dumps(self._plain(key, value), ensure_ascii=False)

    def variant(self, keys: Mapping[str, Any]) -> "Scenario":
        """Returns a copy with further keys, which shares the folder."""
        other = copy.copy(self)
        other.assigned, other.files = dict(self.assigned), dict(self.files)
        other.set(keys)
        return other

    def time_only_without_inputs(self) -> None:
        """A model alone can give its cycles, as after `dlavp init`."""
        keys = [*self.assigned, *self.files]
        if self.is_bare_model and not any(key == "mode" or key.startswith("workload.inputs") for key in keys):
            self.set({"mode": "timing"})

    def _new_file(self, key: str, suffix: str) -> Path:
        stem = re.sub(r"[^\w.]", "_", key)[:100]
        while (self.folder / (stem + suffix)).exists():
            stem += "_"
        return self.folder / (stem + suffix)

    def _save(self, key: str, value: Any) -> Path | None:
        """Writes a value to a file, if it stands for one."""
        example = self.options.get("example_input")
        if isinstance(value, tuple) and len(value) == 2 and is_module(value[0]):
            value, example = value
        if is_module(value):
            if example is None:
                raise InputError(f"{key}: error: a PyTorch module needs an example input; give example_input=")
            export_module(value, example, path := self._new_file(key, ".onnx"))
        elif is_instance(value, "onnx", "ModelProto"):
            (path := self._new_file(key, ".onnx")).write_bytes(value.SerializeToString())
        elif isinstance(value, bytes):
            (path := self._new_file(key, ".onnx")).write_bytes(value)
        elif isinstance(value, Compiled):
            (path := self._new_file(key, ".nvdla")).write_bytes(value.loadable)
        elif is_array(value) and not {"preprocess", "shape", "cores"} & set(key.split(".")):
            if (array := as_array(value)).dtype.hasobject:
                raise InputError(f"{key}: error: this array holds objects; give numbers, with one shape for all")
            np.save(path := self._new_file(key, ".npy"), array)
        else:
            return None
        return path

    def _plain(self, key: str, value: Any) -> Any:
        if file := self._save(key, value):
            return str(file)
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, Mapping):
            return {str(name): self._plain(f"{key}.{name}", item) for name, item in value.items()}
        if isinstance(value, list | tuple | range):
            return [self._plain(key, item) for item in value]
        if hasattr(value, "__array__"):
            return as_array(value).tolist()
        if value is None or isinstance(value, str | int | float):
            return value
        raise InputError(f"{key}: error: a {type(value).__name__} cannot be a value; give text, numbers or an array")

    def file(self, own: bool = False) -> str:
        """Returns the scenario file for the program. With `own` it is in the folder, and always has one name."""
        if self.base is not None and not self.files and not own and self.base.lower().endswith((".yaml", ".yml")):
            return self.base
        document = {"extends": os.path.join(self.start, self.base)} if self.base is not None else {}
        path = self.folder / ("scenario.yaml" if own or self.base is None else Path(self.base).stem + ".yaml")
        path.write_text(json.dumps({**document, **self.files}, ensure_ascii=False), encoding="utf-8")
        return str(path)

    def assignments(self) -> list[str]:
        return [f"{key}={value}" for key, value in self.assigned.items()]

    def without_folder(self, text: str) -> str:
        return text.replace(f"{self.folder}/", "")

    def call(self, command: str, *arguments: str, own_file: bool = False) -> tuple[bool, str]:
        """Runs a command of the program. Returns whether its checks passed, and what it printed."""
        words = [command, *arguments, *(f"--set={assignment}" for assignment in self.assignments())]
        if (jobs := self.options.get("jobs")) is not None:
            words.append(f"--jobs={jobs}")
        finished = run_program([*words, "--", self.file(own_file)], self.start, self.options.get("progress"))
        if finished.status not in (0, 1) or not finished.output:
            raise error_for(finished.status, self.without_folder(finished.messages))
        return finished.status == 0, self.without_folder(finished.output)

    def answer(self, command: str, *arguments: str) -> tuple[bool, dict[str, Any]]:
        """Does likewise with --json, and passes the warnings on."""
        passed, output = self.call(command, "--json", *arguments)
        fields: dict[str, Any] = json.loads(output)
        for warning in fields.get("warnings", []):
            warnings.warn(warning, RunWarning, stacklevel=3)
        return passed, fields


def _remove_folder(folder: Path, owner: int) -> None:
    # A forked child, such as a data loader's, must leave its parent's files alone.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
