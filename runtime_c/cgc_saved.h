/* Starting a belief, saving it as bytes, and opening bytes that any build of the same variables saved. docs/filters.md
 * lays out the formats. It reads the model's cgc_carried. None of this runs often, so it is small and not fast.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_SAVED_H
#define CGC_SAVED_H

/* Why saved bytes do not open. */
#define CGC_SAVED_DAMAGED 1U
#define CGC_SAVED_FOREIGN 2U /* they are of other variables */
#define CGC_SAVED_LACKING 3U /* the build that saved them had no use for a variable that this one needs */

/* Where things are, in bytes. */
#define CGC_AT_FORMAT 4U
#define CGC_AT_STARTED 6U
#define CGC_AT_EXPONENT 8U
#define CGC_AT_MANTISSA 16U
#define CGC_AT_CHECKSUM 24U
#define CGC_AT_LAYOUT 28U
#define CGC_CELL_BYTES 12U

#define CGC_BEGINS_PART 0x8000U /* marks a variable in a layout */
#define CGC_UNUSED 0xFFFFU      /* is the part of a variable that this build does without */

#define CGC_MOST_SAVED_OCTAVES INT32_C(268436000) /* that a cell is below one: 2^28, and the bits of a mantissa */

/* Saved bytes that are being read. */
typedef struct {
    const uint8_t *bytes;
    size_t variables;
    size_t cells;
    size_t first_cell; /* in bytes */
    size_t size;       /* that they fill */
    bool is_format_1;  /* which has one part, with all the carried variables in file order */
} cgc_saved_t;

CGC_APART uint32_t cgc_word_at(const uint8_t bytes[], size_t place, size_t size)
{
    uint32_t word = 0U;
    CGC_ROLLED
    for (size_t i = place + size; i != place; i--) {
        word = (word << 8U) | bytes[i - 1U];
    }
    return word;
}

CGC_APART uint64_t cgc_words_at(const uint8_t bytes[], size_t place)
{
    return cgc_joined(cgc_word_at(bytes, place + 4U, 4U), cgc_word_at(bytes, place, 4U));
}

CGC_APART volatile uint8_t *cgc_put(volatile uint8_t bytes[], uint32_t word, size_t size)
{
    uint32_t rest = word;
    CGC_ROLLED
    for (size_t i = 0U; i != size; i++) {
        bytes[i] = (uint8_t)rest;
        rest >>= 8U;
    }
    return &bytes[size];
}

CGC_INLINE volatile uint8_t *cgc_put_words(volatile uint8_t bytes[], uint64_t words)
{
    return cgc_put(cgc_put(bytes, (uint32_t)words, 4U), (uint32_t)(words >> 32U), 4U);
}

CGC_INLINE void cgc_save_belief(const cgc_belief_t *belief, uint8_t bytes[])
{
    volatile uint8_t *next = cgc_put(cgc_put(cgc_put(bytes, belief->model, 4U), belief->format, 2U), belief->started, 2U);
    next = cgc_put_words(cgc_put_words(next, (uint64_t)belief->total_exponent), belief->total_mantissa);
    next = cgc_put(next, belief->checksum, 4U);
    CGC_ROLLED
    for (size_t i = 0U; i < CGC_LENGTH(belief->layout); i++) {
        next = cgc_put(next, belief->layout[i], 2U);
    }
    CGC_ROLLED
    for (size_t i = 0U; i < CGC_LENGTH(belief->cell); i++) {
        const cgc_wide_t *const cell = &belief->cell[i];
        next = cgc_put(cgc_put(cgc_put(next, cell->high, 4U), cell->low, 4U), cell->exponent, 4U);
    }
}

/* In format 1 the total's mantissa and then the cells' are the caller's kind of number. The cells' exponents follow. */
CGC_APART bool cgc_format_1_number(const uint8_t bytes[], size_t number, int32_t exponent, cgc_wide_t *value)
{
    const size_t place = CGC_AT_MANTISSA + (number * sizeof(cgc_mantissa_t));
    union {
        cgc_mantissa_t mantissa;
#if CGC_REAL_BITS == 64
        uint64_t bits;
    } both;
    both.bits = cgc_words_at(bytes, place);
#else
        uint32_t bits;
    } both;
    both.bits = cgc_word_at(bytes, place, 4U);
#endif
    const bool valid = cgc_is_mantissa(both.mantissa) && (exponent > -CGC_MOST_SAVED_OCTAVES) && (exponent <= 256);
    cgc_wide_import(value, both.mantissa, valid ? exponent : 0);
    return valid;
}

/* Read a cell. False if it is out of range. */
CGC_APART bool cgc_saved_cell(const cgc_saved_t *saved, size_t cell, cgc_wide_t *value)
{
    bool valid;
    if (saved->is_format_1) {
        const uint32_t exponent = cgc_word_at(saved->bytes, saved->first_cell + (cell * 4U), 4U);
        valid = cgc_format_1_number(saved->bytes, cell + 1U, (int32_t)exponent, value);
    } else {
        const size_t place = saved->first_cell + (cell * CGC_CELL_BYTES);
        value->high = cgc_word_at(saved->bytes, place, 4U);
        value->low = cgc_word_at(saved->bytes, place + 4U, 4U);
        value->exponent = cgc_word_at(saved->bytes, place + 8U, 4U);
        valid = (value->high >= CGC_TOP_BIT) && ((CGC_LARGEST_CELL - value->exponent) < (uint32_t)CGC_MOST_SAVED_OCTAVES);
        valid = valid || ((value->high | value->low | value->exponent) == 0U);
    }
    return valid;
}

/* A variable of the saved layout: its place in cgc_carried, and whether it begins a part. */
CGC_APART size_t cgc_saved_entry(const cgc_saved_t *saved, size_t i)
{
    size_t entry = CGC_BEGINS_PART; /* after the last variable, too */
    if (i != saved->variables) {
        entry = saved->is_format_1 ? (cgc_carried[i].filed | ((i == 0U) ? CGC_BEGINS_PART : 0U))
                                   : (size_t)cgc_word_at(saved->bytes, CGC_AT_LAYOUT + 4U + (2U * i), 2U);
    }
    return entry;
}

CGC_INLINE const CGC_ROM cgc_carried_t *cgc_saved_variable(const cgc_saved_t *saved, size_t i)
{
    return &cgc_carried[cgc_saved_entry(saved, i) % CGC_BEGINS_PART];
}

/* A routine of its own, as avr-gcc 5 fails to compare this with a constant while it is in program memory. */
CGC_APART size_t cgc_part_of(const CGC_ROM cgc_carried_t *variable) { return variable->part; }

/* Check the layout and the cells of bytes whose head is in order, and finish `saved`. Zero, or else what is wrong. */
CGC_APART uint8_t cgc_check_cells(cgc_saved_t *saved, size_t size)
{
    const size_t cell_bytes = saved->is_format_1 ? (sizeof(cgc_mantissa_t) + 4U) : CGC_CELL_BYTES;
    const size_t room = (size - saved->first_cell) / cell_bytes;
    size_t used = 0U;
    size_t cells = 1U;
    bool valid = cgc_saved_entry(saved, 0U) >= CGC_BEGINS_PART;
    saved->cells = 0U;
    CGC_ROLLED
    for (size_t i = 0U; valid && (i != saved->variables); i++) {
        valid = (cgc_saved_entry(saved, i) % CGC_BEGINS_PART) < CGC_LENGTH(cgc_carried);
        if (valid) {
            const CGC_ROM cgc_carried_t *const variable = cgc_saved_variable(saved, i);
            valid = cells <= ((room - saved->cells) / variable->states);
            cells *= variable->states;
            used += (cgc_part_of(variable) == CGC_UNUSED) ? 0U : 1U;
        }
        if (cgc_saved_entry(saved, i + 1U) >= CGC_BEGINS_PART) {
            saved->cells += cells;
            cells = 1U;
        }
    }
    saved->size = saved->first_cell + (saved->cells * cell_bytes);
    saved->first_cell += saved->is_format_1 ? (saved->cells * sizeof(cgc_mantissa_t)) : 0U;
    bool some = false;
    CGC_ROLLED
    for (size_t cell = 0U; valid && (cell != saved->cells); cell++) {
        cgc_wide_t value;
        valid = cgc_saved_cell(saved, cell, &value);
        some = some || !cgc_wide_is_zero(&value);
    }
    return (valid && some) ? ((used == cgc_layout[0]) ? 0U : CGC_SAVED_LACKING) : CGC_SAVED_DAMAGED;
}

/* That of format 2, once its size is known. */
CGC_APART uint32_t cgc_saved_checksum(const cgc_saved_t *saved)
{
    uint32_t sum = 0U;
    size_t place = CGC_AT_LAYOUT;
    CGC_ROLLED
    while (place != CGC_AT_CHECKSUM) {
        sum = cgc_mix(sum, cgc_word_at(saved->bytes, place, 4U));
        place = ((place + 4U) == saved->size) ? 0U : (place + 4U);
    }
    return sum;
}

/* Check `size` bytes, whatever they are, and fill in `saved` and the total's mantissa. Zero, or else what is wrong. */
CGC_APART uint8_t cgc_check_saved(cgc_saved_t *saved, const uint8_t bytes[], size_t size, cgc_wide_t *total)
{
    uint8_t problem = CGC_SAVED_DAMAGED;
    const uint32_t format = (size < CGC_AT_LAYOUT) ? 0U : cgc_word_at(bytes, CGC_AT_FORMAT, 2U);
    bool valid = false;
    saved->bytes = bytes;
    saved->is_format_1 = format == 1U;
    if (saved->is_format_1) {
        saved->variables = CGC_LENGTH(cgc_carried);
        saved->first_cell = CGC_AT_MANTISSA + sizeof(cgc_mantissa_t);
        valid = cgc_format_1_number(bytes, 0U, 0, total);
    } else if ((format == CGC_BELIEF_FORMAT) && (size >= (CGC_AT_LAYOUT + 4U))) {
        const uint32_t length = cgc_word_at(bytes, CGC_AT_LAYOUT + 2U, 2U);
        saved->variables = (size_t)cgc_word_at(bytes, CGC_AT_LAYOUT, 2U);
        saved->first_cell = CGC_AT_LAYOUT + (2U * (size_t)length);
        cgc_set(total, cgc_word_at(bytes, CGC_AT_MANTISSA + 4U, 4U), cgc_word_at(bytes, CGC_AT_MANTISSA, 4U), CGC_BIAS);
        valid = ((length % 2U) == 0U) && (length >= ((uint32_t)saved->variables + 2U)) &&
                (length <= ((size - CGC_AT_LAYOUT) / 2U));
    } else {
        /* No release has written this. */
    }
    if (valid && (cgc_word_at(bytes, 0U, 4U) != (saved->is_format_1 ? CGC_FORMAT_1_MODEL : CGC_BELIEF_MODEL))) {
        problem = CGC_SAVED_FOREIGN;
    } else if (valid && (total->high >= CGC_TOP_BIT) && (cgc_word_at(bytes, CGC_AT_STARTED, 2U) <= 1U) &&
               (((cgc_word_at(bytes, CGC_AT_EXPONENT + 4U, 4U) + 0x40000000U) & CGC_TOP_BIT) == 0U)) {
        problem = cgc_check_cells(saved, size);
        if ((problem != CGC_SAVED_DAMAGED) && !saved->is_format_1 &&
            (cgc_saved_checksum(saved) != cgc_word_at(bytes, CGC_AT_CHECKSUM, 4U))) {
            problem = CGC_SAVED_DAMAGED;
        }
    } else {
        /* It is damaged. */
    }
    return problem;
}

/* For a struct that holds format 1, and whose one part is laid out as that is. */
CGC_APART bool cgc_open_format_1(const cgc_belief_t *belief, cgc_wide_t cells[], cgc_wide_t *total)
{
    cgc_saved_t saved;
    const bool valid = cgc_check_saved(&saved, (const uint8_t *)belief, sizeof *belief, total) == 0U;
    CGC_ROLLED
    for (size_t cell = 0U; valid && (cell != saved.cells); cell++) {
        (void)cgc_saved_cell(&saved, cell, &cells[cell]);
    }
    return valid;
}

/* A belief is built up from ones, by multiplying its cells by their factors. */
CGC_APART void cgc_begin_belief(volatile cgc_belief_t *belief, uint16_t started)
{
    CGC_ROLLED
    for (size_t i = 0U; i < CGC_LENGTH(belief->cell); i++) {
        belief->cell[i].high = CGC_TOP_BIT;
        belief->cell[i].low = 0U;
        belief->cell[i].exponent = CGC_EXPONENT_OF_ONE;
    }
    belief->started = started;
    belief->total_exponent = 0;
    cgc_label_belief(belief);
}

/* A product would lose the factor's last bit, even with a one. */
CGC_APART void cgc_apply_factor(cgc_wide_t *cell, const cgc_wide_t *factor)
{
    if ((cell->high == CGC_TOP_BIT) && (cell->low == 0U) && (cell->exponent == CGC_EXPONENT_OF_ONE)) {
        cgc_wide_copy(cell, factor);
    } else {
        cgc_multiply(cell, factor);
    }
    if (!cgc_wide_is_zero(cell) && (cell->exponent < (CGC_BIAS / 2U))) {
        cell->exponent = CGC_BIAS / 2U;
    }
}

CGC_APART void cgc_finish_belief(cgc_belief_t *belief, const cgc_wide_t *total)
{
    cgc_keep_belief(cgc_parts, CGC_LENGTH(cgc_parts), belief, NULL, total);
}

CGC_INLINE void cgc_start_belief(cgc_belief_t *belief)
{
    cgc_wide_t one;
    cgc_set_one(&one);
    cgc_begin_belief(belief, 0U);
    cgc_finish_belief(belief, &one);
}

/* The saved part that holds the variables from `first` up to `end`, and whose cells begin at `cell`. */
typedef struct {
    size_t first;
    size_t end;
    size_t cell;
} cgc_saved_part_t;

/* The sum of those cells of a saved part that agree with one cell of one of our own parts. */
CGC_APART void cgc_saved_marginal(const cgc_saved_t *saved, const cgc_saved_part_t *from, size_t part, size_t cell,
                                  cgc_wide_t *marginal)
{
    size_t others = 0U; /* a joint state of the saved part's variables that our part lacks */
    size_t rest;
    cgc_set(marginal, 0U, 0U, 0U);
    CGC_ROLLED
    do {
        size_t place = from->cell;
        size_t stride = 1U;
        rest = others;
        CGC_ROLLED
        for (size_t i = from->end; i != from->first; i--) {
            const CGC_ROM cgc_carried_t *const variable = cgc_saved_variable(saved, i - 1U);
            const bool is_ours = variable->part == part;
            place += stride * ((is_ours ? (cell / variable->stride) : rest) % variable->states);
            rest = is_ours ? rest : (rest / variable->states);
            stride *= variable->states;
        }
        if (rest == 0U) {
            cgc_wide_t value;
            (void)cgc_saved_cell(saved, place, &value);
            cgc_add(marginal, &value);
        }
        others++;
    } while (rest == 0U);
}

/* Multiply each of our parts by each saved part's marginal on the variables that the two share. */
CGC_APART void cgc_take_parts(cgc_belief_t *belief, const cgc_saved_t *saved)
{
    cgc_saved_part_t from = {0U, 0U, 0U};
    CGC_ROLLED
    while (from.first != saved->variables) {
        size_t cells = 1U;
        CGC_ROLLED
        do {
            cells *= cgc_saved_variable(saved, from.end)->states;
            from.end++;
        } while (cgc_saved_entry(saved, from.end) < CGC_BEGINS_PART);
        CGC_ROLLED
        for (size_t i = from.first; i != from.end; i++) {
            const size_t part = cgc_part_of(cgc_saved_variable(saved, i));
            size_t earliest = from.first;
            CGC_ROLLED
            while (cgc_saved_variable(saved, earliest)->part != part) {
                earliest++;
            }
            CGC_ROLLED
            for (size_t cell = 0U; (part != CGC_UNUSED) && (earliest == i) && (cell != cgc_parts[part].cells); cell++) {
                cgc_wide_t marginal;
                cgc_saved_marginal(saved, &from, part, cell, &marginal);
                cgc_apply_factor(&belief->cell[cgc_parts[part].first + cell], &marginal);
            }
        }
        from.first = from.end;
        from.cell += cells;
    }
}

/* Zero, or else what is wrong. Then the belief is untouched. */
CGC_INLINE uint8_t cgc_load_belief(cgc_belief_t *belief, const uint8_t bytes[], size_t size, cgc_saved_t *saved)
{
    cgc_wide_t total;
    const uint8_t problem = cgc_check_saved(saved, bytes, size, &total);
    if (problem == 0U) {
        cgc_begin_belief(belief, (uint16_t)cgc_word_at(bytes, CGC_AT_STARTED, 2U));
        if (belief->started != 0U) {
            cgc_take_parts(belief, saved);
        }
        belief->total_exponent = (int64_t)cgc_words_at(bytes, CGC_AT_EXPONENT);
        cgc_finish_belief(belief, &total);
    }
    return problem;
}

/* The sum of what `marginals` give to the states of a carried variable from `first` up to `end`. False if one of those
 * is no probability. `found` counts them. */
CGC_APART bool cgc_given_share(const cgc_marginal_t marginals[], size_t count, uint32_t first, uint32_t end,
                               cgc_wide_t *share, size_t *found)
{
    bool valid = true;
    cgc_set(share, 0U, 0U, 0U);
    CGC_ROLLED
    for (size_t i = 0U; i != count; i++) {
        if ((marginals[i].state >= first) && (marginals[i].state < end)) {
            cgc_wide_t value;
            valid = valid && cgc_is_probability(marginals[i].probability);
            cgc_wide_import(&value, (cgc_mantissa_t)marginals[i].probability, -CGC_PROBABILITY_FRACTION_BITS);
            cgc_add(share, &value);
            (*found)++;
        }
    }
    return valid;
}

/* Each variable's marginal must sum to one, to within 1/64. If not, the belief is untouched. */
CGC_INLINE bool cgc_start_from(cgc_belief_t *belief, const cgc_marginal_t marginals[], size_t count)
{
    cgc_wide_t share;
    size_t found = 0U;
    bool valid = true;
    CGC_ROLLED
    for (size_t v = 0U; valid && (v != CGC_LENGTH(cgc_carried)); v++) {
        const uint32_t first = (uint32_t)cgc_carried[v].variable << 16U;
        if (cgc_part_of(&cgc_carried[v]) != CGC_UNUSED) {
            valid = cgc_given_share(marginals, count, first, first + cgc_carried[v].states, &share, &found);
            valid = valid && (((share.exponent == CGC_EXPONENT_OF_ONE) && (share.high <= 0x82000000U)) ||
                              (((share.exponent + 1U) == CGC_EXPONENT_OF_ONE) && (share.high >= 0xFC000000U)));
        }
    }
    valid = valid && (found == count);
    if (valid) {
        cgc_begin_belief(belief, 1U);
        CGC_ROLLED
        for (size_t v = 0U; v != CGC_LENGTH(cgc_carried); v++) {
            const CGC_ROM cgc_carried_t *const variable = &cgc_carried[v];
            const size_t part = cgc_part_of(variable);
            CGC_ROLLED
            for (size_t cell = 0U; (part != CGC_UNUSED) && (cell != cgc_parts[part].cells); cell++) {
                const size_t digit = (cell / variable->stride) % variable->states;
                const uint32_t state = ((uint32_t)variable->variable << 16U) + (uint32_t)digit;
                (void)cgc_given_share(marginals, count, state, state + 1U, &share, &found);
                cgc_apply_factor(&belief->cell[cgc_parts[part].first + cell], &share);
            }
        }
        cgc_set_one(&share);
        cgc_finish_belief(belief, &share);
    }
    return valid;
}

#endif
