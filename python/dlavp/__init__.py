"""Runs networks on a virtual NVDLA platform. The dlavp program does the work, and this package talks to it."""

from dlavp.commands import compare, compile, explain, run, sweep
from dlavp.errors import Error, InputError, RunWarning, SimulationFault
from dlavp.results import Comparison, Compiled, Explanation, Result
from dlavp.session import InferenceSession, NodeArg

__all__ = [
    "Comparison",
    "Compiled",
    "Error",
    "Explanation",
    "InferenceSession",
    "InputError",
    "NodeArg",
    "Result",
    "RunWarning",
    "SimulationFault",
    "compare",
    "compile",
    "explain",
    "run",
    "sweep",
]
