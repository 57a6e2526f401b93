/* The product and the sum of cgc_long.h, with the same results, for a Cortex-M4 or later. Compilers take twice as many
 * instructions for the C, since it cannot speak of a carry.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_LONG_THUMB_H
#define CGC_LONG_THUMB_H

CGC_INLINE void cgc_wide_product(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    uint32_t exponent = (a->exponent + b->exponent) - (CGC_BIAS - 64U);
    uint32_t low;
    CGC_KEEP(exponent);
    uint32_t high = cgc_high_product(a->high, a->low, b->high, b->low, &low);
    __asm__("   cmp   %[high], #0\n"
            "   blt   1f\n"
            "   adds  %[low], %[low], %[low]\n"
            "   adcs  %[high], %[high], %[high]\n"
            "   ite   ne\n"
            "   subne %[exponent], %[exponent], #1\n"
            "   moveq %[exponent], #0\n"
            "1:"
            : [high] "+r"(high), [low] "+r"(low), [exponent] "+r"(exponent)
            :
            : "cc");
    cgc_set(out, high, low, exponent);
}

/* Shift a mantissa right by `gap` bits, fewer than 32. */
#define CGC_ALIGN_THUMB(high, low)              \
    "   lsr   " low ", " low ", %[gap]\n"       \
    "   rsb   %[part], %[gap], #32\n"           \
    "   lsl   %[part], " high ", %[part]\n"     \
    "   orr   " low ", " low ", %[part]\n"      \
    "   lsr   " high ", " high ", %[gap]\n"

CGC_INLINE void cgc_wide_sum(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    uint32_t high = a->high;
    uint32_t low = a->low;
    uint32_t exponent = a->exponent;
    uint32_t b_high = b->high;
    uint32_t b_low = b->low;
    uint32_t gap = b->exponent;
    uint32_t part;
    __asm__("   subs  %[gap], %[exponent], %[gap]\n"
            "   bcs   2f\n"
            "   sub   %[exponent], %[exponent], %[gap]\n" /* b is the larger */
            "   rsb   %[gap], %[gap], #0\n"
            "   cmp   %[gap], #32\n"
            "   bcs   1f\n"
            CGC_ALIGN_THUMB("%[high]", "%[low]")
            "   b     5f\n"
            "1: mov   %[part], %[high]\n"
            "   mov   %[high], %[b_high]\n"
            "   mov   %[low], %[b_low]\n"
            "   mov   %[b_high], %[part]\n"
            "3: usat  %[gap], #7, %[gap]\n" /* the smaller has at most one word left, and none if it is far below */
            "   sub   %[gap], %[gap], #32\n"
            "   lsr   %[b_low], %[b_high], %[gap]\n"
            "   mov   %[b_high], #0\n"
            "   b     5f\n"
            "2: cmp   %[gap], #32\n"
            "   bcs   3b\n"
            CGC_ALIGN_THUMB("%[b_high]", "%[b_low]")
            "5: adds  %[low], %[low], %[b_low]\n"
            "   adcs  %[high], %[high], %[b_high]\n"
            "   bcc   6f\n"
            "   rrxs  %[high], %[high]\n"
            "   rrx   %[low], %[low]\n"
            "   add   %[exponent], %[exponent], #1\n"
            "6:"
            : [high] "+&r"(high), [low] "+&r"(low), [exponent] "+&r"(exponent), [b_high] "+&r"(b_high),
              [b_low] "+&r"(b_low), [gap] "+&r"(gap), [part] "=&r"(part)
            :
            : "cc");
    cgc_set(out, high, low, exponent);
}

#endif
