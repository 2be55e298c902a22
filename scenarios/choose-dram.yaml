# Which DRAM does a large core need?
#   dlavp sweep scenarios/choose-dram.yaml
extends: detector.yaml
platform:
  nvdla: {config: nv_large}
sweep:
  platform.dram.model: [ddr3-1600, ddr4-2400, ddr4-3200, lpddr4-3200, lpddr4-4266]
  platform.dram.channels: [1, 2]
minimize: [cycles.total, estimates.energy_mj]
