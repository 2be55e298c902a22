"""Each function is the command of its name.

`scenario` is the path of a scenario, a dict of its keys, or a model: a path, an `onnx.ModelProto`, or a
`torch.nn.Module` with `example_input`. `set` lays dotted keys over it. `inputs`, `calibration` and `labels` are short
for those keys of `workload`. An array or a model may stand wherever a scenario names such a file.
"""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dlavp._objects import Array
from dlavp._scenario import Options, PathLike, Scenario, Source
from dlavp.results import Comparison, Compiled, Explanation, Result, frame_of

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack

Keys = Mapping[str, Any] | None


def _outputs_in(folder: Path) -> list[Array]:
    paths = (folder / f"output_{k}.npy" for k in itertools.count())
    return [np.load(path) for path in itertools.takewhile(Path.exists, paths)]


def result_in(folder: Path, passed: bool, fields: dict[str, Any]) -> Result:
    folders = [folder, *(folder / f"workload_{i}" for i in range(1, len(fields.get("workloads", []))))]
    outputs = [_outputs_in(place) if "outputs" in fields["hashes"] else [] for place in folders]
    console = folder / "console.txt"
    text = console.read_text("utf-8", "replace") if console.exists() else ""
    return Result(fields, passed, outputs, (folder / "report.html").read_text("utf-8", "replace"), text)


def run(scenario: Source, set: Keys = None, *, out: PathLike | None = None, **options: Unpack[Options]) -> Result:
    """Compiles, simulates and scores. A model without inputs gives only its cycles. `out` keeps the run's files."""
    with Scenario(scenario, set, options) as staged:
        staged.time_only_without_inputs()
        folder = staged.folder / "out" if out is None else Path(out)
        return result_in(folder, *staged.answer("run", f"--out={folder}"))


def sweep(
    scenario: Source,
    axes: Mapping[str, Iterable[Any]] | None = None,
    set: Keys = None,
    *,
    minimize: str | Sequence[str] | None = None,
    maximize: str | Sequence[str] | None = None,
    out: PathLike | None = None,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Runs every combination of the axes' values, and returns a row for each, with the columns of results.csv.

    `attrs["best"]` is the index of the best row. With `out`, a later call reuses the points that are finished.
    """
    with Scenario(scenario, set, options) as staged:
        for key, values in (axes or {}).items():
            is_list = isinstance(values, Iterable) and not isinstance(values, str)
            staged.set({f"sweep.{key}": list(values) if is_list else values})
        staged.set({key: fields for key, fields in (("minimize", minimize), ("maximize", maximize)) if fields})
        staged.time_only_without_inputs()
        _, answer = staged.answer("sweep", f"--out={staged.folder / 'out' if out is None else os.fspath(out)}")
    states = ["status", "feasible", "pareto", "reason"] + ([] if out is None else ["result"])
    table = frame_of([{**p["keys"], **{name: p[name] for name in states}, **p["fields"]} for p in answer["points"]])
    table.attrs["best"] = answer["best"]
    return table


def compile(scenario: Source, set: Keys = None, *, out: PathLike | None = None, **options: Unpack[Options]) -> Compiled:
    """Compiles a model into a loadable. `out` also writes that to a file."""
    with Scenario(scenario, set, options) as staged:
        path = staged.folder / "out" / "network.nvdla" if out is None else Path(out)
        _, fields = staged.answer("compile", f"--out={path}")
        return Compiled(fields, path.read_bytes())


def compare(
    scenario: Source,
    set: Keys = None,
    *,
    samples: int | None = None,
    min_cosine: float | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Checks each hardware layer against the float reference."""
    limits = {"samples": samples, "min-cosine": min_cosine}
    with Scenario(scenario, set, options) as staged:
        passed, fields = staged.answer("compare", *(f"--{k}={v}" for k, v in limits.items() if v is not None))
        return Comparison(fields, passed)


def explain(scenario: Source, set: Keys = None, **options: Unpack[Options]) -> Explanation:
    """Ranks the bottlenecks by improving one resource at a time."""
    with Scenario(scenario, set, options) as staged:
        return Explanation(staged.answer("explain")[1])
