extends: ../detector.yaml
platform:
  nvdla: {config: nv_large, cores: 2}
  sram: {size: 512 KiB}
  dram: {model: ddr4-2400}
