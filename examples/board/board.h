/* A console through semihosting. What main returns becomes the emulator's exit code. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

/* A variable that a reboot leaves as it is. */
#define BOARD_KEPT __attribute__((section(".kept")))

void board_reboot(void);
void board_print(const char *text);
void board_print_number(uint32_t number);

#endif
