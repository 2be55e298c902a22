platform:
  host: {firmware: interrupts.elf}
