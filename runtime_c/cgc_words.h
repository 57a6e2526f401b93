/* Products of 32-bit and 64-bit words. Compilers for small chips turn their own 64-bit products into slow calls.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_WORDS_H
#define CGC_WORDS_H

/* Whether this is a Cortex-M4 or later, and the compiler takes inline assembly. */
#if defined(__thumb2__) && defined(__ARM_FEATURE_DSP) && defined(__GNUC__) && defined(__OPTIMIZE__)
#define CGC_WORDS_THUMB 1
#else
#define CGC_WORDS_THUMB 0
#endif

CGC_INLINE uint64_t cgc_joined(uint32_t high, uint32_t low) { return ((uint64_t)high << 32U) | low; }

/* The high word of x * y, with the low word in `low`. A Cortex-M0 multiplies only halves. */
CGC_INLINE uint32_t cgc_times(uint32_t x, uint32_t y, uint32_t *low)
{
#if defined(__ARM_ARCH_6M__)
    const uint32_t first = ((x >> 16U) * (y & 0xFFFFU)) + (((x & 0xFFFFU) * (y & 0xFFFFU)) >> 16U);
    const uint32_t second = ((x & 0xFFFFU) * (y >> 16U)) + (first & 0xFFFFU);
    *low = x * y;
    return ((x >> 16U) * (y >> 16U)) + (first >> 16U) + (second >> 16U);
#else
    const uint64_t product = (uint64_t)x * y;
    *low = (uint32_t)product;
    return (uint32_t)(product >> 32U);
#endif
}

/* The same for two numbers of two words each: the top two words of their product, less at most three. */
CGC_INLINE uint32_t cgc_high_product(uint32_t x_high, uint32_t x_low, uint32_t y_high, uint32_t y_low, uint32_t *low)
{
#if CGC_WORDS_THUMB
    uint32_t high;
    uint32_t unused;
    __asm__("   umull %[unused], %[high], %[x_high], %[y_low]\n"
            "   umull %[unused], %[low], %[x_low], %[y_high]\n"
            "   umaal %[low], %[high], %[x_high], %[y_high]"
            : [high] "=&r"(high), [low] "=&r"(*low), [unused] "=&r"(unused)
            : [x_high] "r"(x_high), [x_low] "1"(x_low), [y_high] "r"(y_high), [y_low] "0"(y_low));
    return high;
#else
    const uint32_t first = cgc_times(x_high, y_low, low);
    const uint32_t crossed = first + cgc_times(x_low, y_high, low);
    const uint32_t high = cgc_times(x_high, y_high, low) + ((crossed < first) ? 1U : 0U);
    *low += crossed;
    return high + ((*low < crossed) ? 1U : 0U);
#endif
}

#endif
