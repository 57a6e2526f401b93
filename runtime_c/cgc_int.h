/* Integer-only arithmetic with a wide range. It gives the same bits on every processor.
 *
 * A number is mantissa * 2^(exponent - CGC_BIAS), packed into 64 bits so that it travels in registers. Its mantissa
 * has its top bit set, unless the whole number is zero. A table entry has the bits of an IEEE 754 binary32.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_INT_H
#define CGC_INT_H

#define CGC_BIAS UINT32_C(0x40000000)
#define CGC_TOP_BIT 0x80000000U

CGC_INLINE cgc_wide_t cgc_pack(uint32_t mantissa, uint32_t exponent) { return ((uint64_t)exponent << 32U) | mantissa; }
CGC_INLINE uint32_t cgc_mantissa(cgc_wide_t a) { return (uint32_t)a; }
CGC_INLINE uint32_t cgc_exponent(cgc_wide_t a) { return (uint32_t)(a >> 32U); }

/* A value that the optimiser cannot see through, so that it turns no loop into a call to memset or memcpy. */
CGC_INLINE cgc_wide_t cgc_opaque(cgc_wide_t value)
{
    volatile cgc_wide_t hidden = value;
    return hidden;
}

CGC_INLINE cgc_wide_t cgc_wide_get(const cgc_wide_t cells[], size_t index) { return cells[index]; }
CGC_INLINE void cgc_wide_put(cgc_wide_t cells[], size_t index, cgc_wide_t value) { cells[index] = value; }
CGC_INLINE cgc_wide_t cgc_wide_zero(void) { return cgc_opaque(0U); }
CGC_INLINE cgc_wide_t cgc_wide_one(void) { return cgc_pack(CGC_TOP_BIT, CGC_BIAS - 31U); }
CGC_INLINE bool cgc_wide_is_zero(cgc_wide_t a) { return cgc_mantissa(a) == 0U; }
CGC_INLINE bool cgc_wide_less(cgc_wide_t a, cgc_wide_t b) { return a < b; }
CGC_INLINE cgc_wide_t cgc_wide_max(cgc_wide_t a, cgc_wide_t b) { return (a < b) ? b : a; }

CGC_INLINE cgc_wide_t cgc_wide_of(cgc_entry_t entry)
{
    /* 127 is the entry's bias, and its mantissa moves up to bit 31. */
    return (entry == 0U) ? 0U : cgc_pack((entry << 8U) | CGC_TOP_BIT, (entry >> 23U) + (CGC_BIAS - 127U - 31U));
}

/* The high half of a product, from three products of 16-bit halves, since a Cortex-M0 has no wider multiply. */
CGC_INLINE cgc_wide_t cgc_product(cgc_wide_t a, cgc_wide_t b)
{
    const uint32_t x = cgc_mantissa(a);
    const uint32_t y = cgc_mantissa(b);
    uint32_t mantissa = ((x >> 16U) * (y >> 16U)) + (((x >> 16U) * (y & 0xFFFFU)) >> 16U) +
                        (((y >> 16U) * (x & 0xFFFFU)) >> 16U);
    uint32_t exponent = (cgc_exponent(a) + cgc_exponent(b)) - (CGC_BIAS - 32U);
    if (mantissa < CGC_TOP_BIT) {
        exponent = (mantissa == 0U) ? 0U : (exponent - 1U);
        mantissa <<= 1U;
    }
    return cgc_pack(mantissa, exponent);
}

CGC_INLINE cgc_wide_t cgc_sum(cgc_wide_t a, cgc_wide_t b)
{
    const bool swap = cgc_exponent(a) < cgc_exponent(b);
    const cgc_wide_t small = swap ? a : b;
    const cgc_wide_t large = swap ? b : a;
    uint32_t mantissa = cgc_mantissa(large);
    uint32_t exponent = cgc_exponent(large);
    const uint32_t gap = exponent - cgc_exponent(small);
    if (gap < 32U) {
        mantissa += cgc_mantissa(small) >> gap;
        if (mantissa < cgc_mantissa(large)) { /* it carried */
            mantissa = (mantissa >> 1U) | CGC_TOP_BIT;
            exponent++;
        }
    }
    return cgc_pack(mantissa, exponent);
}

CGC_APART cgc_wide_t cgc_wide_mul(cgc_wide_t a, cgc_wide_t b) { return cgc_product(a, b); }
CGC_APART cgc_wide_t cgc_wide_add(cgc_wide_t a, cgc_wide_t b) { return cgc_sum(a, b); }
CGC_APART cgc_wide_t cgc_wide_fma(cgc_wide_t a, cgc_wide_t b, cgc_wide_t c) { return cgc_sum(cgc_product(a, b), c); }

static inline cgc_wide_t cgc_wide_normal(uint32_t mantissa, uint32_t exponent)
{
    uint32_t m = mantissa;
    uint32_t e = (mantissa == 0U) ? 0U : exponent;
    while ((m != 0U) && (m < CGC_TOP_BIT)) {
        m <<= 1U;
        e--;
    }
    return cgc_pack(m, e);
}

/* Long division, a bit at a time. The divisor is not zero. */
static inline cgc_wide_t cgc_wide_div(cgc_wide_t a, cgc_wide_t b)
{
    const uint32_t divisor = cgc_mantissa(b) >> 1U;
    uint32_t rest = cgc_mantissa(a) >> 1U;
    uint32_t quotient = 0U;
    for (uint32_t bit = CGC_TOP_BIT; bit != 0U; bit >>= 1U) {
        if (rest >= divisor) {
            rest -= divisor;
            quotient |= bit;
        }
        rest <<= 1U;
    }
    return cgc_wide_normal(quotient, (cgc_exponent(a) - cgc_exponent(b)) + (CGC_BIAS - 31U));
}

CGC_INLINE cgc_wide_t cgc_wide_divisor(cgc_wide_t whole) { return whole; }

static inline cgc_probability_t cgc_wide_share(cgc_wide_t part, cgc_wide_t whole)
{
    const cgc_wide_t share = cgc_wide_div(part, whole);
    return cgc_fraction(cgc_mantissa(share), (int32_t)cgc_exponent(share) - (int32_t)CGC_BIAS);
}

static inline cgc_scaled_t cgc_wide_scaled(cgc_wide_t a)
{
    cgc_scaled_t scaled;
    scaled.mantissa = cgc_mantissa(a);
    scaled.exponent = (int32_t)cgc_exponent(a) - (int32_t)CGC_BIAS;
    return scaled;
}

/* The number mantissa * 2^exponent. */
CGC_INLINE cgc_wide_t cgc_wide_from(uint32_t mantissa, int32_t exponent)
{
    return cgc_wide_normal(mantissa, (uint32_t)exponent + CGC_BIAS);
}

CGC_INLINE cgc_wide_t cgc_wide_likelihood(cgc_likelihood_t x) { return cgc_wide_from(x.mantissa, x.exponent); }

#endif
