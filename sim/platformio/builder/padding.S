; Stands for a sketch's large PROGMEM data. Code that misses a far table reads these bytes instead.
  .section .progmem.padding, "a", @progbits
  .global progmem_padding
progmem_padding:
  .fill PADDING_BYTES, 1, 0xA5
