/* Arithmetic for f32 and f64: a plain form, and a wide form that cannot underflow.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_FLOAT_H
#define CGC_FLOAT_H

#if CGC_REAL_BITS == 64
#define CGC_STEP_BITS 256
#define CGC_STEP_UP 0x1p256
#define CGC_STEP_DOWN 0x1p-256
#else
#define CGC_STEP_BITS 32
#define CGC_STEP_UP 0x1p32F
#define CGC_STEP_DOWN 0x1p-32F
#endif

#define CGC_ZERO ((cgc_plain_t)0)
#define CGC_ONE ((cgc_plain_t)1)

/* The builtins are used only where they are one instruction, never a call to libm. */
CGC_INLINE cgc_plain_t cgc_plain_fma(cgc_plain_t a, cgc_plain_t b, cgc_plain_t c)
{
#if (CGC_REAL_BITS == 32) && defined(__OPTIMIZE__) && defined(__FP_FAST_FMAF) && defined(__arm__)
    return __builtin_fmaf(a, b, c);
#elif (CGC_REAL_BITS == 64) && defined(__OPTIMIZE__) && defined(__FP_FAST_FMA) && defined(__arm__)
    return __builtin_fma(a, b, c);
#else
    return (a * b) + c;
#endif
}

/* A value that the optimiser cannot see through, so that it turns no loop into a call to memset or memcpy. */
CGC_INLINE cgc_plain_t cgc_opaque(cgc_plain_t value)
{
    volatile cgc_plain_t hidden = value;
    return hidden;
}

CGC_INLINE cgc_plain_t cgc_plain_zero(void) { return cgc_opaque(CGC_ZERO); }
CGC_INLINE cgc_plain_t cgc_plain_of(cgc_entry_t entry) { return entry; }
CGC_INLINE cgc_plain_t cgc_plain_mul(cgc_plain_t a, cgc_plain_t b) { return a * b; }
CGC_INLINE cgc_plain_t cgc_plain_add(cgc_plain_t a, cgc_plain_t b) { return a + b; }
CGC_INLINE bool cgc_plain_less(cgc_plain_t a, cgc_plain_t b) { return a < b; }
CGC_INLINE bool cgc_plain_is_zero(cgc_plain_t a) { return !(a > CGC_ZERO); }
CGC_INLINE cgc_plain_t cgc_plain_max(cgc_plain_t a, cgc_plain_t b) { return (a > b) ? a : b; }
CGC_INLINE cgc_plain_t cgc_plain_divisor(cgc_plain_t whole) { return whole; }
CGC_INLINE cgc_probability_t cgc_plain_share(cgc_plain_t part, cgc_plain_t whole) { return part / whole; }

CGC_INLINE cgc_plain_t cgc_plain_get(const cgc_plain_t cells[], size_t index) { return cells[index]; }
CGC_INLINE void cgc_plain_put(cgc_plain_t cells[], size_t index, cgc_plain_t value) { cells[index] = value; }

/* A wide number is mantissa * CGC_STEP_UP^exponent. Its mantissa is zero, or in (CGC_STEP_DOWN, 1].
 * Functions that may stay out of line take its members apart: passing the struct could call memcpy. */

CGC_INLINE cgc_wide_t cgc_pair(cgc_plain_t mantissa, int32_t exponent)
{
    cgc_wide_t pair;
    pair.mantissa = mantissa;
    pair.exponent = exponent;
    return pair;
}

CGC_INLINE cgc_wide_t cgc_wide_zero(void) { return cgc_pair(cgc_opaque(CGC_ZERO), 0); }
CGC_INLINE bool cgc_wide_is_zero(cgc_wide_t a) { return cgc_plain_is_zero(a.mantissa); }

/* An exponent in the workspace is just as wide as the compiler proved that it needs. Short ones stand in an array of
 * their own, so that no mantissa is misaligned. */
#if CGC_EXPONENT_BYTES < 4
CGC_INLINE cgc_wide_t cgc_wide_get(const cgc_wide_cells_t *cells, size_t index)
{
    return cgc_pair(cells->mantissa[index], cells->exponent[index]);
}

CGC_INLINE void cgc_wide_put(cgc_wide_cells_t *cells, size_t index, cgc_wide_t value)
{
    volatile cgc_exponent_t *const exponents = cells->exponent; /* so that clearing them is no call to memset */
    cells->mantissa[index] = value.mantissa;
    exponents[index] = (cgc_exponent_t)value.exponent;
}
#else
CGC_INLINE cgc_wide_t cgc_wide_get(const cgc_wide_t cells[], size_t index)
{
    return cgc_pair(cells[index].mantissa, cells[index].exponent);
}

CGC_INLINE void cgc_wide_put(cgc_wide_t cells[], size_t index, cgc_wide_t value)
{
    cells[index].mantissa = value.mantissa;
    cells[index].exponent = value.exponent;
}
#endif

static inline cgc_wide_t cgc_normalised(cgc_plain_t mantissa, int32_t exponent)
{
    cgc_plain_t m = mantissa;
    int32_t e = cgc_plain_is_zero(mantissa) ? 0 : exponent;
    while (m > CGC_ONE) {
        m *= CGC_STEP_DOWN;
        e++;
    }
    while ((m <= CGC_STEP_DOWN) && (m > CGC_ZERO)) {
        m *= CGC_STEP_UP;
        e--;
    }
    return cgc_pair(m, e);
}

CGC_INLINE cgc_wide_t cgc_wide_normal(cgc_plain_t mantissa, int32_t exponent)
{
    const cgc_wide_t normal = cgc_normalised(mantissa, exponent);
    return cgc_pair(normal.mantissa, normal.exponent);
}

CGC_INLINE cgc_wide_t cgc_wide_of(cgc_entry_t entry) { return cgc_wide_normal(entry, 0); }

CGC_INLINE cgc_wide_t cgc_wide_mul(cgc_wide_t a, cgc_wide_t b)
{
    return cgc_wide_normal(a.mantissa * b.mantissa, a.exponent + b.exponent);
}

CGC_INLINE bool cgc_wide_less(cgc_wide_t a, cgc_wide_t b)
{
    const bool by_mantissa = (a.exponent == b.exponent) || cgc_wide_is_zero(a) || cgc_wide_is_zero(b);
    return by_mantissa ? (a.mantissa < b.mantissa) : (a.exponent < b.exponent);
}

CGC_INLINE cgc_wide_t cgc_wide_max(cgc_wide_t a, cgc_wide_t b)
{
    const bool less = cgc_wide_less(a, b);
    return cgc_pair(less ? b.mantissa : a.mantissa, less ? b.exponent : a.exponent);
}

CGC_INLINE cgc_wide_t cgc_wide_add(cgc_wide_t a, cgc_wide_t b)
{
    const bool swap = cgc_wide_less(a, b);
    const int32_t exponent = swap ? b.exponent : a.exponent;
    const int32_t gap = exponent - (swap ? a.exponent : b.exponent);
    /* Two steps down, the smaller number is below rounding. */
    const cgc_plain_t scale = (gap == 0) ? CGC_ONE : ((gap == 1) ? CGC_STEP_DOWN : CGC_ZERO);
    return cgc_wide_normal((swap ? b.mantissa : a.mantissa) + ((swap ? a.mantissa : b.mantissa) * scale), exponent);
}

CGC_INLINE cgc_wide_t cgc_wide_fma(cgc_wide_t a, cgc_wide_t b, cgc_wide_t c)
{
    return cgc_wide_add(cgc_wide_mul(a, b), c);
}

CGC_INLINE cgc_wide_t cgc_wide_div(cgc_wide_t a, cgc_wide_t b)
{
    return cgc_wide_normal(a.mantissa / b.mantissa, a.exponent - b.exponent);
}

CGC_INLINE cgc_wide_t cgc_wide_divisor(cgc_wide_t whole) { return cgc_pair(whole.mantissa, whole.exponent); }

CGC_INLINE cgc_probability_t cgc_wide_share(cgc_wide_t part, cgc_wide_t whole)
{
    cgc_wide_t share = cgc_wide_div(part, whole);
    while ((share.exponent < 0) && !cgc_wide_is_zero(share)) {
        share.mantissa *= CGC_STEP_DOWN;
        share.exponent++;
    }
    return share.mantissa;
}

CGC_INLINE cgc_scaled_t cgc_wide_scaled(cgc_wide_t a) { return cgc_pair(a.mantissa, a.exponent * CGC_STEP_BITS); }

/* The number mantissa * 2^exponent. */
CGC_INLINE cgc_wide_t cgc_wide_from(cgc_plain_t mantissa, int32_t exponent)
{
    cgc_wide_t value = cgc_wide_normal(mantissa, 0);
    int32_t rest = exponent;
    while ((rest % CGC_STEP_BITS) != 0) {
        value.mantissa += value.mantissa;
        rest--;
    }
    return cgc_wide_normal(value.mantissa, value.exponent + (rest / CGC_STEP_BITS));
}

CGC_INLINE cgc_wide_t cgc_wide_likelihood(cgc_likelihood_t x) { return cgc_wide_of(x); }
CGC_INLINE cgc_wide_t cgc_wide_one(void) { return cgc_wide_of(CGC_ONE); }

#endif
