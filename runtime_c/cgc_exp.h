/* Likelihoods from their logarithms, with integers alone. The bits are the same on every processor.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_EXP_H
#define CGC_EXP_H

#include "cgc_words.h"

#define CGC_TOP_OF_64 0x8000000000000000U
#define CGC_LOG2_E 0xB8AA3B295C17F0BCU /* with 63 fraction bits */

/* The number magnitude * 2^exponent, or minus that. One of its top two bits is set, unless it is far below 1e-30. */
typedef struct {
    uint64_t magnitude;
    int32_t exponent;
    bool negative;
} cgc_real_t;

/* The top half of x * y, less at most three. */
CGC_APART uint64_t cgc_top_half_of(uint64_t x, uint64_t y)
{
    uint32_t low;
    const uint32_t high = cgc_high_product((uint32_t)(x >> 32U), (uint32_t)x, (uint32_t)(y >> 32U), (uint32_t)y, &low);
    return cgc_joined(high, low);
}

/* The whole part of x * 2^bits, less what does not fit. */
CGC_APART uint64_t cgc_shifted(uint64_t x, int32_t bits)
{
    uint32_t high = (uint32_t)(x >> 32U);
    uint32_t low = (uint32_t)x;
    const uint32_t count = (bits < 0) ? (0U - (uint32_t)bits) : (uint32_t)bits;
    if (count >= 64U) {
        high = 0U;
        low = 0U;
    } else if (count >= 32U) {
        const uint32_t word = (bits < 0) ? (high >> (count - 32U)) : (low << (count - 32U));
        high = (bits < 0) ? 0U : word;
        low = (bits < 0) ? word : 0U;
    } else if (bits < 0) {
        low = (low >> count) | ((high << 1U) << (31U - count));
        high >>= count;
    } else {
        high = (high << count) | ((low >> 1U) >> (31U - count));
        low <<= count;
    }
    return cgc_joined(high, low);
}

static const CGC_TABLE uint64_t cgc_sixteenths[16] = { /* 2^(k / 16), with 63 fraction bits */
    0x8000000000000000U, 0x85AAC367CC487B15U, 0x8B95C1E3EA8BD6E7U, 0x91C3D373AB11C336U,
    0x9837F0518DB8A96FU, 0x9EF5326091A111AEU, 0xA5FED6A9B15138EAU, 0xAD583EEA42A14AC6U,
    0xB504F333F9DE6484U, 0xBD08A39F580C36BFU, 0xC5672A115506DADDU, 0xCE248C151F8480E4U,
    0xD744FCCAD69D6AF4U, 0xE0CCDEEC2A94E111U, 0xEAC0C6E7DD24392FU, 0xF5257D152486CC2CU,
};

static const CGC_TABLE uint64_t cgc_series[7] = { /* ln(2)^n / n! from n = 7 down, with 64 */
    0x0000FFE5FE2C4586U, 0x000A184897C363C4U, 0x005761FF9E299CC4U, 0x0276556DF749CEE5U,
    0x0E35846B82505FC6U, 0x3D7F7BFF058B1D51U, 0xB17217F7D1CF79ACU,
};

/* The terms of 2^f's series that a weight has room for. With f below 1/16, seven are right to 51 bits, and four to 29. */
#if CGC_FILTER || (CGC_REAL_BITS == 64)
#define CGC_FIRST_TERM 0U
#else
#define CGC_FIRST_TERM 3U
#endif

/* Write the weight 2^(whole + fraction / 2^64), or the least that there can be. */
CGC_APART void cgc_write_power(cgc_weight_t *out, int32_t whole, uint64_t fraction)
{
    const uint64_t rest = fraction & 0x0FFFFFFFFFFFFFFFU;
    const uint64_t start = cgc_sixteenths[(uint32_t)(fraction >> 32U) >> 28U];
    uint64_t series = 0U;
    CGC_ROLLED
    for (size_t n = CGC_FIRST_TERM; n < 7U; n++) {
        series = cgc_top_half_of(series + cgc_series[n], rest);
    }
    if (whole < -CGC_WEIGHT_REACH) {
        cgc_write_weight(out, CGC_TOP_OF_64, -CGC_WEIGHT_REACH - 63);
    } else {
        cgc_write_weight(out, start + cgc_top_half_of(start, series), whole - 63);
    }
}

#if CGC_REAL_BITS == 0

/* Split a whole number. There is always a way. */
CGC_APART bool cgc_split(cgc_real_t *out, int32_t number)
{
    uint32_t top = (number < 0) ? (0U - (uint32_t)number) : (uint32_t)number;
    out->negative = number < 0;
    out->exponent = (number == 0) ? (int32_t)-200 : (int32_t)-32;
    CGC_ROLLED
    while ((top != 0U) && (top < 0x80000000U)) {
        top <<= 1U;
        out->exponent--;
    }
    out->magnitude = cgc_joined(top, 0U);
    return true;
}

#else

/* Split a float. False for a NaN or an infinity, which are then split as if they were merely huge. */
CGC_APART bool cgc_split(cgc_real_t *out, cgc_mantissa_t number)
{
    const cgc_bits_t bits = cgc_bits_of(number);
    const cgc_bits_t size = bits & ~CGC_SIGN_BIT;
    const cgc_bits_t field = size >> CGC_FRACTION_BITS;
    /* A subnormal number has no hidden bit, and the exponent of the smallest normal one. */
    const cgc_bits_t top = ((bits << (((uint32_t)CGC_REAL_BITS - 1U) - CGC_FRACTION_BITS)) & ~CGC_SIGN_BIT) |
                           ((field == 0U) ? 0U : CGC_SIGN_BIT);
    out->magnitude = (uint64_t)top << (64U - (uint32_t)CGC_REAL_BITS);
    out->exponent = ((field == 0U) ? 1 : (int32_t)field) - (CGC_REAL_BIAS + 63);
    out->negative = bits != size;
    return size < CGC_INFINITY_BITS;
}

#endif

/* Write the weight e^logarithm. False if that is too large, or no number. */
CGC_APART bool cgc_write_exponential(cgc_weight_t *out, cgc_log_likelihood_t logarithm)
{
    cgc_real_t x;
    const bool finite = cgc_split(&x, logarithm);
    const uint64_t octaves = cgc_top_half_of(x.magnitude, CGC_LOG2_E);
    const int32_t point = CGC_LOG_LIKELIHOOD_FRACTION_BITS;
    const int32_t scale = (x.exponent + 1) - point;
    const int32_t whole = (scale > -34) ? INT32_C(0x40000000) : (int32_t)(uint32_t)cgc_shifted(octaves, scale);
    const uint64_t fraction = cgc_shifted(octaves, scale + 64);
    bool valid = true;
    if (!finite) {
        cgc_write_weight(out, 0U, 0);
        valid = x.negative && ((x.magnitude << 1U) == 0U); /* only minus infinity */
    } else if (x.negative) {
        cgc_write_power(out, (fraction == 0U) ? -whole : (-whole - 1), 0U - fraction);
    } else {
        cgc_write_power(out, whole, fraction);
        valid = whole < CGC_WEIGHT_REACH;
    }
    return valid;
}

#endif
