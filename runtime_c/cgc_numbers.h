/* The numbers that the caller passes in. CGC_REAL_BITS is the size of their floats, or zero if they are integers.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_NUMBERS_H
#define CGC_NUMBERS_H

/* This adds no instruction, but the compiler must have the integer in a register there, and forgets how it was made.
 * That keeps it from rearranging a tight loop into one that needs more registers than a small chip has. */
#if defined(__GNUC__) && CGC_ON_CHIP
#define CGC_KEEP(integer) __asm__ volatile("" : "+r"(integer))
#else
#define CGC_KEEP(integer)
#endif

#if CGC_REAL_BITS == 0

#define CGC_LIKELIHOOD_EXPONENT_MAX 16383
#define CGC_PROBABILITY_FRACTION_BITS 30
#define CGC_LOG_LIKELIHOOD_FRACTION_BITS 16

typedef uint32_t cgc_mantissa_t;

CGC_INLINE bool cgc_is_mantissa(cgc_mantissa_t x) { return (x == 0U) || (x >= 0x80000000U); }

CGC_INLINE bool cgc_is_likelihood(const cgc_likelihood_t *x)
{
    return (x->exponent >= -CGC_LIKELIHOOD_EXPONENT_MAX) && (x->exponent <= CGC_LIKELIHOOD_EXPONENT_MAX);
}

#define CGC_MANTISSA_OF(likelihood) ((likelihood).mantissa)
#define CGC_EXPONENT_OF(likelihood) ((likelihood).exponent)

CGC_INLINE bool cgc_is_probability(cgc_probability_t x) { return x >= 0; }

/* The nearest probability, with its 30 fraction bits, to mantissa * 2^exponent. That is at most one. */
CGC_INLINE cgc_probability_t cgc_fraction(cgc_mantissa_t mantissa, int32_t exponent)
{
    const uint32_t shift = 0U - ((uint32_t)exponent + 31U);
    const uint32_t halves = (shift >= 32U) ? 0U : (mantissa >> shift);
    const uint32_t nearest = (halves >> 1U) + (halves & 1U);
    return (cgc_probability_t)nearest;
}

#else

#include <float.h>

#if CGC_REAL_BITS == 64
#if DBL_MANT_DIG < 53
#error "This model needs a 64-bit double. Generate it with --number f32 or int."
#endif
typedef uint64_t cgc_bits_t;
#define CGC_SIGN_BIT 0x8000000000000000U
#define CGC_INFINITY_BITS 0x7FF0000000000000U
#define CGC_FRACTION_BITS 52U
#define CGC_REAL_BIAS 1023
#else
typedef uint32_t cgc_bits_t;
#define CGC_SIGN_BIT 0x80000000U
#define CGC_INFINITY_BITS 0x7F800000U
#define CGC_FRACTION_BITS 23U
#define CGC_REAL_BIAS 127
#endif

#define CGC_PROBABILITY_FRACTION_BITS 0
#define CGC_LOG_LIKELIHOOD_FRACTION_BITS 0

typedef cgc_probability_t cgc_mantissa_t;

/* Under -Ofast a compiler may assume that no float is NaN or infinite, and drop comparisons that look for one.
 * It can assume nothing of bits that it must read back from memory. */
CGC_INLINE cgc_bits_t cgc_bits_of(cgc_mantissa_t x)
{
    volatile union {
        cgc_mantissa_t real;
        cgc_bits_t bits;
    } both;
    both.real = x;
    return both.bits;
}

CGC_INLINE bool cgc_is_finite(cgc_mantissa_t x) { return (cgc_bits_of(x) & ~CGC_SIGN_BIT) < CGC_INFINITY_BITS; }

/* Finite and not negative. The sign bit alone is minus zero. */
CGC_INLINE bool cgc_is_mantissa(cgc_mantissa_t x)
{
    const cgc_bits_t bits = cgc_bits_of(x);
    return (bits < CGC_INFINITY_BITS) || (bits == CGC_SIGN_BIT);
}

CGC_INLINE bool cgc_is_likelihood(const cgc_likelihood_t *x) { return cgc_is_mantissa(*x); }

#define CGC_MANTISSA_OF(likelihood) (likelihood)
#define CGC_EXPONENT_OF(likelihood) 0

CGC_INLINE bool cgc_is_probability(cgc_probability_t x) { return cgc_is_mantissa(x); }

#endif

#endif
