"""Gives pytest the fixture `dlavp_regress`, which is `dlavp regress` with one baseline file for each test."""

from __future__ import annotations

import hashlib
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from dlavp._scenario import Options, Scenario, Source
from dlavp.commands import Keys

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Regress:
    def __init__(self, stem: Path, update: bool) -> None:
        self._stem = stem
        self._update = update
        self._calls = 0

    def __call__(
        self,
        scenario: Source,
        set: Keys = None,
        *,
        tolerance: Mapping[str, str | float] | None = None,
        **options: Unpack[Options],
    ) -> None:
        """Fails the test unless the run matches its baseline. `tolerance` is as {"cycles": "+2%"}."""
        __tracebackhide__ = True
        self._calls += 1
        baseline = Path(f"{self._stem}{'' if self._calls == 1 else f'.{self._calls}'}.json")
        if not baseline.exists() and not self._update:
            pytest.fail(f"there is no baseline {baseline}; make it with pytest --dlavp-update", pytrace=False)
        with Scenario(scenario, set, options) as staged:
            staged.time_only_without_inputs()
            # A baseline knows a scenario by its path from the baseline's folder, so the two are put side by side.
            beside = staged.folder / "baseline.json"
            if baseline.exists():
                shutil.copyfile(baseline, beside)
            arguments = [f"--tolerance={field}={limit}" for field, limit in (tolerance or {}).items()]
            arguments += ["--update"] if self._update else []
            passed, verdict = staged.call("regress", f"--baseline={beside}", *arguments, own_file=True)
            if not passed:
                pytest.fail(f"against {baseline}:\n{verdict}", pytrace=False)
            if self._update:
                baseline.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(beside, baseline)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--dlavp-update", action="store_true", help="store the baselines of dlavp_regress")


@pytest.fixture
def dlavp_regress(request: pytest.FixtureRequest) -> Regress:
    """Gates a run's cycles, accuracy and outputs against baselines/MODULE/TEST.json beside the test."""
    test = request.node.nodeid.partition("::")[2]
    name = re.sub(r"[^\w\[\].=-]", "_", test)[:150]
    if name != test:
        name += "-" + hashlib.sha256(test.encode()).hexdigest()[:8]
    stem = request.path.parent / "baselines" / request.path.stem / name
    return Regress(stem, request.config.getoption("--dlavp-update"))
