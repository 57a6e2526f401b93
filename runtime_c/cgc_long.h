/* Long arithmetic, for models whose rounding errors add up. It uses integers alone, whatever the caller's numbers are.
 * cgc_float.h lists the functions that every arithmetic has.
 *
 * A number is (high * 2^32 + low) * 2^(exponent - CGC_BIAS). The top bit of `high` is set, unless all three members
 * are zero. A table entry is a double's 53 bits of mantissa, followed by its 11 bits of exponent.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_LONG_H
#define CGC_LONG_H

#include "cgc_words.h"

#define CGC_BIAS 0x40000040U /* a product subtracts 64 less than this, which then fits in an instruction */
#define CGC_TOP_BIT 0x80000000U
#define CGC_EXPONENT_OF_ONE (CGC_BIAS - 63U)

/* Where a product and a sum are a dozen instructions each, a loop does them in its own registers. */
#if CGC_WORDS_THUMB || !CGC_ON_CHIP
#define CGC_LONG_STEP CGC_INLINE
#else
#define CGC_LONG_STEP CGC_APART
#endif

CGC_INLINE void cgc_set(cgc_wide_t *out, uint32_t high, uint32_t low, uint32_t exponent)
{
    out->high = high;
    out->low = low;
    out->exponent = exponent;
}

CGC_INLINE void cgc_set_one(cgc_wide_t *out) { cgc_set(out, CGC_TOP_BIT, 0U, CGC_EXPONENT_OF_ONE); }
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

CGC_LONG_STEP const cgc_wide_t *cgc_wide_load(cgc_wide_t *out, cgc_entry_t entry)
{
    /* 1023 is a double's bias, and its top bit is now bit 63. */
    const uint32_t high = (uint32_t)(entry >> 32U);
    const uint32_t field = (uint32_t)entry & 0x7FFU;
    cgc_set(out, high, (uint32_t)entry - field, (high == 0U) ? 0U : (field + (CGC_BIAS - 1023U - 63U)));
    return out;
}

#if CGC_WORDS_THUMB
#include "cgc_long_thumb.h"
#else

CGC_LONG_STEP void cgc_wide_product(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    const uint32_t exponent = (a->exponent + b->exponent) - (CGC_BIAS - 64U);
    uint32_t low;
    uint32_t high = cgc_high_product(a->high, a->low, b->high, b->low, &low);
    if (high >= CGC_TOP_BIT) {
        cgc_set(out, high, low, exponent);
    } else {
        high = (high << 1U) | (low >> 31U);
        cgc_set(out, high, low << 1U, (high == 0U) ? 0U : (exponent - 1U));
    }
}

CGC_LONG_STEP void cgc_wide_sum(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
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

#endif

CGC_INLINE void cgc_wide_accumulate(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    cgc_wide_t term;
    cgc_wide_product(&term, a, b);
    cgc_wide_sum(out, out, &term);
}

/* out *= a and out += a, for code that is not worth copies of its own. */
CGC_APART void cgc_multiply(cgc_wide_t *out, const cgc_wide_t *a) { cgc_wide_product(out, out, a); }
CGC_APART void cgc_add(cgc_wide_t *out, const cgc_wide_t *a) { cgc_wide_sum(out, out, a); }

/* a = 1 / a, to 27 bits. This is Newton's method, r = r * (2 - x * r), with the mantissa read as x in [1/2, 1) and
 * with 30 fraction bits in r. The first guess, 48/17 - 32/17 x, has four right bits, and each round doubles them. */
CGC_INLINE void cgc_roughly_invert(cgc_wide_t *a)
{
    uint32_t unused;
    uint32_t r = 0xB4B4B4B4U - ((a->high >> 16U) * 0x7878U);
    r = cgc_times(r, 0U - (cgc_times(r, a->high, &unused) << 1U), &unused) << 1U;
    r = cgc_times(r, 0U - (cgc_times(r, a->high, &unused) << 1U), &unused) << 1U;
    r = cgc_times(r, 0U - (cgc_times(r, a->high, &unused) << 1U), &unused) << 1U;
    const uint32_t shift = (r >= CGC_TOP_BIT) ? 0U : ((r >= 0x40000000U) ? (uint32_t)1U : 2U);
    cgc_set(a, r << shift, 0U, (((2U * CGC_BIAS) - 126U) - shift) - a->exponent);
}

/* The same to 54 bits, by one more round. */
CGC_APART void cgc_invert(cgc_wide_t *a)
{
    cgc_wide_t factor;
    cgc_wide_copy(&factor, a);
    cgc_roughly_invert(a);
    /* x * r is near one. Two less that is its two's complement, once it has 63 fraction bits. */
    cgc_multiply(&factor, a);
    if (factor.exponent < CGC_EXPONENT_OF_ONE) {
        cgc_set(&factor, ~(factor.high >> 1U), ~((factor.low >> 1U) | (factor.high << 31U)), CGC_EXPONENT_OF_ONE);
    } else {
        cgc_set(&factor, ~((factor.high << 1U) | (factor.low >> 31U)), ~(factor.low << 1U), CGC_BIAS - 64U);
    }
    cgc_multiply(a, &factor);
}

/* A share is a product with the reciprocal. */
CGC_INLINE void cgc_wide_divisor(cgc_wide_t *a)
{
#if CGC_REAL_BITS == 32
    cgc_roughly_invert(a);
#else
    cgc_invert(a);
#endif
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
#define CGC_TOP_BITS(a) cgc_joined((a)->high, (a)->low)
#define CGC_HIGH_WORD(bits) ((uint32_t)((bits) >> 32U))
#else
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
CGC_LONG_STEP cgc_probability_t cgc_probability_of(const cgc_wide_t *a)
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
#if CGC_REAL_BITS == 32 /* the high words are enough */
    uint32_t unused;
    const uint32_t high = cgc_times(a->high, divisor->high, &unused);
    const uint32_t shift = 1U - (high >> 31U);
    cgc_set(&share, high << shift, 0U, ((a->exponent + divisor->exponent) - (CGC_BIAS - 64U)) - shift);
    share.exponent = (high == 0U) ? 0U : share.exponent;
#else
    cgc_wide_product(&share, a, divisor);
#endif
    return cgc_probability_of(&share);
}

#include "cgc_in_place.h"

#endif
