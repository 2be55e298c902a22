"""These hold what the commands answer: the program's JSON, with its lists as DataFrames."""

from __future__ import annotations

import html
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dlavp._objects import Array

if TYPE_CHECKING:
    import pandas as pd


def frame_of(rows: list[dict[str, Any]]) -> pd.DataFrame:
    # Importing pandas takes longer than a small run.
    import pandas as pd

    return pd.json_normalize(rows)


@dataclass(eq=False, repr=False)
class Answer:
    fields: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        """Returns a field by its dotted name, such as "cycles.total" or "layers.3.end"."""
        value: Any = self.fields
        parts = name.split(".")
        try:
            while parts:
                # The scenario's keys have dots of their own.
                if isinstance(value, dict) and ".".join(parts) in value:
                    return value[".".join(parts)]
                value = value[int(parts.pop(0)) if isinstance(value, list) else parts.pop(0)]
        except (LookupError, TypeError, ValueError):
            raise KeyError(name) from None
        return value

    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default

    def _brief(self, *names: str) -> str:
        return f"<dlavp.{type(self).__name__} {', '.join(f'{name}={self[name]}' for name in names if name in self)}>"


@dataclass(eq=False, repr=False)
class Result(Answer):
    """This is one run. `passed` is false if it missed an expectation, and `report` is the text of report.html."""

    passed: bool
    workload_outputs: list[list[Array]]
    report: str
    console: str

    @property
    def outputs(self) -> list[Array]:
        """Each of the model's outputs, with the samples on its first axis."""
        return self.workload_outputs[0]

    @cached_property
    def layers(self) -> pd.DataFrame:
        return frame_of(self.get("layers", []))

    def __repr__(self) -> str:
        brief = self._brief("mode", "cycles.total", "frames.latency_ms", "accuracy.top1", "accuracy.cosine")
        return brief if self.passed else f"{brief[:-1]}, passed=False>"

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 720px; border: 0; background: Canvas"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.report)}"></iframe>'


@dataclass(eq=False, repr=False)
class Compiled(Answer):
    """This is a compiled network. It can stand for a loadable's file."""

    loadable: bytes

    @cached_property
    def fallbacks(self) -> pd.DataFrame:
        """The nodes that run on the host, and why."""
        return frame_of(self.get("fallbacks", []))

    def __repr__(self) -> str:
        return self._brief("offload.accelerator", "offload.host")

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self))}</p>" + ("" if self.fallbacks.empty else str(self.fallbacks.to_html()))


@dataclass(eq=False, repr=False)
class Comparison(Answer):
    """This holds each layer and output against the float reference. `passed` is false below `min_cosine`."""

    passed: bool

    @cached_property
    def layers(self) -> pd.DataFrame:
        return frame_of(self["layers"])

    @cached_property
    def outputs(self) -> pd.DataFrame:
        return frame_of(self["outputs"])

    def __repr__(self) -> str:
        return self._brief("samples", "outputs.0.cosine")

    def _repr_html_(self) -> str:
        return str(self.outputs.to_html() + self.layers.to_html(max_rows=60))


@dataclass(eq=False, repr=False)
class Explanation(Answer):
    """This ranks the resources by the cycles that improving each one saved."""

    @cached_property
    def resources(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self["resources"])

    def __repr__(self) -> str:
        return "\n".join(f"{row['resource']}: {row['sentence']}" for row in self["resources"])

    def _repr_html_(self) -> str:
        return "<ol>" + "".join(f"<li>{html.escape(line)}</li>" for line in repr(self).splitlines()) + "</ol>"
