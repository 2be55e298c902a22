# The cycles of a small 320 x 320 detector. The studies beside this file extend it; put your own model here.
#   dlavp run scenarios/detector.yaml
#   dlavp explain scenarios/detector.yaml
workload:
  model: ../networks/detector.onnx
compile: {search: off}
mode: timing
