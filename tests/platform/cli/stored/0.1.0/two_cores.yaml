platform:
  nvdla: {config: nv_small, cores: 2}
workload: {loadable: two_cores.nvdla, inputs: inputs.npy}
