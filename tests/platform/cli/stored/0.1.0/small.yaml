platform:
  nvdla: {config: nv_small}
workload: {loadable: small.nvdla, inputs: inputs.npy}
