# What does fp16 gain in accuracy, and cost in cycles? Only nv_full has both.
#   dlavp sweep scenarios/int8-or-fp16.yaml
extends: demo.yaml
platform:
  nvdla: {config: nv_full}
workload: {limit: 200}
sweep:
  compile.precision: [int8, fp16]
minimize: cycles.total
maximize: [accuracy.cosine, accuracy.top1]
