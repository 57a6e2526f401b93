/* A filter's belief. Each cell has its own exponent, so a state that has become very unlikely can still come back,
 * and 64 bits of mantissa, so a change of one part in 10^8 a step is neither lost nor skewed.
 *
 * Stores to a belief are volatile, so that no loop of them becomes a call to memset.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_FILTER_H
#define CGC_FILTER_H

#define CGC_BAD_BELIEF 4U
#define CGC_BELIEF_FORMAT 2U

/* A cell stays at 2^CGC_LEAST_EXPONENT or above, so that no exponent can overflow. */
#define CGC_LEAST_EXPONENT INT32_C(-268435456)
#define CGC_MOST_EXPONENT 256
#define CGC_TOTAL_EXPONENT_MAX INT64_C(4611686018427387904)

#define CGC_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* One word into a checksum. Each part of this can be undone, so a change to any one word changes the sum. */
CGC_INLINE uint32_t cgc_mix(uint32_t sum, uint32_t word)
{
    const uint32_t product = (sum ^ word) * 0x9E3779B1U;
    return (product << 16U) | (product >> 16U);
}

CGC_APART uint32_t cgc_mix_long(uint32_t sum, uint64_t words)
{
    return cgc_mix(cgc_mix(sum, (uint32_t)words), (uint32_t)(words >> 32U));
}

/* The checksum of every other member, as the 32-bit words that a little-endian chip holds. */
CGC_APART uint32_t cgc_belief_checksum(const cgc_belief_t *belief)
{
    uint32_t sum = cgc_mix(cgc_mix(0U, belief->model), belief->format | ((uint32_t)belief->started << 16U));
    sum = cgc_mix_long(cgc_mix_long(sum, (uint64_t)belief->total_exponent), belief->total_mantissa);
    sum = cgc_mix(sum, belief->variables);
    for (size_t v = 0U; v < CGC_LENGTH(belief->part); v += 2U) {
        sum = cgc_mix(sum, belief->part[v] | ((uint32_t)belief->part[v + 1U] << 16U));
    }
    for (size_t cell = 0U; cell < CGC_BELIEF_CELLS; cell++) {
        sum = cgc_mix_long(sum, belief->mantissa[cell]);
    }
    for (size_t cell = 0U; cell < CGC_LENGTH(belief->exponent); cell++) {
        sum = cgc_mix(sum, (uint32_t)belief->exponent[cell]);
    }
    return sum;
}

CGC_INLINE uint64_t cgc_mantissa(const cgc_wide_t *a) { return ((uint64_t)a->high << 32U) | a->low; }

CGC_APART void cgc_store_cell(volatile cgc_belief_t *belief, size_t cell, const cgc_wide_t *value)
{
    const int32_t exponent = cgc_wide_is_zero(value) ? 0 : cgc_exponent(value);
    belief->mantissa[cell] = cgc_mantissa(value);
    belief->exponent[cell] = (exponent < CGC_LEAST_EXPONENT) ? CGC_LEAST_EXPONENT : exponent;
}

/* Once the cells are stored, write the rest. All readings so far had the probability total * 2^shift. */
CGC_APART void cgc_finish_belief(cgc_belief_t *belief, uint16_t started, const cgc_wide_t *total, int64_t shift)
{
    volatile cgc_belief_t *const stored = belief;
    stored->model = CGC_BELIEF_MODEL;
    stored->format = CGC_BELIEF_FORMAT;
    stored->started = started;
    stored->total_exponent = shift + cgc_exponent(total);
    stored->total_mantissa = cgc_mantissa(total);
    stored->variables = CGC_BELIEF_VARIABLES;
    for (size_t v = 0U; v < CGC_LENGTH(belief->part); v++) {
        stored->part[v] = 0U;
    }
    if (CGC_LENGTH(belief->exponent) > CGC_BELIEF_CELLS) {
        stored->exponent[CGC_LENGTH(belief->exponent) - 1U] = 0;
    }
    stored->checksum = cgc_belief_checksum(belief);
}

CGC_INLINE void cgc_start_belief(cgc_belief_t *belief)
{
    cgc_wide_t one;
    (void)cgc_wide_load(&one, CGC_ENTRY_ONE);
    for (size_t cell = 0U; cell < CGC_BELIEF_CELLS; cell++) {
        cgc_store_cell(belief, cell, &one);
    }
    cgc_finish_belief(belief, 0U, &one, 0);
}

/* Format 1 has the same first 16 bytes. Then come the total's mantissa and the cells' mantissas, which are the
 * caller's kind of number, and last the cells' exponents. It is never longer than format 2. */
#define CGC_FORMAT_1_MANTISSA(number) (16U + ((number) * sizeof(cgc_mantissa_t)))
#define CGC_FORMAT_1_EXPONENT(cell) (CGC_FORMAT_1_MANTISSA(CGC_BELIEF_CELLS + 1U) + ((cell) * sizeof(int32_t)))

CGC_APART void cgc_copy_bytes(volatile void *to, const cgc_belief_t *belief, size_t start, size_t size)
{
    for (size_t i = 0U; i < size; i++) {
        ((volatile uint8_t *)to)[i] = ((const uint8_t *)belief)[start + i];
    }
}

/* Read one number of a belief in either format: zero is the total's mantissa, and the cells follow. False if it is
 * out of range. */
CGC_APART bool cgc_load_number(const cgc_belief_t *belief, size_t number, cgc_wide_t *value)
{
    int32_t exponent = 0;
    bool valid;
    if (belief->format == CGC_BELIEF_FORMAT) {
        const uint64_t mantissa = (number == 0U) ? belief->total_mantissa : belief->mantissa[number - 1U];
        exponent = (number == 0U) ? 0 : belief->exponent[number - 1U];
        cgc_set(value, (uint32_t)(mantissa >> 32U), (uint32_t)mantissa, (mantissa == 0U) ? 0U : ((uint32_t)exponent + CGC_BIAS));
        valid = (mantissa == 0U) || (value->high >= CGC_TOP_BIT);
    } else {
        cgc_mantissa_t mantissa = (cgc_mantissa_t)0;
        cgc_copy_bytes(&mantissa, belief, CGC_FORMAT_1_MANTISSA(number), sizeof mantissa);
        if (number != 0U) {
            cgc_copy_bytes(&exponent, belief, CGC_FORMAT_1_EXPONENT(number - 1U), sizeof exponent);
        }
        cgc_wide_import(value, mantissa, 0);
        value->exponent += (value->high == 0U) ? 0U : (uint32_t)exponent;
        valid = cgc_is_mantissa(mantissa);
    }
    return valid && (exponent >= CGC_LEAST_EXPONENT) && (exponent <= CGC_MOST_EXPONENT);
}

/* Copy a belief into cells, and its total's mantissa into `total`. It may hold any bytes: false if they are not a
 * belief of this model. */
CGC_APART bool cgc_load_belief(const cgc_belief_t *belief, cgc_wide_t cells[], cgc_wide_t *total)
{
    const bool intact = (belief->format == 1U) ||
                        ((belief->format == CGC_BELIEF_FORMAT) && (belief->checksum == cgc_belief_checksum(belief)));
    bool valid = intact && (belief->model == CGC_BELIEF_MODEL) && (belief->started <= 1U) &&
                 (belief->total_exponent > -CGC_TOTAL_EXPONENT_MAX) &&
                 (belief->total_exponent < CGC_TOTAL_EXPONENT_MAX) && cgc_load_number(belief, 0U, total);
    bool some = false;
    for (size_t cell = 0U; valid && (cell < CGC_BELIEF_CELLS); cell++) {
        valid = cgc_load_number(belief, cell + 1U, &cells[cell]);
        some = some || (cells[cell].high != 0U);
    }
    return valid && some;
}

/* Replace the belief by the normalised `joint`. The total has been multiplied by the probability of this step. */
CGC_APART void cgc_update_belief(cgc_belief_t *belief, cgc_wide_t joint[], const cgc_wide_t *total)
{
    cgc_wide_t scale;
    cgc_wide_copy(&scale, &joint[0]);
    for (size_t cell = 1U; cell < CGC_BELIEF_CELLS; cell++) {
        cgc_wide_sum(&scale, &scale, &joint[cell]);
    }
    cgc_wide_divisor(&scale);
    for (size_t cell = 0U; cell < CGC_BELIEF_CELLS; cell++) {
        cgc_wide_product(&joint[cell], &joint[cell], &scale);
        cgc_store_cell(belief, cell, &joint[cell]);
    }
    CGC_COUNT((2U * CGC_BELIEF_CELLS) + 1U);
    cgc_finish_belief(belief, 1U, total, belief->total_exponent);
}

#endif
