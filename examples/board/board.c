#include "board.h"

#define SYS_WRITE0 0x04U
#define SYS_EXIT_EXTENDED 0x20U
#define APPLICATION_EXIT 0x20026U
#define CPACR (*(volatile uint32_t *)0xE000ED88U)
#define AIRCR (*(volatile uint32_t *)0xE000ED0CU)
#define REQUEST_RESET 0x05FA0004U

extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[]; /* from board.ld */
int main(void);
void board_reset(void);

static void semihost(uint32_t operation, const void *argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void stop(int code)
{
    const uint32_t reason[2] = {APPLICATION_EXIT, (uint32_t)code};
    for (;;) {
        semihost(SYS_EXIT_EXTENDED, reason);
    }
}

void board_reboot(void)
{
    __asm__ volatile("dsb" ::: "memory");
    AIRCR = REQUEST_RESET;
    for (;;) {
    }
}

void board_print(const char *text)
{
    semihost(SYS_WRITE0, text);
}

void board_print_number(uint32_t number)
{
    char digits[11];
    char *first = &digits[10];
    *first = '\0';
    do {
        *--first = (char)('0' + number % 10U);
        number /= 10U;
    } while (number != 0U);
    board_print(first);
}

void board_reset(void)
{
#ifdef __ARM_FP
    CPACR |= 0xFU << 20; /* the FPU is off at reset */
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
    const uint32_t *from = data_image;
    for (uint32_t *to = data_start; to < data_end; to++) {
        *to = *from++;
    }
    for (uint32_t *to = bss_start; to < bss_end; to++) {
        *to = 0U;
    }
    stop(main());
}

static void fault(void)
{
    board_print("processor fault\n");
    stop(99);
}

/* Reset, NMI and HardFault. The linker script puts the initial stack pointer before them. */
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {board_reset, fault, fault};
