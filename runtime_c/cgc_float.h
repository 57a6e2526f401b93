/* Arithmetic for f32 and f64: a plain form, and a wide form that cannot underflow.
 *
 * Every arithmetic has these functions, as cgc_plain_ or cgc_wide_. They take addresses, since passing a struct could
 * call memcpy, and a result may be one of the operands.
 *
 *   load(out, entry)        out = entry, and returns out      copy(out, a)        out = a
 *   product(out, a, b)      out = a * b                       sum(out, a, b)      out = a + b
 *   accumulate(out, a, b)   out += a * b                      below(a, b)         a < b
 *   divisor(a)              readies a for share               share(a, divisor)   a / divisor, as a probability
 *   open(cells, i, spare)   the cell, or a copy in spare      close(cells, i, a)  puts back what was opened
 *   clear(cells, i, count)  sets cells to zero
 *
 * A wide one also has is_zero(a), and import and export between itself and mantissa * 2^exponent.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_FLOAT_H
#define CGC_FLOAT_H

#if CGC_REAL_BITS == 64
#define CGC_REAL_MAX DBL_MAX
#define CGC_STEP_BITS 256
#define CGC_STEP_UP 0x1p256
#define CGC_STEP_DOWN 0x1p-256
#else
#define CGC_REAL_MAX FLT_MAX
#define CGC_STEP_BITS 32
#define CGC_STEP_UP 0x1p32F
#define CGC_STEP_DOWN 0x1p-32F
#endif

#define CGC_ZERO ((cgc_plain_t)0)
#define CGC_ONE ((cgc_plain_t)1)

/* The least P(e) that a plain pass may return. `verify` defines CGC_FORCE_RERUN to time the longest path: only the
 * constant changes, so the instructions are the same. */
#ifdef CGC_FORCE_RERUN
#define CGC_TRUSTED(least) CGC_REAL_MAX
#else
#define CGC_TRUSTED(least) (least)
#endif

/* Whether this is a Cortex-M that has the model's floats in hardware. */
#if defined(__GNUC__) && defined(__arm__) && defined(__ARM_FP)
#define CGC_ARM_FPU ((__ARM_FP & (CGC_REAL_BITS / 8)) != 0)
#else
#define CGC_ARM_FPU 0
#endif

/* The builtins are used only where they are one instruction, never a call to libm, as clang's can be. */
CGC_INLINE cgc_plain_t cgc_plain_fma(cgc_plain_t a, cgc_plain_t b, cgc_plain_t c)
{
#if !CGC_ARM_FPU || !defined(__OPTIMIZE__) || !defined(__ARM_FEATURE_FMA) || defined(__clang__)
    return (a * b) + c;
#elif CGC_REAL_BITS == 32
    return __builtin_fmaf(a, b, c);
#else
    return __builtin_fma(a, b, c);
#endif
}

/* A zero that the optimiser cannot see through, so that it turns no loop into a call to memset or memcpy. */
CGC_INLINE cgc_plain_t cgc_zero(void)
{
    volatile cgc_plain_t hidden = CGC_ZERO;
    return hidden;
}

CGC_INLINE bool cgc_plain_is_zero(cgc_plain_t a) { return !(a > CGC_ZERO); }
CGC_INLINE void cgc_plain_copy(cgc_plain_t *out, const cgc_plain_t *a) { *out = *a; }
CGC_INLINE void cgc_plain_product(cgc_plain_t *out, const cgc_plain_t *a, const cgc_plain_t *b) { *out = *a * *b; }
CGC_INLINE void cgc_plain_sum(cgc_plain_t *out, const cgc_plain_t *a, const cgc_plain_t *b) { *out = *a + *b; }
CGC_INLINE bool cgc_plain_below(const cgc_plain_t *a, const cgc_plain_t *b) { return *a < *b; }
CGC_INLINE void cgc_plain_divisor(const cgc_plain_t *a) { (void)a; }
CGC_INLINE cgc_probability_t cgc_plain_share(const cgc_plain_t *a, const cgc_plain_t *divisor) { return *a / *divisor; }
CGC_INLINE void cgc_plain_close(cgc_plain_t cells[], size_t index, const cgc_plain_t *a) { cells[index] = *a; }

CGC_INLINE const cgc_plain_t *cgc_plain_load(cgc_plain_t *out, cgc_entry_t entry)
{
    *out = entry;
    return out;
}

CGC_INLINE void cgc_plain_accumulate(cgc_plain_t *out, const cgc_plain_t *a, const cgc_plain_t *b)
{
    *out = cgc_plain_fma(*a, *b, *out);
}

CGC_INLINE cgc_plain_t *cgc_plain_open(const cgc_plain_t cells[], size_t index, cgc_plain_t *spare)
{
    *spare = cells[index];
    return spare;
}

CGC_ROUTINE void cgc_plain_clear(cgc_plain_t cells[], size_t first, size_t count)
{
    const cgc_plain_t zero = cgc_zero();
    for (size_t i = 0U; i < count; i++) {
        cells[first + i] = zero;
    }
}

/* A wide number is mantissa * CGC_STEP_UP^exponent. Its mantissa is zero, or in (CGC_STEP_DOWN, 1]. */

CGC_INLINE bool cgc_wide_is_zero(const cgc_wide_t *a) { return cgc_plain_is_zero(a->mantissa); }

CGC_INLINE void cgc_wide_copy(cgc_wide_t *out, const cgc_wide_t *a)
{
    out->mantissa = a->mantissa;
    out->exponent = a->exponent;
}

/* An exponent in the workspace is just as wide as the compiler proved that it needs. Short ones stand in an array of
 * their own, so that no mantissa is misaligned. */
#if CGC_EXPONENT_BYTES < 4
#define CGC_PART(cells, index, member) ((cells)->member[(index)])
#else
#define CGC_PART(cells, index, member) ((cells)[(index)].member)
#endif

CGC_INLINE cgc_wide_t *cgc_wide_open(const cgc_wide_cells_t *cells, size_t index, cgc_wide_t *spare)
{
    spare->mantissa = CGC_PART(cells, index, mantissa);
    spare->exponent = CGC_PART(cells, index, exponent);
    return spare;
}

CGC_INLINE void cgc_wide_close(cgc_wide_cells_t *cells, size_t index, const cgc_wide_t *a)
{
    CGC_PART(cells, index, mantissa) = a->mantissa;
    CGC_PART(cells, index, exponent) = (cgc_exponent_t)a->exponent;
}

CGC_APART void cgc_wide_clear(volatile cgc_wide_cells_t *cells, size_t first, size_t count)
{
    for (size_t i = first; i < (first + count); i++) {
        CGC_PART(cells, i, mantissa) = CGC_ZERO;
        CGC_PART(cells, i, exponent) = 0;
    }
}

/* Bring any finite mantissa into range. */
CGC_INLINE void cgc_normalise(cgc_wide_t *out, cgc_plain_t mantissa, int32_t exponent)
{
    cgc_plain_t m = mantissa;
    int32_t e = exponent;
    while (m > CGC_ONE) {
        m *= CGC_STEP_DOWN;
        e++;
    }
    while ((m <= CGC_STEP_DOWN) && (m > CGC_ZERO)) {
        m *= CGC_STEP_UP;
        e--;
    }
    out->mantissa = m;
    out->exponent = e;
}

CGC_APART void cgc_wide_set(cgc_wide_t *out, cgc_plain_t mantissa, int32_t exponent)
{
    cgc_normalise(out, mantissa, cgc_plain_is_zero(mantissa) ? 0 : exponent);
}

CGC_INLINE const cgc_wide_t *cgc_wide_load(cgc_wide_t *out, cgc_entry_t entry)
{
    cgc_normalise(out, entry, 0);
    return out;
}

CGC_INLINE void cgc_wide_product(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    cgc_wide_set(out, a->mantissa * b->mantissa, a->exponent + b->exponent);
}

/* out += mantissa * CGC_STEP_UP^exponent. Two steps down, the smaller number is below rounding. */
CGC_INLINE void cgc_add_into(cgc_wide_t *out, cgc_plain_t mantissa, int32_t exponent)
{
    cgc_plain_t term = mantissa;
    cgc_plain_t total = out->mantissa;
    int32_t e = out->exponent;
    if ((exponent != e) && !cgc_plain_is_zero(term)) {
        if ((exponent > e) || cgc_plain_is_zero(total)) {
            total *= (exponent == (e + 1)) ? CGC_STEP_DOWN : CGC_ZERO;
            e = exponent;
        } else {
            term *= (exponent == (e - 1)) ? CGC_STEP_DOWN : CGC_ZERO;
        }
    }
    total += term;
    if (total > CGC_ONE) {
        total *= CGC_STEP_DOWN;
        e++;
    }
    out->mantissa = total;
    out->exponent = e;
}

CGC_INLINE void cgc_wide_accumulate(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    cgc_plain_t mantissa = a->mantissa * b->mantissa;
    int32_t exponent = a->exponent + b->exponent;
    if (mantissa <= CGC_STEP_DOWN) {
        mantissa *= CGC_STEP_UP;
        exponent--;
    }
    cgc_add_into(out, mantissa, exponent);
}

CGC_APART void cgc_wide_sum(cgc_wide_t *out, const cgc_wide_t *a, const cgc_wide_t *b)
{
    const cgc_plain_t mantissa = b->mantissa;
    const int32_t exponent = b->exponent;
    cgc_wide_copy(out, a);
    cgc_add_into(out, mantissa, exponent);
}

CGC_INLINE bool cgc_wide_below(const cgc_wide_t *a, const cgc_wide_t *b)
{
    const bool by_mantissa = (a->exponent == b->exponent) || cgc_wide_is_zero(a) || cgc_wide_is_zero(b);
    return by_mantissa ? (a->mantissa < b->mantissa) : (a->exponent < b->exponent);
}

CGC_INLINE void cgc_wide_divisor(const cgc_wide_t *a) { (void)a; }

/* Six steps down, any quotient of mantissas is below the least float. */
#define CGC_MOST_STEPS 6

CGC_APART cgc_probability_t cgc_wide_share(const cgc_wide_t *a, const cgc_wide_t *divisor)
{
    cgc_plain_t share = a->mantissa / divisor->mantissa;
    const int32_t steps = divisor->exponent - a->exponent;
    for (int32_t step = 0; (step < steps) && (step < CGC_MOST_STEPS); step++) {
        share *= CGC_STEP_DOWN;
    }
    return share;
}

CGC_INLINE void cgc_wide_export(cgc_scaled_t *out, const cgc_wide_t *a)
{
    out->mantissa = a->mantissa;
    out->exponent = a->exponent * CGC_STEP_BITS;
}

CGC_APART void cgc_wide_import(cgc_wide_t *out, cgc_mantissa_t mantissa, int32_t exponent)
{
    const uint32_t rest = (uint32_t)exponent % (uint32_t)CGC_STEP_BITS;
    cgc_wide_set(out, mantissa, (exponent - (int32_t)rest) / CGC_STEP_BITS);
    if (rest != 0U) {
        union {
            cgc_plain_t real;
            cgc_bits_t bits;
        } power;
        power.bits = (cgc_bits_t)(rest + (uint32_t)CGC_REAL_BIAS) << CGC_FRACTION_BITS;
        cgc_wide_set(out, out->mantissa * power.real, out->exponent);
    }
}

#endif
