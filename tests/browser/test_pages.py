"""Uses the pages in Chromium as a reader does. No test may leave an error in the console or cause a request."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select

import dlavp
import dlavp_program

SOURCE = Path(__file__).parents[2]
MARKUP = "</script><img src=x onerror=alert(1)><!--"
QUICK = {"compile.search": "off"}


class Page:
    def __init__(self, driver: Any) -> None:
        self.driver = driver

    def open(self, path: Path | str) -> None:
        self.driver.get(Path(path).resolve().as_uri())

    def all(self, selector: str) -> Any:
        return self.driver.find_elements("css selector", selector)

    def one(self, selector: str) -> Any:
        return self.driver.find_element("css selector", selector)

    def press(self, within: str, text: str) -> None:
        next(button for button in self.all(f"{within} button") if button.text == text).click()

    def column(self, within: str, index: int) -> list[str]:
        return [cell.text for cell in self.all(f"{within} tbody td:nth-child({index + 1})")]

    def chart(self, slot: str, expression: str) -> Any:
        return self.driver.execute_script(f"""
            const chart = Chart.getChart(document.querySelector("#{slot} canvas"));
            const marks = label => chart.data.datasets.find(dataset => dataset.label === label).data;
            return {expression};""")

    def range(self, slot: str) -> Any:
        return self.chart(slot, "[chart.scales.x.min, chart.scales.x.max]")

    def click(self, slot: str, x: float, y: float | str, drag: int = 0) -> None:
        """Clicks at a place that is given in the chart's own units."""
        self.chart(slot, "chart.canvas.scrollIntoView({block: 'center'})")
        left, top = self.chart(
            slot,
            f"[chart.canvas.getBoundingClientRect().x + chart.scales.x.getPixelForValue({x}),"
            f" chart.canvas.getBoundingClientRect().y + chart.scales.y.getPixelForValue({json.dumps(y)})]",
        )
        actions = ActionBuilder(self.driver, duration=0)
        pointer = actions.pointer_action.move_to_location(round(left), round(top)).pointer_down()
        pointer.move_to_location(round(left) + drag, round(top)).pointer_up()
        actions.perform()
        # Chart.js handles events at the next frame.
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")


@pytest.fixture(scope="module")
def driver() -> Iterator[Any]:
    options = webdriver.ChromeOptions()
    for argument in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1400,1000"):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options=options, service=Service(shutil.which("chromedriver") or "chromedriver")) as chrome:
        yield chrome


@pytest.fixture
def page(driver: Any, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Page]:
    monkeypatch.chdir(tmp_path)
    driver.get("about:blank")
    driver.get_log("performance")
    yield Page(driver)
    assert driver.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in driver.get_log("performance")]
    requests = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
    assert {url for url in requests if not url.startswith("data:")} == {driver.current_url}
    assert driver.find_elements("css selector", "img") == []


def shell(line: str) -> str:
    path = f"{Path(dlavp_program.path()).parent}:{os.environ['PATH']}"
    return subprocess.check_output(line, shell=True, text=True, env={**os.environ, "PATH": path})


def detector() -> Any:
    model = onnx.load(str(SOURCE / "networks/detector.onnx"))
    next(node for node in model.graph.node if node.name == "conv3").name = MARKUP
    return model


def chain(length: int) -> Any:
    nodes = []
    for i in range(length):
        nodes.append(helper.make_node("Conv", [f"x{i}", "w"], [f"y{i}"], f"/encoder/blocks.{i}/mixer/Conv"))
        nodes.append(helper.make_node("Relu", [f"y{i}"], [f"x{i + 1}"], f"/encoder/blocks.{i}/mixer/Relu"))
    first, last = (helper.make_tensor_value_info(f"x{i}", TensorProto.FLOAT, [1, 8, 4, 4]) for i in (0, length))
    weights = numpy_helper.from_array(np.full((8, 8, 1, 1), 0.125, np.float32), "w")
    graph = helper.make_graph(nodes, "chain", [first], [last], [weights])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])


def test_a_click_on_the_timeline_shows_the_layer_everywhere(page: Page) -> None:
    result = dlavp.run(detector(), QUICK, out="out")
    page.open("out/report.html")
    assert page.one("#advice").text.count(". ") == 2 and "MAC array" in page.one("#advice").text
    pieces = [layer for layer in result["layers"] if MARKUP in layer["nodes"]]
    layer = pieces[1]
    page.click("timeline", layer["end"] - layer["active"] / 2, "core0 conv")
    shown = page.one("#chosen").text
    for fact in (MARKUP, "leaky3", f"2 of {len(pieces)}", "40 wide", f"{layer['work']:,}", "pipeline", "DRAM read"):
        assert fact in shown
    assert page.one("#layers .chosen td").text == MARKUP
    assert page.chart("roofline", "marks('chosen').map(point => point.group.name)") == [MARKUP]
    assert page.chart("graph", "marks('chosen').map(point => point.x)") == [layer["end"]]

    neighbour = page.chart("graph", "marks('operation')[0]")
    page.click("graph", neighbour["x"], neighbour["y"])
    assert page.chart("timeline", "marks('chosen')[0].x[1]") == neighbour["x"]
    x, y, name = page.chart("roofline", "(({x, y, group}) => [x, y, group.name])(marks('nodes')[0])")
    page.click("roofline", x, y)
    assert page.one("#layers .chosen td").text == name


def test_the_timeline_zooms_and_pans(page: Page) -> None:
    total = dlavp.run(detector(), QUICK, out="out")["cycles.total"]
    page.open("out/report.html")
    assert page.range("timeline") == [0, total]
    origin = ScrollOrigin.from_element(page.one("#timeline canvas"))
    webdriver.ActionChains(page.driver).scroll_from_origin(origin, 0, -100).pause(0.3).perform()
    low, high = page.range("timeline")
    assert 0 < low < high < total
    page.click("timeline", (low + high) / 2, "core0 conv", drag=-40)
    moved = page.range("timeline")
    assert moved[0] > low and moved[1] - moved[0] == pytest.approx(high - low)
    page.press("#timeline", "Show all")
    assert page.range("timeline") == [0, total]


def test_the_table_sorts_filters_and_unfolds(page: Page) -> None:
    layers = dlavp.run(detector(), QUICK, out="out")["layers"]
    page.open("out/report.html")
    page.press("#layers", "cycles")
    cycles = [int(text.replace(",", "")) for text in page.column("#layers", 4)]
    assert cycles == sorted(cycles, reverse=True) and sum(cycles) == sum(layer["active"] for layer in layers)
    page.one("#fold").click()
    assert page.one("#layers .controls span").text.endswith(f"of {len(layers)}")
    page.one("#layers [type=search]").send_keys("LEAKY3")
    assert len(page.column("#layers", 0)) == sum("leaky3" in layer["nodes"] for layer in layers)
    page.one("#layers tbody tr").click()
    assert MARKUP in page.one("#chosen").text


def test_the_advice_follows_the_platform(page: Page) -> None:
    for key, value, words in [("dram.latency", 3000, "to answer"), ("host.clock", "1 MHz", "firmware")]:
        dlavp.run(detector(), {**QUICK, f"platform.{key}": value}, out="out")
        page.open("out/report.html")
        assert words in page.one("#advice").text.partition(". ")[0]


def test_accuracy_learning_and_history_are_drawn(page: Page) -> None:
    pictures = np.random.default_rng(1).random((40, 1, 28, 28))
    data: Any = {"inputs": pictures[:2], "calibration": pictures}
    dlavp.run(SOURCE / "networks/fashion.onnx", {**QUICK, "mode": "functional"}, out="values", **data)
    labels = np.arange(40) % 2
    learner = {"learner": "accelerator", "epochs": 1, "calibration_labels": labels, "labels": labels[:2], **data}
    dlavp.run({"workload": learner}, out="learning")
    shell(
        f"dlavp regress {SOURCE}/scenarios/regress/detector.yaml --baseline b --update --history h --commit '{MARKUP}'"
    )
    shell("dlavp history h -o history.html")
    for path, slot in [
        ("values/report.html", "accuracy"),
        ("learning/report.html", "step-shares"),
        ("history.html", "trend-0"),
    ]:
        shutil.copy(path, "page.html")
        page.open("page.html")
        assert page.chart(slot, "chart.data.datasets.at(-1).data.length") > 0


def test_ten_thousand_layers_make_a_small_page(page: Page) -> None:
    layers = dlavp.run(chain(10000), {**QUICK, "compile.match": "direct"}, out="out")["layers"]
    assert len(layers) >= 10000 and Path("out/report.html").stat().st_size < 5e6
    page.open("out/report.html")
    loaded = page.driver.execute_script("return performance.getEntriesByType('navigation')[0].loadEventEnd")
    print(f"{Path('out/report.html').stat().st_size:,} bytes opened in {loaded:.0f} ms")
    page.one("#layers [type=search]").send_keys("blocks.7777/")
    page.one("#layers tbody tr").click()
    low, high = page.range("timeline")
    assert low < layers[7777]["end"] < high < low + 100 * layers[7777]["active"]


def test_diff_lays_two_runs_side_by_side(page: Page) -> None:
    a = dlavp.run(detector(), QUICK, out="a")["cycles.total"]
    b = dlavp.run(SOURCE / "networks/detector.onnx", {**QUICK, "platform.nvdla.atomic_k": 16}, out="b")["cycles.total"]
    shell("dlavp diff a b --html diff.html")
    page.open("diff.html")
    assert sum(int(text.replace(",", "")) for text in page.column("#moved", 3)) == b - a
    assert MARKUP in page.column("#moved", 5)
    page.press("#before", "Zoom in")
    assert page.range("after") == page.range("before") == [a / 4, 3 * a / 4]


def test_the_sweeps_page_chooses_axes_filters_and_gives_commands(page: Page) -> None:
    Path("my folder").mkdir()
    shutil.copy(SOURCE / "networks/fashion.onnx", "my folder/<img>.onnx")
    axes = {"platform.nvdla.atomic_k": [8, 16], "platform.dram.model": ["ddr3-1600", "fixed"]}
    axes["points"] = [{"workload": {"model": "<img>.onnx"}, "platform.host.clock": "2 GHz"}]
    Path("my folder/net.yaml").write_text(json.dumps({"mode": "timing", "sweep": axes}))
    table: Any = dlavp.sweep("my folder/net.yaml", set=QUICK, out="out")
    page.open("out/sweep.html")
    Select(page.one("#across")).select_by_value("platform.dram.model")
    assert page.chart("points", "chart.scales.x.getLabels()") == ["ddr3-1600", "fixed"]
    Select(page.one("#across")).select_by_value("estimates.area_mm2")
    Select(page.one("#up")).select_by_value("cycles.total")

    slowest = table.loc[table["cycles.total"].idxmax()]
    page.click("points", slowest["estimates.area_mm2"], int(slowest["cycles.total"]))
    page.press("#command", "Copy")
    assert page.one("#command [role=status]").text == "Copied"
    command = page.one("#command textarea").get_property("value")
    assert json.loads(shell(f"{command} --json"))["cycles"]["total"] == slowest["cycles.total"]

    page.press("#axes", "Add a constraint")
    Select(page.one("#constraints select")).select_by_value("cycles.total")
    page.one("#constraints input").send_keys(f"{slowest['cycles.total'] - 1:,}")
    assert len(page.column("#table", 0)) == 3
    assert page.chart("points", "chart.data.datasets.flatMap(dataset => dataset.data).length") == 3
