platform:
  nvdla: {config: nv_small}
  host:
    linux:
      kernel: ../../build/linux/Image
      initramfs: ../../build/linux/rootfs.cpio
      arguments: uio_pdrv_genirq.of_id=dlavp,nvdla
      files: [pool]
      command: ./pool
