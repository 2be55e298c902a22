# The demo network, with every pooling also run on the example engine in models/nvdla/rtl/pool_engine. The run stops at
# the first byte in which RTL and model differ. ./dev build makes the plug-in.
extends: demo.yaml
platform:
  nvdla: {rtl: ../build/rtl/pool_engine.so}
cosimulation:
  lockstep: true
workload:
  limit: 20
expect:
  accuracy.top1: {min: 0.8}
