"""Exports timm's pretrained ResNet-18 and ResNet-50 (Apache-2.0) to ONNX, with batch normalisation left unfolded."""

import argparse
from pathlib import Path

import timm
import torch


def export(model: torch.nn.Module, name: str, folder: Path) -> None:
    draft = folder / f"{name}.partial"
    torch.onnx.export(
        model.eval(),
        (torch.zeros(1, 3, 224, 224),),
        str(draft),
        input_names=["image"],
        output_names=["logits"],
        opset_version=17,
        do_constant_folding=False,
        dynamo=False,
    )
    draft.replace(folder / f"{name}.onnx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mobilenet", action="store_true", help="export an untrained MobileNetV2 instead, for timing")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if arguments.mobilenet:
        torch.manual_seed(0)
        export(timm.create_model("mobilenetv2_100"), "mobilenetv2", arguments.folder)
        return
    for name in ("resnet18", "resnet50"):
        export(timm.create_model(f"{name}.a1_in1k", pretrained=True), name, arguments.folder)


if __name__ == "__main__":
    main()
