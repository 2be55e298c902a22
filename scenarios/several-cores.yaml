# Should four cores take a frame each, or share every frame? The first gives throughput, the second low latency.
#   dlavp sweep scenarios/several-cores.yaml
extends: detector.yaml
workload: {limit: 9}
sweep:
  points:
    - {platform.nvdla.cores: 1, compile.cores: 1}
    - {platform.nvdla.cores: 4, compile.cores: 1}
    - {platform.nvdla.cores: 4, compile.cores: 2}
    - {platform.nvdla.cores: 4, compile.cores: 4}
minimize: frames.latency_ms
maximize: frames.per_second
