"""Writes a network with the shape of a small one-stage detector, for studies of timing.

Its weights are constants that the importer fills in, so the file is tiny and its outputs mean nothing.
"""

import sys

import onnx
from onnx import TensorProto, helper

SIDE = 320
# Output channels, kernel size, and whether a max pool follows.
LAYERS = [(16, 3, True), (32, 3, True), (64, 3, True), (128, 3, True), (256, 3, True), (512, 3, False), (256, 1, False)]
ANCHORS, CLASSES = 5, 20


def convolution(name: str, source: str, shape: list[int]) -> list[onnx.NodeProto]:
    weight = helper.make_tensor("", TensorProto.FLOAT, [1], [0.01])
    return [
        helper.make_node("Constant", [], [f"{name}.shape"], value_ints=shape),
        helper.make_node("ConstantOfShape", [f"{name}.shape"], [f"{name}.weight"], value=weight),
        helper.make_node("Conv", [source, f"{name}.weight"], [name], name, pads=[shape[-1] // 2] * 4),
    ]


def detector() -> onnx.ModelProto:
    nodes: list[onnx.NodeProto] = []
    tensor, channels, side = "image", 3, SIDE
    for index, (kernels, size, pooled) in enumerate(LAYERS, start=1):
        nodes += convolution(f"conv{index}", tensor, [kernels, channels, size, size])
        tensor, channels = f"leaky{index}", kernels
        nodes.append(helper.make_node("LeakyRelu", [f"conv{index}"], [tensor], tensor, alpha=0.1))
        if pooled:
            pool = f"pool{index}"
            nodes.append(helper.make_node("MaxPool", [tensor], [pool], pool, kernel_shape=[2, 2], strides=[2, 2]))
            tensor, side = pool, side // 2
    values = ANCHORS * (5 + CLASSES)
    nodes += convolution("boxes", tensor, [values, channels, 1, 1])
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, SIDE, SIDE])
    boxes = helper.make_tensor_value_info("boxes", TensorProto.FLOAT, [1, values, side, side])
    graph = helper.make_graph(nodes, "detector", [image], [boxes])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


if __name__ == "__main__":
    onnx.save(detector(), sys.argv[1])
