"""Scores a detector's mAP with onnxruntime, and then with the same code on the platform.

The detector is three matched filters, which find rings, crosses and bars in noisy pictures, so it needs no training.
Only `main` knows of dlavp. Put your own model, data and post-processing in the place of the rest.
"""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

import dlavp

Floats = npt.NDArray[np.float32]

SIDE, SIZE = 48, 7
ROWS, COLUMNS = np.abs(np.mgrid[:SIZE, :SIZE] - SIZE // 2)
SHAPES = np.stack([np.maximum(ROWS, COLUMNS) == 3, np.minimum(ROWS, COLUMNS) == 0, ROWS <= 1]).astype(np.float32)


class Box(NamedTuple):
    picture: int
    kind: int
    top: int
    left: int
    score: float = 1


def detector() -> bytes:
    filters = SHAPES - SHAPES.mean(axis=(1, 2), keepdims=True)
    filters /= (filters**2).sum(axis=(1, 2), keepdims=True)
    places = SIDE - SIZE + 1
    graph = helper.make_graph(
        [helper.make_node("Conv", ["image", "filters"], ["matches"]), helper.make_node("Relu", ["matches"], ["heat"])],
        "detector",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 1, SIDE, SIDE])],
        [helper.make_tensor_value_info("heat", TensorProto.FLOAT, ["batch", len(SHAPES), places, places])],
        [numpy_helper.from_array(filters[:, None], "filters")],
    )
    return bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8).SerializeToString()
    )


def pictures(count: int, seed: int) -> tuple[Floats, list[Box]]:
    random = np.random.default_rng(seed)
    images = random.normal(0, 0.6, (count, 1, SIDE, SIDE)).astype(np.float32)
    truth = []
    for picture in range(count):
        for _ in range(3):
            kind, top, left = map(int, random.integers([len(SHAPES), SIDE - SIZE, SIDE - SIZE]))
            images[picture, 0, top : top + SIZE, left : left + SIZE] += SHAPES[kind]
            truth.append(Box(picture, kind, top, left))
    return images, truth


def overlap(a: Box, b: Box) -> float:
    """Returns the intersection over the union."""
    common = max(SIZE - abs(a.top - b.top), 0) * max(SIZE - abs(a.left - b.left), 0)
    return common / (2 * SIZE**2 - common) if a.picture == b.picture else 0


def boxes_in(heat: Floats, picture: int) -> list[Box]:
    """Applies a threshold and non-maximum suppression."""
    found = [Box(picture, k, top, left, heat[k, top, left]) for k, top, left in np.argwhere(heat > 0.5).tolist()]
    kept: list[Box] = []
    for box in sorted(found, key=lambda box: -box.score):
        if all(overlap(box, other) < 0.2 for other in kept):
            kept.append(box)
    return kept


def average_precision(found: list[Box], truth: list[Box]) -> float:
    missing, total = list(truth), 0.0
    for rank, box in enumerate(sorted(found, key=lambda box: -box.score), start=1):
        if match := next((other for other in missing if overlap(box, other) >= 0.5), None):
            missing.remove(match)
            total += (len(truth) - len(missing)) / rank
    return total / len(truth)


def mean_average_precision(session: Any, images: Floats, truth: list[Box]) -> float:
    name = session.get_inputs()[0].name
    found = []
    for picture, image in enumerate(images):
        (heat,) = session.run(None, {name: image[None]})
        found += boxes_in(heat[0], picture)
    by_kind = [[[box for box in boxes if box.kind == kind] for boxes in (found, truth)] for kind in range(len(SHAPES))]
    return float(np.mean([average_precision(*pair) for pair in by_kind]))


def main() -> None:
    model = detector()
    train, _ = pictures(32, seed=1)
    test, truth = pictures(100, seed=2)

    reference = onnxruntime.InferenceSession(model)
    print(f"onnxruntime, float32: mAP {mean_average_precision(reference, test, truth):.3f}")
    session = dlavp.InferenceSession(model, calibration=train)
    print(f"nv_small, int8:       mAP {mean_average_precision(session, test, truth):.3f}, {session.cycles:,} cycles")


if __name__ == "__main__":
    main()
