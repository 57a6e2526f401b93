/* A filter's belief, from step to step. It reads the model's cgc_parts and cgc_layout.
 *
 * The belief is a product of parts, each known only up to a factor. Each cell has its own exponent, so a state that has
 * become very unlikely can still come back, and 64 bits of mantissa, so a change of one part in 10^8 a step is neither
 * lost nor skewed.
 *
 * Stores to a belief are volatile, so that no loop of them becomes a call to memset or memcpy.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_FILTER_H
#define CGC_FILTER_H

#define CGC_BAD_BELIEF 4U
#define CGC_BELIEF_FORMAT 2U

/* The largest cell of a part is from one up to two. No other falls further below it than CGC_BELIEF_REACH octaves,
 * so that the exponents of all the parts can be added. */
#define CGC_LARGEST_CELL CGC_EXPONENT_OF_ONE
#define CGC_LEAST_CELL (CGC_LARGEST_CELL - CGC_BELIEF_REACH)

#define CGC_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* One word into a checksum. Each part of this can be undone, so a change to any one word changes the sum. */
CGC_INLINE uint32_t cgc_mix(uint32_t sum, uint32_t word)
{
    const uint32_t product = (sum ^ word) * 0x9E3779B1U;
    return (product << 16U) | (product >> 16U);
}

CGC_INLINE uint32_t cgc_mix_cell(uint32_t sum, const cgc_wide_t *cell)
{
    return cgc_mix(cgc_mix(cgc_mix(sum, cell->high), cell->low), cell->exponent);
}

/* The checksum, from that of the layout and the cells. */
CGC_APART uint32_t cgc_checksum_of(const cgc_belief_t *belief, uint32_t so_far)
{
    const uint64_t exponent = (uint64_t)belief->total_exponent;
    uint32_t sum = cgc_mix(cgc_mix(so_far, belief->model), belief->format | ((uint32_t)belief->started << 16U));
    sum = cgc_mix(cgc_mix(sum, (uint32_t)exponent), (uint32_t)(exponent >> 32U));
    return cgc_mix(cgc_mix(sum, (uint32_t)belief->total_mantissa), (uint32_t)(belief->total_mantissa >> 32U));
}

/* Write the members that say what a belief is of. */
CGC_APART void cgc_label_belief(volatile cgc_belief_t *belief)
{
    belief->model = CGC_BELIEF_MODEL;
    belief->format = CGC_BELIEF_FORMAT;
    CGC_ROLLED
    for (size_t i = 0U; i < CGC_LENGTH(cgc_layout); i++) {
        belief->layout[i] = cgc_layout[i];
    }
}

/* Write all the others. The parts come from a step's `cells` or, if that is NULL, are in the belief already. All the
 * readings so far had the probability `total` times two to the belief's old total_exponent. */
CGC_APART void cgc_keep_belief(const CGC_ROM cgc_part_t parts[], size_t count, cgc_belief_t *belief,
                               const cgc_wide_t cells[], const cgc_wide_t *total)
{
    volatile cgc_wide_t *kept = belief->cell;
    uint32_t sum = CGC_LAYOUT_CHECKSUM;
    CGC_ROLLED
    for (const CGC_ROM cgc_part_t *part = parts; part != &parts[count]; part++) {
        const cgc_wide_t *const first = (cells == NULL) ? &belief->cell[part->first] : &cells[part->after];
        const cgc_wide_t *const end = &first[part->cells];
        const cgc_wide_t *next = first;
        uint32_t largest = 0U;
        do {
            largest = (next->exponent > largest) ? next->exponent : largest;
            next++;
        } while (next != end);
        next = first;
        CGC_KEEP(largest);
        do {
            const uint32_t below = largest - next->exponent;
            cgc_wide_t cell;
            cgc_set(&cell, next->high, next->low, CGC_LARGEST_CELL - below);
            if (below > CGC_BELIEF_REACH) {
                cell.exponent = cgc_wide_is_zero(&cell) ? 0U : CGC_LEAST_CELL;
            }
            kept->high = cell.high;
            kept->low = cell.low;
            kept->exponent = cell.exponent;
            sum = cgc_mix_cell(sum, &cell);
            kept++;
            next++;
            CGC_KEEP(kept); /* or else the compiler works out where it will end, by a division */
        } while (next != end);
    }
    belief->total_exponent = (int64_t)((uint64_t)belief->total_exponent + (uint64_t)(int64_t)cgc_exponent(total));
    belief->total_mantissa = cgc_joined(total->high, total->low);
    belief->checksum = cgc_checksum_of(belief, sum);
}

#include "cgc_saved.h"

/* Copy a belief's parts into a step's cells, and set `mass` to the sum of their product. It may hold any bytes: false
 * if they are not a belief with this model's layout. */
CGC_APART bool cgc_open_belief(const CGC_ROM cgc_part_t parts[], size_t count, const cgc_belief_t *belief,
                               cgc_wide_t cells[], cgc_wide_t *mass)
{
    const cgc_wide_t *kept = belief->cell;
    uint32_t sum = 0U;
    CGC_ROLLED
    for (size_t i = 0U; i < CGC_LENGTH(cgc_layout); i += 2U) {
        sum = cgc_mix(sum, belief->layout[i] | ((uint32_t)belief->layout[i + 1U] << 16U));
    }
    const bool known = (sum == CGC_LAYOUT_CHECKSUM) && (belief->model == CGC_BELIEF_MODEL) &&
                       (belief->format == CGC_BELIEF_FORMAT) && (belief->started <= 1U);
    cgc_set_one(mass);
    CGC_ROLLED
    for (const CGC_ROM cgc_part_t *part = parts; part != &parts[count]; part++) {
        cgc_wide_t *next = &cells[part->before];
        const cgc_wide_t *const end = &next[part->cells];
        cgc_wide_t own;
        cgc_wide_copy(&own, kept);
        cgc_wide_copy(next, &own);
        sum = cgc_mix_cell(sum, &own);
        kept++;
        next++;
        while (next != end) {
            cgc_wide_t cell;
            cgc_wide_copy(&cell, kept);
            cgc_wide_copy(next, &cell);
            sum = cgc_mix_cell(sum, &cell);
            cgc_wide_sum(&own, &own, &cell);
            kept++;
            next++;
            CGC_KEEP(kept);
        }
        cgc_wide_product(mass, mass, &own);
        CGC_COUNT(part->cells);
    }
    return known && (belief->checksum == cgc_checksum_of(belief, sum)) && !cgc_wide_is_zero(mass);
}

/* The same for either format, with the mantissa of the total. Firmware may have copied format 1 over the struct. */
CGC_INLINE bool cgc_begin_step(const cgc_belief_t *belief, cgc_wide_t cells[], cgc_wide_t *mass, cgc_wide_t *total)
{
    bool valid;
    if ((CGC_ONE_WHOLE_PART != 0) && (belief->format == 1U)) {
        valid = cgc_open_format_1(belief, &cells[cgc_parts[0].before], total);
        cgc_set_one(mass);
    } else {
        valid = cgc_open_belief(cgc_parts, CGC_LENGTH(cgc_parts), belief, cells, mass);
        cgc_set(total, (uint32_t)(belief->total_mantissa >> 32U), (uint32_t)belief->total_mantissa, CGC_BIAS);
    }
    return valid;
}

/* After a pass whose answer is not zero: give the probability of this step's readings, and keep the next belief. */
CGC_INLINE void cgc_end_step(cgc_belief_t *belief, const cgc_wide_t cells[], cgc_wide_t *mass, cgc_wide_t *total,
                             cgc_scaled_t *pe)
{
    if (belief->started == 0U) { /* then the parts are ones, which stand for no distribution */
        cgc_set_one(mass);
    }
    cgc_invert(mass);
    cgc_multiply(mass, &cells[0]);
    cgc_multiply(total, mass);
    CGC_COUNT(2U);
    cgc_wide_export(pe, mass);
    if ((CGC_ONE_WHOLE_PART != 0) && (belief->format == 1U)) {
        cgc_label_belief(belief);
    }
    belief->started = 1U;
    cgc_keep_belief(cgc_parts, CGC_LENGTH(cgc_parts), belief, cells, total);
}

#endif
