"""Stands in for onnxruntime's InferenceSession."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dlavp._chip import Chip
from dlavp._objects import Array, as_array
from dlavp._scenario import Options, Scenario, Source
from dlavp.commands import Keys, result_in
from dlavp.errors import InputError
from dlavp.results import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

# A timed run of the compiled network has no use for these keys of the workload.
UNUSED_KEYS = "model kernel constants inputs calibration labels preprocess outputs shape rate".split()


@dataclass(frozen=True)
class NodeArg:
    """This is an input or an output, as the model declares it."""

    name: str
    shape: list[int | str | None]
    type: str = "tensor(float)"


def _declared_in(model: str) -> dict[str, NodeArg]:
    if not model.lower().endswith(".onnx"):
        return {}
    import onnx

    graph = onnx.load(model, load_external_data=False).graph
    declared = {}
    for value in [*graph.input, *graph.output]:
        tensor = value.type.tensor_type
        shape = [axis.dim_value or axis.dim_param or None for axis in tensor.shape.dim]
        element = onnx.TensorProto.DataType.Name(tensor.elem_type or onnx.TensorProto.FLOAT).lower()
        declared[value.name] = NodeArg(value.name, shape, f"tensor({element})")
    return declared


def _numpy_type(argument: NodeArg) -> np.dtype[Any]:
    element = argument.type.removeprefix("tensor(").removesuffix(")")
    return np.dtype("float32" if element in ("float", "bfloat16") else element)


class InferenceSession:
    """Compiles a model once, and keeps a simulated chip running to take samples through it.

    The model, `set` and the options are those of `dlavp.run`; an int8 network needs `calibration`. onnxruntime's
    options and providers are accepted and have no effect. Threads may share a session, and then take turns.
    """

    def __init__(
        self,
        path_or_bytes: Source,
        sess_options: object = None,
        providers: object = None,
        provider_options: object = None,
        *,
        set: Keys = None,
        **options: Unpack[Options],
    ) -> None:
        self._scenario = scenario = Scenario(path_or_bytes, set, options)
        scenario.set({"mode": "full"})
        self._lock = threading.Lock()
        self._latest: list[Array] | None = None
        self._result: Result | None = None
        self._closed = False
        self._loadable = str(scenario.folder / "session" / "network.nvdla")
        scenario.answer("compile", f"--out={self._loadable}")
        self._chip = Chip(scenario, self._loadable)

        declared = _declared_in(self._chip.description["model"])
        self._inputs, self._outputs = (
            [declared.get(port["name"], NodeArg(port["name"], port["shape"])) for port in self._chip.description[side]]
            for side in ("inputs", "outputs")
        )
        self._places = {output.name: (place, _numpy_type(output)) for place, output in enumerate(self._outputs)}

    def get_inputs(self) -> list[NodeArg]:
        return list(self._inputs)

    def get_outputs(self) -> list[NodeArg]:
        return list(self._outputs)

    def get_providers(self) -> list[str]:
        return ["DlavpExecutionProvider"]

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any], run_options: object = None
    ) -> list[Array]:
        """Returns the named outputs, or all. A batch is taken one sample at a time."""
        names = [argument.name for argument in self._inputs]
        if sorted(input_feed) != sorted(names):
            raise InputError(f"input_feed: error: it has {list(input_feed)}, but the model's inputs are {names}")
        wanted = output_names or [output.name for output in self._outputs]
        if unknown := [name for name in wanted if name not in self._places]:
            raise InputError(f"output_names: error: the model has no {unknown}; its outputs are {list(self._places)}")
        arrays = [np.array(as_array(input_feed[name]), np.float32, order="C", ndmin=1) for name in names]
        with self._lock:
            self._check_open()
            if not self._chip.is_ready():
                self._chip = Chip(self._scenario, self._loadable)
            samples = self._chip.run(arrays)
            if self._latest is None:
                self._result = None
            self._latest = arrays
        outputs = []
        for place, dtype in map(self._places.__getitem__, wanted):
            parts = [sample[place] for sample in samples]
            whole = parts[0] if len(parts) == 1 else np.concatenate([np.atleast_1d(part) for part in parts])
            outputs.append((whole if dtype.kind == "f" else np.rint(whole)).astype(dtype))
        return outputs

    @property
    def result(self) -> Result:
        """A timed run of one inference, made when it is first asked for, on the latest call's first sample."""
        with self._lock:
            if self._result is None:
                self._check_open()
                self._result = self._time_one_inference()
            return self._result

    @property
    def cycles(self) -> int:
        """The cycles of one inference."""
        return int(self.result["cycles.total"])

    def _time_one_inference(self) -> Result:
        keys: dict[str, Any] = {f"workload.{name}": None for name in UNUSED_KEYS}
        timed = self._scenario.variant({**keys, "expect": None, "workload.loadable": self._loadable})
        timed.set({"mode": "timing" if self._latest is None else "full", "workload.limit": 1})
        for argument, array in zip(self._inputs, self._latest or [], strict=False):
            timed.set({f"workload.inputs.{argument.name}": array})
        out = timed.folder / "out"
        return result_in(out, *timed.answer("run", f"--out={out}"))

    def _check_open(self) -> None:
        if self._closed:
            raise InputError("this session is closed")

    def close(self) -> None:
        """Stops the chip and removes the session's files, which otherwise happens when the session is collected."""
        with self._lock:
            self._closed = True
            self._chip.stop()
            self._scenario.remove()

    def __enter__(self) -> InferenceSession:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
