# Runs one_layer.elf, once dlavp-cc has built it beside this file.
platform:
  nvdla: {config: nv_small}
  host: {firmware: one_layer.elf}
expect:
  cycles.total: {max: 20000}
