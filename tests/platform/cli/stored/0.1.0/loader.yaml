platform: {host: {firmware: loader.elf}}
memory:
  load: [{file: small.nvdla, at: file}]
  dump: [{file: output.bin, at: output}]
