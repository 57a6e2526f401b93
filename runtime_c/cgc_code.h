/* The operations that kernels and straight-line code are written in.
 *
 * On a chip the compiler has already chosen the instructions and their order, and its plan counts on them. So cells
 * are volatile there, and an empty `asm` holds each result where it is written. Neither adds an instruction. They keep
 * the C compiler from moving work about, which is what makes it spill registers to the stack.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_CODE_H
#define CGC_CODE_H

#if CGC_ON_CHIP && CGC_ARM_FPU
#define CGC_HOLD(integer) __asm__ volatile("" : "+r"(integer))
#else
#define CGC_HOLD(integer)
#endif

CGC_INLINE cgc_plain_t cgc_held(cgc_plain_t result)
{
    cgc_plain_t held = result;
#if CGC_ON_CHIP && CGC_ARM_FPU && (CGC_REAL_BITS == 32)
    __asm__ volatile("" : "+t"(held));
#elif CGC_ON_CHIP && CGC_ARM_FPU
    __asm__ volatile("" : "+w"(held));
#endif
    CGC_COUNT(1U);
    return held;
}

#if CGC_ON_CHIP
typedef volatile cgc_plain_t cgc_cell_t;
#else
typedef cgc_plain_t cgc_cell_t;
#endif

/* A desktop's functions are long, and compile much sooner without a call to inline for each operation. */
#if CGC_ON_CHIP || CGC_COUNTING
#define cgc_mul(a, b) cgc_held((a) * (b))
#define cgc_add(a, b) cgc_held((a) + (b))
#define cgc_fma(a, b, c) cgc_held(cgc_plain_fma((a), (b), (c)))
#define cgc_max(a, b) cgc_held(((a) > (b)) ? (a) : (b))
#else
#define cgc_mul(a, b) ((a) * (b))
#define cgc_add(a, b) ((a) + (b))
#define cgc_fma(a, b, c) (((a) * (b)) + (c))
#define cgc_max(a, b) (((a) > (b)) ? (a) : (b))
#endif

#endif
