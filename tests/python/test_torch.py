"""These need PyTorch and Jupyter."""

from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest
import torch

import dlavp


def test_a_module_runs_and_is_left_as_it_was() -> None:
    torch.manual_seed(1)
    module = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3), torch.nn.BatchNorm2d(8), torch.nn.Dropout(), torch.nn.ReLU())
    module[1].eval()
    pictures = torch.randn(4, 3, 8, 8)
    result = dlavp.run(module, example_input=pictures[:1], inputs=pictures, calibration=pictures)
    session = dlavp.InferenceSession((module, pictures[:1].numpy()), calibration=pictures)
    assert [part.training for part in module] == [True, False, True, True]
    assert np.allclose(result.outputs[0], module.eval()(pictures).detach().numpy(), atol=0.05)
    assert np.array_equal(session.run(None, {"input": pictures})[0], result.outputs[0])
    with pytest.raises(dlavp.InputError, match="example_input"):
        dlavp.run(module)


def test_the_notebook_goes_from_a_module_to_a_plot() -> None:
    notebook = nbformat.read(Path(__file__).parents[2] / "examples/python/pareto.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=600).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any(output.get("text", "").startswith(("top-1 9", "top-1 100")) for output in outputs)
    assert any("<iframe" in output.get("data", {}).get("text/html", "") for output in outputs)
    assert "image/png" in outputs[-1]["data"]
