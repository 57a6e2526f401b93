/* Long arithmetic, for models whose rounding errors add up. It uses integers alone, whatever the caller's numbers are.
 * cgc_float.h lists the functions that every arithmetic has.
 *
 * A number is (high * 2^32 + low) * 2^(exponent - CGC_BIAS). The top bit of `high` is set, unless all three members
 * are zero. A table entry has the bits of an IEEE 754 binary64. The work is done in 32-bit words, as compilers for
 * small chips turn 64-bit shifts and products into slow calls.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_LONG_H
#define CGC_LONG_H

#define CGC_BIAS 0x40000000U
#define CGC_TOP_BIT 0x80000000U

CGC_INLINE void cgc_set(cgc_wide_t *out, uint32_t high, uint32_t low, uint32_t exponent)
{
    out->high = high;
    out->low = low;
    out->exponent = exponent;
}

CGC_INLINE int32_t cgc_exponent(const cgc_wide_t *a) { return (int32_t)a->exponent - (int32_t)CGC_BIAS; }
CGC_INLINE bool cgc_wide_is_zero(const cgc_wide_t *a) { return a->high == 0U; }
CGC_INLINE void cgc_wide_copy(cgc_wide_t *out, const cgc_wide_t *a) { cgc_set(out, a->high, a->low, a->exponent); }

CGC_INLINE bool cgc_wide_below(const cgc_wide_t *a, const cgc_wide_t *b)
{
    const bool by_mantissa = (a->high < b->high) || ((a->high == b->high) && (a->low < b->low));
    return (a->exponent < b->exponent) || ((a->exponent == b->exponent) && by_mantissa);
}

CGC_APART void cgc_wide_clear(volatile cgc_wide_t cells[], size_t first, size_t count)
{
    for (size_t i = first; i < (first + count); i++) {
        cells[i].high = 0U;
        cells[i].low = 0U;
        cells[i].exponent = 0U;
    }
}

CGC_ROUTINE const cgc_wide_t *cgc_wide_load(cgc_wide_t *out, cgc_entry_t entry)
{
    /* 1023 is the entry's bias, and its mantissa moves up to bit 63. */
    const uint32_t high = (uint32_t)(entry >> 32U);
    const uint32_t low = (uint32_t)entry;
    if (high == 0U) {
        cgc_set(out, 0U, 0U, 0U);
    } else {
        cgc_set(out, CGC_TOP_BIT | (high << 11U) | (low >> 21U), low << 11U, (high >> 20U) + (CGC_BIAS - 1023U - 63U));
    }
    return out;
}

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

/* The mantissa of out = that of a times that of b, over 2^64 and less at most three. */
CGC_INLINE void cgc_high_product(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    uint32_t low;
    const uint32_t first = cgc_times(a->high, b->low, &low);
    const uint32_t crossed = first + cgc_times(a->low, b->high, &low);
    const uint32_t high = cgc_times(a->high, b->high, &low) + ((crossed < first) ? 1U : 0U);
    low += crossed;
    out->high = high + ((low < crossed) ? 1U : 0U);
    out->low = low;
}

CGC_APART void cgc_wide_product(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    const uint32_t exponent = (a->exponent + b->exponent) - (CGC_BIAS - 64U);
    cgc_wide_t product;
    cgc_high_product(&product, a, b);
    if (product.high >= CGC_TOP_BIT) {
        cgc_set(out, product.high, product.low, exponent);
    } else {
        const uint32_t high = (product.high << 1U) | (product.low >> 31U);
        cgc_set(out, high, product.low << 1U, (high == 0U) ? 0U : (exponent - 1U));
    }
}

CGC_APART void cgc_wide_sum(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    const cgc_wide_t *const small = (a->exponent < b->exponent) ? a : b;
    const cgc_wide_t *const large = (a->exponent < b->exponent) ? b : a;
    const uint32_t gap = large->exponent - small->exponent;
    uint32_t high = 0U;
    uint32_t low = 0U;
    if (gap < 32U) {
        high = small->high >> gap;
        low = (small->low >> gap) | ((small->high << 1U) << (31U - gap));
    } else {
        low = (gap >= 64U) ? 0U : (small->high >> (gap - 32U));
    }
    low += large->low;
    const uint32_t carry = (low < large->low) ? (uint32_t)1U : 0U;
    const uint32_t partial = high + large->high;
    high = partial + carry;
    if ((partial < large->high) || (high < partial)) { /* it carried out of the top */
        cgc_set(out, (high >> 1U) | CGC_TOP_BIT, (low >> 1U) | (high << 31U), large->exponent + 1U);
    } else {
        cgc_set(out, high, low, large->exponent);
    }
}

CGC_INLINE void cgc_wide_accumulate(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    cgc_wide_t term;
    cgc_wide_product(&term, a, b);
    cgc_wide_sum(out, out, &term);
}

/* a = 1 / a, so that a share is a product. This is Newton's method, r = r * (2 - a * r): with the mantissa read as x
 * in [1/2, 1), the first guess 48/17 - 32/17 x has four right bits, and each round doubles them. */
CGC_APART void cgc_wide_divisor(cgc_wide_t *a)
{
    cgc_wide_t reciprocal;
    cgc_wide_t factor;
    const uint32_t guess = 0xB4B4B4B4U - ((a->high >> 16U) * 0x7878U); /* with 30 fraction bits */
    const uint32_t shift = (guess < 0x40000000U) ? (uint32_t)2U : 1U;
    cgc_set(&reciprocal, guess << shift, 0U, (((2U * CGC_BIAS) - 126U) - shift) - a->exponent);
    for (uint8_t round = 0U; round < 4U; round++) {
        /* a * r is near one. Two less that is its two's complement, once it has 63 fraction bits. */
        cgc_wide_product(&factor, a, &reciprocal);
        if (factor.exponent < (CGC_BIAS - 63U)) {
            cgc_set(&factor, ~(factor.high >> 1U), ~((factor.low >> 1U) | (factor.high << 31U)), CGC_BIAS - 63U);
        } else {
            cgc_set(&factor, ~((factor.high << 1U) | (factor.low >> 31U)), ~(factor.low << 1U), CGC_BIAS - 64U);
        }
        cgc_wide_product(&reciprocal, &reciprocal, &factor);
    }
    cgc_wide_copy(a, &reciprocal);
}

/* Shift the top bit of a mantissa into place. */
CGC_APART void cgc_wide_normalise(cgc_wide_t *a)
{
    if (a->high == 0U) {
        cgc_set(a, a->low, 0U, (a->low == 0U) ? 0U : (a->exponent - 32U));
    }
    while ((a->high != 0U) && (a->high < CGC_TOP_BIT)) {
        cgc_set(a, (a->high << 1U) | (a->low >> 31U), a->low << 1U, a->exponent - 1U);
    }
}

/* Between long numbers and the caller's. */
#if CGC_REAL_BITS == 0

CGC_APART void cgc_wide_import(cgc_wide_t *out, cgc_mantissa_t mantissa, int32_t exponent)
{
    cgc_set(out, 0U, mantissa, (uint32_t)exponent + CGC_BIAS);
    cgc_wide_normalise(out);
}

CGC_INLINE void cgc_wide_export(cgc_scaled_t *out, const cgc_wide_t *a)
{
    out->mantissa = a->high;
    out->exponent = cgc_exponent(a) + 32;
}

CGC_INLINE cgc_probability_t cgc_probability_of(const cgc_wide_t *a) { return cgc_fraction(a->high, cgc_exponent(a) + 32); }

#else

#if CGC_REAL_BITS == 64
#define CGC_FRACTION_BITS 52U
#define CGC_REAL_BIAS 1023
#define CGC_TOP_BITS(a) (((uint64_t)(a)->high << 32U) | (a)->low)
#define CGC_HIGH_WORD(bits) ((uint32_t)((bits) >> 32U))
#else
#define CGC_FRACTION_BITS 23U
#define CGC_REAL_BIAS 127
#define CGC_TOP_BITS(a) ((a)->high)
#define CGC_HIGH_WORD(bits) 0U
#endif

CGC_APART void cgc_wide_import(cgc_wide_t *out, cgc_mantissa_t mantissa, int32_t exponent)
{
    const cgc_bits_t bits = cgc_bits_of(mantissa) & ~CGC_SIGN_BIT;
    const cgc_bits_t hidden = (cgc_bits_t)1U << CGC_FRACTION_BITS;
    const cgc_bits_t field = bits >> CGC_FRACTION_BITS;
    /* A subnormal number has no hidden bit, and the exponent of the smallest normal one. */
    const cgc_bits_t whole = (bits & (hidden - 1U)) | ((field == 0U) ? 0U : hidden);
    const int32_t scale = ((field == 0U) ? 1 : (int32_t)field) - (CGC_REAL_BIAS + (int32_t)CGC_FRACTION_BITS);
    cgc_set(out, CGC_HIGH_WORD(whole), (uint32_t)whole, (uint32_t)exponent + (uint32_t)scale + CGC_BIAS);
    cgc_wide_normalise(out);
}

/* The nearest float to a number of at most one, or zero below the normal range. A carry runs into the exponent. */
CGC_APART cgc_probability_t cgc_probability_of(const cgc_wide_t *a)
{
    const int32_t below = cgc_exponent(a) + 62 + CGC_REAL_BIAS; /* the hidden bit adds the last one */
    const cgc_bits_t halves = CGC_TOP_BITS(a) >> (((uint32_t)CGC_REAL_BITS - 2U) - CGC_FRACTION_BITS);
    union {
        cgc_probability_t real;
        cgc_bits_t bits;
    } both;
    both.bits = (below < 0) ? 0U : (((cgc_bits_t)below << CGC_FRACTION_BITS) + ((halves + 1U) >> 1U));
    return both.real;
}

CGC_APART void cgc_wide_export(cgc_scaled_t *out, const cgc_wide_t *a)
{
    cgc_wide_t fraction;
    cgc_set(&fraction, a->high, a->low, cgc_wide_is_zero(a) ? 0U : (CGC_BIAS - 64U));
    out->mantissa = cgc_probability_of(&fraction);
    out->exponent = cgc_exponent(a) + 64;
}

#endif

CGC_INLINE cgc_probability_t cgc_wide_share(const cgc_wide_t *a, const cgc_wide_t *divisor)
{
    cgc_wide_t share;
    cgc_wide_product(&share, a, divisor);
    return cgc_probability_of(&share);
}

#include "cgc_in_place.h"

#endif
