"""Measures what a call of InferenceSession costs beyond its simulation, on one pooling layer of several sizes."""

import time

import numpy as np
from onnx import TensorProto, helper

import dlavp

COUNT = 200

for side in (8, 32, 224):
    node = helper.make_node("MaxPool", ["x"], ["y"], kernel_shape=[8, 8], strides=[8, 8])
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 3, side, side])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    model = helper.make_model(helper.make_graph([node], "pool", [x], [y]), opset_imports=[helper.make_opsetid("", 13)])
    samples = np.random.default_rng(1).standard_normal([COUNT, 3, side, side], np.float32)
    with dlavp.InferenceSession(model, calibration=samples[:4]) as session:
        moments = [time.perf_counter()]
        for sample in samples:
            session.run(None, {"x": sample[None]})
            moments.append(time.perf_counter())
        call = np.median(np.diff(moments))
    keys = {"mode": "functional", "workload.reference": False}
    alone = dlavp.run(model, keys, inputs=samples, calibration=samples[:4], jobs=1)["wall.simulate_s"] / COUNT
    print(f"3x{side}x{side}: {1e3 * call:.2f} ms a call, {1e3 * alone:.2f} ms a sample in dlavp run")
