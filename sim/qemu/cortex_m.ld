/* For any Cortex-M with flash at 0. The build defines flash_bytes and ram_bytes. */
MEMORY {
  FLASH (rx) : ORIGIN = 0, LENGTH = flash_bytes
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = ram_bytes
}

ENTRY(resetHandler)

SECTIONS {
  .text : {
    LONG(ORIGIN(RAM) + LENGTH(RAM))
    KEEP(*(.handlers))
    *(.text* .rodata*)
    . = ALIGN(4);
    constructorsStart = .;
    KEEP(*(SORT(.init_array*)))
    constructorsEnd = .;
  } > FLASH

  .ARM.exidx : { *(.ARM.exidx*) } > FLASH

  .data : {
    dataStart = .;
    *(.data*)
    dataEnd = .;
  } > RAM AT > FLASH
  dataSource = LOADADDR(.data);

  .bss : {
    bssStart = .;
    *(.bss* COMMON)
    bssEnd = .;
  } > RAM
}
