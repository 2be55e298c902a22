"""Tests the package as a user's script meets it."""

import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper

import dlavp
import dlavp_program

SOURCE = Path(__file__).parents[2]
MODEL = SOURCE / "networks/fashion.onnx"
PICTURES = np.random.default_rng(1).random((6, 1, 28, 28), np.float32)
QUICK = {"compile.search": "off", "workload.calibration_limit": 2}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def command(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([dlavp_program.path(), *arguments], capture_output=True, text=True)


def write_scenario() -> str:
    Path("folder").mkdir()
    np.save("folder/x.npy", PICTURES)
    workload = {"model": str(MODEL), "inputs": "x.npy", "calibration": "x.npy"}
    Path("folder/net.yaml").write_text(json.dumps({"workload": workload, **QUICK}))
    return "folder/net.yaml"


def children() -> list[str]:
    return [pid for file in Path("/proc/self/task").glob("*/children") for pid in file.read_text().split()]


def test_files_dicts_and_objects_give_the_command_lines_result() -> None:
    scenario = write_scenario()
    expected = json.loads(command("run", scenario, "--json").stdout)
    workload = {"model": onnx.load(MODEL), "inputs": PICTURES, "calibration": Path("folder/x.npy")}
    for result in (
        dlavp.run(scenario),
        dlavp.run(scenario, inputs=PICTURES.astype(np.float64)),
        dlavp.run({"workload": workload}, QUICK),
        dlavp.run({"extends": scenario, "workload.inputs": "gone.npy"}, {"workload.inputs": {"image": PICTURES}}),
        dlavp.run(MODEL, QUICK, inputs=list(PICTURES), calibration=PICTURES),
    ):
        assert result["cycles.total"] == expected["cycles"]["total"]
        assert np.array_equal(result.outputs[0], np.load("dlavp-out/output_0.npy"))
    assert result.layers["stalls.pipeline"].tolist() == [layer["stalls"]["pipeline"] for layer in expected["layers"]]
    assert result["layers.0.end"] == expected["layers"][0]["end"]
    assert result["scenario.compile.search"] == "off"
    assert "cycles.totl" not in result
    assert sorted(os.listdir()) == ["dlavp-out", "folder"]


def test_errors_have_the_command_lines_message() -> None:
    Path("bad.yaml").write_text("platform: {dram: {chanels: 2}}\n")
    with pytest.raises(dlavp.InputError) as caught:
        dlavp.run("bad.yaml", progress=True)
    assert str(caught.value) == command("run", "bad.yaml").stderr.strip()
    with pytest.raises(dlavp.InputError, match="did you mean 'channels'"):
        dlavp.run({"platform": {"dram": {"chanels": 2}}})
    with pytest.raises(dlavp.InputError, match=r"^workload.inputs.npy: error: a sample has the shape 5"):
        dlavp.run(MODEL, inputs=np.zeros((2, 5)))
    with pytest.raises(dlavp.SimulationFault):
        dlavp.run(MODEL, {**QUICK, "platform.host.instruction_limit": 100})
    with pytest.raises(TypeError, match="calibrations"):
        dlavp.run(MODEL, calibrations=PICTURES)  # type: ignore[call-arg]


def test_warnings_and_missed_expectations_are_passed_on() -> None:
    with pytest.warns(dlavp.RunWarning, match="calibrating on the inputs"):
        assert dlavp.run(MODEL, QUICK, inputs=PICTURES).passed
    missed = dlavp.run(MODEL, {**QUICK, "expect": {"cycles.total": {"max": np.int64(1)}}})
    assert not missed.passed and missed.outputs == []


def test_runs_from_threads_agree() -> None:
    def cycles(latency: int) -> int:
        return int(dlavp.run(MODEL, {**QUICK, "platform.dram.latency": latency})["cycles.total"])

    with ThreadPoolExecutor(4) as pool:
        a, b, c, d = pool.map(cycles, [10, 200, 10, 200])
    assert a == c < b == d


def test_long_work_shows_progress_and_ctrl_c_leaves_nothing() -> None:
    script = f"""
import dlavp, numpy, signal
# A shell starts background jobs with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
x = numpy.ones((50000, 1, 28, 28), "u1")
try:
    dlavp.run({str(MODEL)!r}, {QUICK!r}, inputs=x, calibration=x, progress=True, jobs=1)
except KeyboardInterrupt:
    print("stopped")
"""
    environment = {**os.environ, "TMPDIR": os.getcwd()}
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdout=pipe, stderr=pipe, env=environment) as process:
        assert process.stderr is not None
        shown = b""
        while b"simulating" not in shown:
            shown += (chunk := os.read(process.stderr.fileno(), 100))
            assert chunk, shown
        (program,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        process.send_signal(signal.SIGINT)
        assert process.communicate()[0] == b"stopped\n"
    assert not Path("/proc", program).exists()
    assert os.listdir() == []


def test_a_sweep_is_a_table_and_can_be_resumed() -> None:
    def sweep() -> Any:
        axes = {"platform.nvdla.atomic_k": np.array([8, 16, 7])}
        return dlavp.sweep(onnx.load(MODEL), axes, QUICK, minimize="cycles.total", out="sweep")

    table = sweep()
    assert table["status"].tolist() == ["ok", "ok", "illegal"]
    assert table["platform.nvdla.atomic_k"].tolist() == [8, 16, 7]
    assert table.attrs["best"] == 1
    assert table["cycles.total"][0] == dlavp.run(MODEL, QUICK)["cycles.total"]
    assert sweep()["wall.simulate_s"][0] == table["wall.simulate_s"][0]


def test_compile_compare_and_explain() -> None:
    compiled = dlavp.compile(MODEL, QUICK, calibration=PICTURES)
    direct = dlavp.run(MODEL, QUICK, inputs=PICTURES, calibration=PICTURES)
    assert np.array_equal(dlavp.run(compiled, inputs=PICTURES).outputs[0], direct.outputs[0])
    comparison = dlavp.compare(MODEL, QUICK, inputs=PICTURES, calibration=PICTURES, samples=1, min_cosine=1)
    assert not comparison.passed and comparison.layers["isolated.cosine"].between(0.9, 1).all()
    explanation = dlavp.explain(MODEL, QUICK)
    assert explanation.resources["saved_cycles"][0] > 0
    for answer, text in [(compiled, "offload"), (direct, "srcdoc"), (comparison, "<table"), (explanation, "MACs")]:
        assert text in answer._repr_html_()  # type: ignore[attr-defined]


@pytest.mark.parametrize("keys", [{}, {"platform.nvdla.cores": 2}, {"platform.link.bandwidth": "1 GB/s"}], ids=str)
def test_a_session_gives_a_runs_bytes_and_cycles(keys: dict[str, Any]) -> None:
    keys = {**QUICK, **keys}
    with dlavp.InferenceSession(MODEL, providers=["CPUExecutionProvider"], set=keys, calibration=PICTURES) as session:
        whole = dlavp.run(MODEL, keys, inputs=PICTURES, calibration=PICTURES).outputs[0]
        with ThreadPoolExecutor(3) as pool:
            rows = list(pool.map(lambda x: session.run(None, {"image": x[None]})[0], PICTURES))
        assert np.array_equal(np.concatenate(rows), whole)
        assert np.array_equal(session.run(["probabilities"], {"image": PICTURES})[0], whole)
        assert session.cycles == dlavp.run(MODEL, keys, inputs=PICTURES[:1], calibration=PICTURES)["cycles.total"]
    assert children() == []


def test_a_session_has_onnxruntimes_names_shapes_and_types() -> None:
    nodes = [helper.make_node("Add", ["a", "b.0"], ["sum"]), helper.make_node("ArgMax", ["sum"], ["best"], axis=1)]
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", 4]) for name in ("a", "b.0")]
    outputs = [
        helper.make_tensor_value_info("sum", TensorProto.FLOAT, ["batch", 4]),
        helper.make_tensor_value_info("best", TensorProto.INT64, ["batch", 1]),
    ]
    graph = helper.make_graph(nodes, "two", inputs, outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8).SerializeToString()
    feed = {"b.0": np.eye(4, dtype=np.float32), "a": np.eye(4, dtype=np.float32) / 2}
    ours, theirs = dlavp.InferenceSession(model, calibration=feed), onnxruntime.InferenceSession(model)
    assert ours.cycles > 0
    for mine, other in zip(
        ours.get_inputs() + ours.get_outputs(), theirs.get_inputs() + theirs.get_outputs(), strict=True
    ):
        assert (mine.name, mine.shape, mine.type) == (other.name, other.shape, other.type)
    for got, wanted in zip(ours.run(None, feed), theirs.run(None, feed), strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        assert np.allclose(got, wanted, atol=0.03)
    assert ours.result["samples"] == 1 and ours.result.outputs[1].item() == 0


def test_a_session_outlives_bad_input_a_crash_and_a_change_of_folder() -> None:
    session = dlavp.InferenceSession(write_scenario())
    (expected,) = session.run(None, {"image": PICTURES[:1]})
    bad_feeds: list[tuple[dict[str, Any], str]] = [
        ({"input": PICTURES}, r"inputs are \['image'\]"),
        ({"image": PICTURES[:, :, :9]}, "1x9x28"),
        ({"image": PICTURES * np.nan}, "nan"),
        ({"image": PICTURES[:0]}, "image"),
    ]
    for feed, message in bad_feeds:
        with pytest.raises(dlavp.InputError, match=message):
            session.run(None, feed)
    os.chdir("folder")
    os.kill(session._chip._process.pid, signal.SIGKILL)
    with pytest.raises(dlavp.Error, match="signal 9"):
        session.run(None, {"image": PICTURES})
    assert np.array_equal(session.run(None, {"image": PICTURES[:1]})[0], expected)
    assert session.cycles > 0
    with pytest.raises(dlavp.InputError, match="give some typical inputs"), pytest.warns(dlavp.RunWarning):
        dlavp.InferenceSession(MODEL, set=QUICK)


def test_the_fixture_gates_cycles() -> None:
    def pytest_with(latency: int, *options: str, tolerance: str = "0") -> subprocess.CompletedProcess[str]:
        keys = {**QUICK, "platform.dram.latency": latency}
        Path("test_net.py").write_text(
            f"import onnx\ndef test_net(dlavp_regress):\n"
            f"    dlavp_regress(onnx.load({str(MODEL)!r}), {keys!r}, tolerance={{'cycles': {tolerance!r}}})\n"
        )
        return subprocess.run([sys.executable, "-Bm", "pytest", *options], capture_output=True, text=True)

    assert "--dlavp-update" in pytest_with(32).stdout
    assert pytest_with(32, "--dlavp-update").returncode == 0
    assert Path("baselines/test_net/test_net.json").exists()
    assert pytest_with(32).returncode == 0
    slower = pytest_with(40)
    assert slower.returncode == 1 and "changed: scenario (platform.dram.latency from 32 to 40)\n" in slower.stdout
    assert pytest_with(40, tolerance="+5%").returncode == 0


def test_the_detector_example_scores_as_the_reference_does() -> None:
    printed = subprocess.check_output([sys.executable, SOURCE / "examples/python/score_detector.py"], text=True)
    reference, platform = map(float, re.findall(r"mAP ([\d.]+)", printed))
    assert reference > 0.7 and abs(platform - reference) < 0.02
