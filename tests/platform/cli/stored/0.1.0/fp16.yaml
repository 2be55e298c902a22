platform:
  nvdla: {config: nv_full}
  sram: {size: 64 KiB}
workload: {loadable: fp16.nvdla, inputs: inputs.npy}
