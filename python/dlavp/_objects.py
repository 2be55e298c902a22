"""Recognises the objects of NumPy, ONNX and PyTorch, without importing a library that the caller has not."""

import inspect
import sys
import threading
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

# PyTorch's exporter keeps global state.
_exporting = threading.Lock()


def is_instance(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_module(value: object) -> bool:
    return is_instance(value, "torch.nn", "Module")


def is_array(value: object) -> bool:
    return hasattr(value, "__array__") and not isinstance(value, np.generic)


def as_array(value: Any) -> Array:
    if is_instance(value, "torch", "Tensor"):
        value = value.detach().cpu()
        value = value.float() if value.is_floating_point() else value
    return np.asarray(value)


def export_module(module: Any, example: Any, path: Path) -> None:
    import torch

    def tensor_of(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return value
        array = np.asarray(value)
        return torch.tensor(array, dtype=torch.get_default_dtype() if array.dtype.kind == "f" else None)

    inputs = tuple(map(tensor_of, example if isinstance(example, tuple) else (example,)))
    names = ["input"] if len(inputs) == 1 else [f"input_{i}" for i in range(len(inputs))]
    # The newer exporter needs a further package.
    options = {"dynamo": False} if "dynamo" in inspect.signature(torch.onnx.export).parameters else {}
    with _exporting, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        modes = [(part, part.training) for part in module.modules()]
        try:
            torch.onnx.export(module, inputs, str(path), input_names=names, opset_version=17, **options)
        finally:
            # The exporter gives every part the whole module's mode, which would thaw a frozen normalisation.
            for part, training in modes:
                part.training = training
