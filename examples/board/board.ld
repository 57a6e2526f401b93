/* The memory of the micro:bit, which the MPS2 has too. */
MEMORY
{
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 256K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}

ENTRY(board_reset)

SECTIONS
{
  .text : { LONG(ORIGIN(RAM) + LENGTH(RAM)) KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .data : ALIGN(4) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  .bss : ALIGN(4) { bss_start = .; *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; } > RAM
  .kept (NOLOAD) : { *(.kept) } > RAM
  data_image = LOADADDR(.data);
}
