/* Long arithmetic, for models whose rounding errors add up. It uses integers alone, whatever the caller's numbers are.
 *
 * A number is (high * 2^32 + low) * 2^(exponent - CGC_BIAS). The top bit of `high` is set, unless all three members
 * are zero. A table entry has the bits of an IEEE 754 binary64.
 *
 * Functions that stay out of line take addresses, and no struct is assigned whole: either could call memcpy.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_LONG_H
#define CGC_LONG_H

#define CGC_BIAS UINT32_C(0x40000000)
#define CGC_TOP_BIT 0x8000000000000000U

CGC_INLINE uint64_t cgc_mantissa(const cgc_wide_t *a) { return ((uint64_t)a->high << 32U) | a->low; }

CGC_INLINE void cgc_set(cgc_wide_t *a, uint64_t mantissa, uint32_t exponent)
{
    a->high = (uint32_t)(mantissa >> 32U);
    a->low = (uint32_t)mantissa;
    a->exponent = exponent;
}

CGC_INLINE cgc_wide_t cgc_pack(uint32_t high, uint32_t low, uint32_t exponent)
{
    cgc_wide_t packed;
    packed.high = high;
    packed.low = low;
    packed.exponent = exponent;
    return packed;
}

/* For a Cortex-M0, which has no multiply this wide, the C library's is several times slower than four small ones. */
CGC_INLINE uint64_t cgc_times(uint32_t x, uint32_t y)
{
#if defined(__ARM_ARCH_6M__)
    const uint32_t low = (x & 0xFFFFU) * (y & 0xFFFFU);
    const uint32_t first = ((x >> 16U) * (y & 0xFFFFU)) + (low >> 16U);
    const uint32_t second = ((x & 0xFFFFU) * (y >> 16U)) + (first & 0xFFFFU);
    const uint32_t high = ((x >> 16U) * (y >> 16U)) + (first >> 16U) + (second >> 16U);
    return ((uint64_t)high << 32U) | ((second << 16U) | (low & 0xFFFFU));
#else
    return (uint64_t)x * y;
#endif
}

/* x * y / 2^64, less at most three. */
CGC_APART uint64_t cgc_high_product(uint64_t x, uint64_t y)
{
    const uint32_t x_high = (uint32_t)(x >> 32U);
    const uint32_t y_high = (uint32_t)(y >> 32U);
    return cgc_times(x_high, y_high) + (cgc_times(x_high, (uint32_t)y) >> 32U) + (cgc_times((uint32_t)x, y_high) >> 32U);
}

/* a *= b. */
CGC_APART void cgc_long_mul(cgc_wide_t *a, const cgc_wide_t *b)
{
    uint64_t mantissa = cgc_high_product(cgc_mantissa(a), cgc_mantissa(b));
    uint32_t exponent = (a->exponent + b->exponent) - (CGC_BIAS - 64U);
    if (mantissa < CGC_TOP_BIT) {
        exponent = (mantissa == 0U) ? 0U : (exponent - 1U);
        mantissa <<= 1U;
    }
    cgc_set(a, mantissa, exponent);
}

/* a += b. */
CGC_APART void cgc_long_add(cgc_wide_t *a, const cgc_wide_t *b)
{
    const cgc_wide_t *const small = (a->exponent < b->exponent) ? a : b;
    const cgc_wide_t *const large = (a->exponent < b->exponent) ? b : a;
    uint64_t mantissa = cgc_mantissa(large);
    uint32_t exponent = large->exponent;
    const uint32_t gap = exponent - small->exponent;
    if (gap < 64U) {
        mantissa += cgc_mantissa(small) >> gap;
        if (mantissa < cgc_mantissa(large)) { /* it carried */
            mantissa = (mantissa >> 1U) | CGC_TOP_BIT;
            exponent++;
        }
    }
    cgc_set(a, mantissa, exponent);
}

/* Shift the top bit of a mantissa into place. */
CGC_APART void cgc_long_normalise(cgc_wide_t *a)
{
    uint64_t mantissa = cgc_mantissa(a);
    uint32_t exponent = (mantissa == 0U) ? 0U : a->exponent;
    while ((mantissa != 0U) && (mantissa < (CGC_TOP_BIT >> 7U))) {
        mantissa <<= 8U;
        exponent -= 8U;
    }
    while ((mantissa != 0U) && (mantissa < CGC_TOP_BIT)) {
        mantissa <<= 1U;
        exponent--;
    }
    cgc_set(a, mantissa, exponent);
}

/* a = 1 / a, by Newton's method. With the mantissa read as x in [1/2, 1), the guess 48/17 - 32/17 x has four right
 * bits, and each round doubles them. The reciprocal has 62 fraction bits. */
CGC_APART void cgc_long_invert(cgc_wide_t *a)
{
    const uint64_t x = cgc_mantissa(a);
    uint64_t reciprocal = 0xB4B4B4B4B4B4B4B4U - cgc_high_product(x, 0x7878787878787878U);
    for (uint8_t round = 0U; round < 4U; round++) {
        reciprocal = cgc_high_product(reciprocal, CGC_TOP_BIT - cgc_high_product(x, reciprocal)) << 2U;
    }
    cgc_set(a, reciprocal, ((2U * CGC_BIAS) - 126U) - a->exponent);
    cgc_long_normalise(a);
}

CGC_INLINE cgc_wide_t cgc_wide_get(const cgc_wide_t cells[], size_t index)
{
    return cgc_pack(cells[index].high, cells[index].low, cells[index].exponent);
}

CGC_INLINE void cgc_wide_put(cgc_wide_t cells[], size_t index, cgc_wide_t value)
{
    cells[index].high = value.high;
    cells[index].low = value.low;
    cells[index].exponent = value.exponent;
}

/* The optimiser cannot see through this zero, and so turns no loop into a call to memset. */
CGC_INLINE cgc_wide_t cgc_wide_zero(void)
{
    volatile uint32_t hidden = 0U;
    const uint32_t zero = hidden;
    return cgc_pack(zero, zero, zero);
}

CGC_INLINE cgc_wide_t cgc_wide_one(void) { return cgc_pack(0x80000000U, 0U, CGC_BIAS - 63U); }
CGC_INLINE bool cgc_wide_is_zero(cgc_wide_t a) { return a.high == 0U; }

CGC_INLINE bool cgc_wide_less(cgc_wide_t a, cgc_wide_t b)
{
    const bool by_mantissa = (a.high < b.high) || ((a.high == b.high) && (a.low < b.low));
    return (a.exponent < b.exponent) || ((a.exponent == b.exponent) && by_mantissa);
}

CGC_INLINE cgc_wide_t cgc_wide_max(cgc_wide_t a, cgc_wide_t b)
{
    const bool less = cgc_wide_less(a, b);
    return cgc_pack(less ? b.high : a.high, less ? b.low : a.low, less ? b.exponent : a.exponent);
}

CGC_INLINE cgc_wide_t cgc_wide_of(cgc_entry_t entry)
{
    /* 1023 is the entry's bias, and its mantissa moves up to bit 63. */
    const uint32_t high = (uint32_t)(entry >> 32U);
    const uint32_t low = (uint32_t)entry;
    return cgc_pack((high == 0U) ? 0U : (0x80000000U | (high << 11U) | (low >> 21U)), low << 11U,
                    (high == 0U) ? 0U : ((high >> 20U) + (CGC_BIAS - 1023U - 63U)));
}

CGC_INLINE cgc_wide_t cgc_wide_mul(cgc_wide_t a, cgc_wide_t b)
{
    cgc_wide_t product = cgc_wide_get(&a, 0U);
    const cgc_wide_t factor = cgc_wide_get(&b, 0U);
    cgc_long_mul(&product, &factor);
    return cgc_wide_get(&product, 0U);
}

CGC_INLINE cgc_wide_t cgc_wide_add(cgc_wide_t a, cgc_wide_t b)
{
    cgc_wide_t sum = cgc_wide_get(&a, 0U);
    const cgc_wide_t term = cgc_wide_get(&b, 0U);
    cgc_long_add(&sum, &term);
    return cgc_wide_get(&sum, 0U);
}

CGC_INLINE cgc_wide_t cgc_wide_fma(cgc_wide_t a, cgc_wide_t b, cgc_wide_t c) { return cgc_wide_add(cgc_wide_mul(a, b), c); }

/* The number mantissa * 2^exponent, from a mantissa that need not have its top bit set. */
CGC_INLINE cgc_wide_t cgc_wide_normal(uint64_t mantissa, int32_t exponent)
{
    cgc_wide_t normal = cgc_pack((uint32_t)(mantissa >> 32U), (uint32_t)mantissa, (uint32_t)exponent + CGC_BIAS);
    cgc_long_normalise(&normal);
    return cgc_wide_get(&normal, 0U);
}

CGC_INLINE int32_t cgc_exponent(const cgc_wide_t *a) { return (int32_t)a->exponent - (int32_t)CGC_BIAS; }

/* Between long numbers and the caller's. */
#if CGC_REAL_BITS == 0

CGC_INLINE cgc_wide_t cgc_wide_from(cgc_mantissa_t mantissa, int32_t exponent)
{
    return cgc_wide_normal((uint64_t)mantissa << 32U, exponent - 32);
}

CGC_INLINE cgc_wide_t cgc_wide_likelihood(cgc_likelihood_t x) { return cgc_wide_from(x.mantissa, x.exponent); }

CGC_INLINE cgc_scaled_t cgc_wide_scaled(cgc_wide_t a)
{
    cgc_scaled_t scaled;
    scaled.mantissa = a.high;
    scaled.exponent = cgc_exponent(&a) + 32;
    return scaled;
}

CGC_INLINE cgc_probability_t cgc_probability_of(const cgc_wide_t *a) { return cgc_fraction(a->high, cgc_exponent(a) + 32); }

#else

#define CGC_FRACTION_BITS ((CGC_REAL_BITS == 64) ? 52U : 23U)
#define CGC_REAL_BIAS ((CGC_REAL_BITS == 64) ? 1023 : 127)

CGC_INLINE cgc_wide_t cgc_wide_from(cgc_mantissa_t mantissa, int32_t exponent)
{
    const cgc_bits_t bits = cgc_bits_of(mantissa) & ~CGC_SIGN_BIT;
    const cgc_bits_t hidden = (cgc_bits_t)1U << CGC_FRACTION_BITS;
    const int32_t field = (int32_t)(bits >> CGC_FRACTION_BITS);
    /* A subnormal number has no hidden bit, and the exponent of the smallest normal one. */
    return cgc_wide_normal((bits & (hidden - 1U)) | ((field == 0) ? 0U : hidden),
                           (exponent + ((field == 0) ? 1 : field)) - (CGC_REAL_BIAS + (int32_t)CGC_FRACTION_BITS));
}

CGC_INLINE cgc_wide_t cgc_wide_likelihood(cgc_likelihood_t x) { return cgc_wide_from(x, 0); }

/* The nearest float to a number of at most one, or zero below the normal range. A carry runs into the exponent. */
CGC_APART cgc_probability_t cgc_probability_of(const cgc_wide_t *a)
{
    const int32_t below = cgc_exponent(a) + 62 + CGC_REAL_BIAS; /* the hidden bit adds the last one */
    const cgc_bits_t halves = (cgc_bits_t)(cgc_mantissa(a) >> (62U - CGC_FRACTION_BITS));
    union {
        cgc_probability_t real;
        cgc_bits_t bits;
    } both;
    both.bits = (below < 0) ? 0U : (((cgc_bits_t)below << CGC_FRACTION_BITS) + ((halves + 1U) >> 1U));
    return both.real;
}

CGC_INLINE cgc_scaled_t cgc_wide_scaled(cgc_wide_t a)
{
    const cgc_wide_t fraction = cgc_pack(a.high, a.low, cgc_wide_is_zero(a) ? 0U : (CGC_BIAS - 64U));
    cgc_scaled_t scaled;
    scaled.mantissa = cgc_probability_of(&fraction);
    scaled.exponent = cgc_wide_is_zero(a) ? 0 : (cgc_exponent(&a) + 64);
    return scaled;
}

#endif

/* To divide many numbers by one, cgc_wide_share takes what this makes of that one. */
CGC_INLINE cgc_wide_t cgc_wide_divisor(cgc_wide_t whole)
{
    cgc_wide_t reciprocal = cgc_wide_get(&whole, 0U);
    cgc_long_invert(&reciprocal);
    return cgc_wide_get(&reciprocal, 0U);
}

CGC_INLINE cgc_probability_t cgc_wide_share(cgc_wide_t part, cgc_wide_t divisor)
{
    const cgc_wide_t share = cgc_wide_mul(part, divisor);
    return cgc_probability_of(&share);
}

#endif
