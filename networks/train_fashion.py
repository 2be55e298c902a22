"""Trains the demo network on Fashion-MNIST (Zalando Research, MIT licence) and writes it as ONNX."""

import argparse
import gzip
from pathlib import Path

import torch
from torch import nn

DATA = Path("/usr/share/datasets/fashion-mnist")
EPOCHS = 6
BATCH = 128


def convolution(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs))


class FashionNet(nn.Module):
    """Small, yet it has what large networks have: batch norm, a residual sum, pooling and a dense layer."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(1, 16)
        self.widen = convolution(16, 32)
        self.residual = convolution(32, 32)
        self.top = convolution(32, 32)
        self.classify = nn.Linear(32 * 7 * 7, 10)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = nn.functional.max_pool2d(self.stem(x).relu(), 2)
        x = self.widen(x).relu()
        x = nn.functional.max_pool2d((x + self.residual(x)).relu(), 2)
        logits = self.classify(self.top(x).relu().flatten(1))
        return logits if self.training else logits.softmax(1)


def read_split(name: str) -> tuple[torch.Tensor, torch.Tensor]:
    def read(kind: str, header: int) -> torch.Tensor:
        content = bytearray(gzip.decompress((DATA / f"{name}-{kind}-ubyte.gz").read_bytes()))
        return torch.frombuffer(content, dtype=torch.uint8, offset=header)

    return read("images-idx3", 16).view(-1, 1, 28, 28) / 255, read("labels-idx1", 8).long()


def train(network: nn.Module) -> None:
    images, labels = read_split("train")
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=EPOCHS * (len(labels) // BATCH + 1))
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(labels)).split(BATCH):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(images[batch]), labels[batch]).backward()
            optimiser.step()
            schedule.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    output = parser.parse_args().output

    torch.manual_seed(0)
    network = FashionNet().to(memory_format=torch.channels_last)
    train(network)
    network.eval()
    images, labels = read_split("t10k")
    with torch.no_grad():
        print(f"top-1 on the test images: {(network(images).argmax(1) == labels).float().mean():.4f}")
    torch.onnx.export(
        network,
        (images[:1],),
        output,
        input_names=["image"],
        output_names=["probabilities"],
        opset_version=17,
        do_constant_folding=False,
        dynamo=False,
    )


if __name__ == "__main__":
    main()
