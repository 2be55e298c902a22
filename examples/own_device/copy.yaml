platform:
  host: {firmware: copy.elf}
  dram: {size: 16 GiB}
  devices:
    - type: dma_engine
      library: libdma_engine.so
      base: 0x20000000
      irq: 12
      parameters: {buffer_bytes: 2048}
