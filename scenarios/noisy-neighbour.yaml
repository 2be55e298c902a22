# What does a camera that shares the DRAM cost the network, and does giving the core priority help?
#   dlavp sweep scenarios/noisy-neighbour.yaml
extends: detector.yaml
platform:
  nvdla: {config: nv_large, priority: 1}
  interconnect: {width: 16}
  traffic:
    - {name: camera, direction: write, pattern: sequential}
sweep:
  platform.traffic.0.bandwidth: [1 GB/s, 4 GB/s, 8 GB/s]
  platform.interconnect.arbitration: [round-robin, priority]
minimize: cycles.total
maximize: traffic.0.bytes_per_second
