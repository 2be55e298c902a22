# How much DRAM traffic does each square millimetre of SRAM save?
#   dlavp sweep scenarios/size-sram.yaml
extends: detector.yaml
platform:
  nvdla: {config: nv_large}
compile: {search: default}
sweep:
  platform.sram.size: [0, 128 KiB, 512 KiB, 2 MiB]
minimize: [memory.dram_write_bytes, estimates.area_mm2]
