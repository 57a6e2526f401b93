/* Integer-only arithmetic with a wide range. It gives the same bits on every processor. cgc_float.h lists the
 * functions that every arithmetic has.
 *
 * A number is mantissa * 2^(exponent - CGC_BIAS). Its mantissa has its top bit set, unless both members are zero.
 * A table entry has the bits of an IEEE 754 binary32.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_INT_H
#define CGC_INT_H

#define CGC_BIAS 0x40000000U
#define CGC_TOP_BIT 0x80000000U

CGC_INLINE void cgc_set(cgc_wide_t *out, uint32_t mantissa, uint32_t exponent)
{
    out->mantissa = mantissa;
    out->exponent = exponent;
}

CGC_INLINE bool cgc_wide_is_zero(const cgc_wide_t *a) { return a->mantissa == 0U; }
CGC_INLINE void cgc_wide_copy(cgc_wide_t *out, const cgc_wide_t *a) { cgc_set(out, a->mantissa, a->exponent); }

CGC_INLINE bool cgc_wide_below(const cgc_wide_t *a, const cgc_wide_t *b)
{
    return (a->exponent < b->exponent) || ((a->exponent == b->exponent) && (a->mantissa < b->mantissa));
}

CGC_APART void cgc_wide_clear(volatile cgc_wide_t cells[], size_t first, size_t count)
{
    for (size_t i = first; i < (first + count); i++) {
        cells[i].mantissa = 0U;
        cells[i].exponent = 0U;
    }
}

CGC_INLINE const cgc_wide_t *cgc_wide_load(cgc_wide_t *out, cgc_entry_t entry)
{
    /* 127 is the entry's bias, and its mantissa moves up to bit 31. */
    if (entry == 0U) {
        cgc_set(out, 0U, 0U);
    } else {
        cgc_set(out, (entry << 8U) | CGC_TOP_BIT, (entry >> 23U) + (CGC_BIAS - 127U - 31U));
    }
    return out;
}

/* The high half of a product, from three products of 16-bit halves, since a Cortex-M0 has no wider multiply. */
CGC_INLINE void cgc_multiply(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    const uint32_t x = a->mantissa;
    const uint32_t y = b->mantissa;
    uint32_t mantissa = ((x >> 16U) * (y >> 16U)) + (((x >> 16U) * (y & 0xFFFFU)) >> 16U) +
                        (((y >> 16U) * (x & 0xFFFFU)) >> 16U);
    uint32_t exponent = (a->exponent + b->exponent) - (CGC_BIAS - 32U);
    if (mantissa < CGC_TOP_BIT) {
        exponent = (mantissa == 0U) ? 0U : (exponent - 1U);
        mantissa <<= 1U;
    }
    cgc_set(out, mantissa, exponent);
}

/* out = large + small, where `small` has no larger an exponent. */
CGC_INLINE void cgc_add_ordered(cgc_wide_t *out, const cgc_wide_t *large, const cgc_wide_t *small)
{
    uint32_t mantissa = large->mantissa;
    uint32_t exponent = large->exponent;
    const uint32_t gap = exponent - small->exponent;
    if (gap < 32U) {
        mantissa += small->mantissa >> gap;
        if (mantissa < large->mantissa) { /* it carried */
            mantissa = (mantissa >> 1U) | CGC_TOP_BIT;
            exponent++;
        }
    }
    cgc_set(out, mantissa, exponent);
}

CGC_INLINE void cgc_add_any(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    if (a->exponent < b->exponent) {
        cgc_add_ordered(out, b, a);
    } else {
        cgc_add_ordered(out, a, b);
    }
}

CGC_APART void cgc_wide_product(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b) { cgc_multiply(out, a, b); }
CGC_APART void cgc_wide_sum(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b) { cgc_add_any(out, a, b); }

CGC_APART void cgc_wide_accumulate(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    cgc_wide_t term;
    cgc_multiply(&term, a, b);
    cgc_add_any(out, out, &term);
}

CGC_INLINE void cgc_wide_divisor(const cgc_wide_t *a) { (void)a; }

/* Long division, a bit at a time. The divisor is not zero. */
CGC_APART cgc_probability_t cgc_wide_share(const cgc_wide_t *a, const cgc_wide_t *divisor)
{
    const uint32_t step = divisor->mantissa >> 1U;
    uint32_t rest = a->mantissa >> 1U;
    uint32_t quotient = 0U;
    CGC_ROLLED
    for (uint32_t bit = CGC_TOP_BIT; bit != 0U; bit >>= 1U) {
        if (rest >= step) {
            rest -= step;
            quotient |= bit;
        }
        rest <<= 1U;
    }
    return cgc_fraction(quotient, ((int32_t)a->exponent - (int32_t)divisor->exponent) - 31);
}

CGC_INLINE void cgc_wide_export(cgc_scaled_t *out, const cgc_wide_t *a)
{
    out->mantissa = a->mantissa;
    out->exponent = (int32_t)a->exponent - (int32_t)CGC_BIAS;
}

CGC_APART void cgc_wide_import(cgc_wide_t *out, cgc_mantissa_t mantissa, int32_t exponent)
{
    uint32_t m = mantissa;
    uint32_t e = (mantissa == 0U) ? 0U : ((uint32_t)exponent + CGC_BIAS);
    while ((m != 0U) && (m < CGC_TOP_BIT)) {
        m <<= 1U;
        e--;
    }
    cgc_set(out, m, e);
}

#include "cgc_in_place.h"

#endif
