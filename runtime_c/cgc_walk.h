/* The walker: it runs node structs, with no recursion.
 *
 * It is included once for each arithmetic that a model uses. CGC_IN(name) gives that arithmetic's names, and
 * CGC_VALUE and CGC_CELLS its types in a register and in the workspace. CGC_HARDWARE says whether its operations are
 * single instructions. CGC_NEST is the most loops around a statement, and CGC_SPANS the most loops in one.
 *
 * SPDX-License-Identifier: MIT-0
 */

#ifndef CGC_WALK_ONCE
#define CGC_WALK_ONCE

/* A test can define this to count the multiply-adds. */
#ifndef CGC_COUNT
#define CGC_COUNT(iterations)
#endif

/* Find a statement's first indices, and the loops that the evidence leaves. There are always at least two.
 * Loops that continue each other in every operand become one. */
static inline size_t cgc_narrow(const CGC_ROM cgc_node_t *node, const cgc_state_t registers[], size_t at[3],
                                cgc_span_t spans[])
{
    const CGC_ROM cgc_axis_t *axis = node->axes;
    size_t count = 0U;
    at[0] = node->base[0];
    at[1] = node->base[1];
    at[2] = node->base[2];
    for (size_t i = 0U; i < ((size_t)node->fixed + node->loops); i++) {
        const size_t value = registers[axis->slot];
        const size_t out = axis->stride[0];
        const size_t a = axis->stride[1];
        const size_t b = axis->stride[2];
        cgc_span_t *const last = &spans[(count == 0U) ? 0U : (count - 1U)];
        if ((i < node->fixed) || (value != 0U)) {
            const size_t state = (i < node->fixed) ? value : (value - 1U);
            at[0] += state * out;
            at[1] += state * a;
            at[2] += state * b;
        } else if ((count > 0U) && (out == (last->count * last->stride[0])) && (a == (last->count * last->stride[1])) &&
                   (b == (last->count * last->stride[2]))) {
            last->count *= axis->count;
        } else {
            spans[count].count = axis->count;
            spans[count].done = 0U;
            spans[count].stride[0] = out;
            spans[count].stride[1] = a;
            spans[count].stride[2] = b;
            count++;
        }
        axis++;
    }
    while (count < 2U) {
        spans[count].count = 1U;
        spans[count].stride[0] = 0U;
        spans[count].stride[1] = 0U;
        spans[count].stride[2] = 0U;
        count++;
    }
    return count;
}

/* Step the loops outside the innermost two, like an odometer. False once they have all run out. */
static inline bool cgc_advance(cgc_span_t spans[], size_t count, size_t at[3])
{
    bool more = false;
    for (size_t i = 2U; (i < count) && !more; i++) {
        cgc_span_t *const span = &spans[i];
        size_t steps = 1U;
        span->done++;
        more = span->done < span->count;
        if (!more) {
            steps -= span->count; /* wraps, and so steps back to the start */
            span->done = 0U;
        }
        at[0] += steps * span->stride[0];
        at[1] += steps * span->stride[1];
        at[2] += steps * span->stride[2];
    }
    return more;
}

#endif

CGC_INLINE CGC_VALUE CGC_IN(input)(const CGC_ROM cgc_table_t *table, const CGC_CELLS *cells, size_t index)
{
    CGC_VALUE value;
    if (table == NULL) {
        value = CGC_IN(get)(cells, index);
    } else {
        value = CGC_IN(of)(cgc_entry_at(table, index));
    }
    return value;
}

#if CGC_HARDWARE && CGC_FAST_WALK
#include "cgc_strided.h"
#endif

/* The innermost two loops of a statement. Where a product is dearer than a test, a zero skips it. */
static inline void CGC_IN(kernel)(const CGC_ROM cgc_node_t *node, CGC_CELLS *cells, const size_t at[3],
                                  const cgc_span_t spans[])
{
    const CGC_ROM cgc_table_t *const first = node->table[0];
    const CGC_ROM cgc_table_t *const second = node->table[1];
    const bool maximise = (CGC_MAXIMA != 0) && (node->kind == CGC_MAX);
    size_t rows = spans[1].count;
    CGC_COUNT(spans[0].count * rows);
#if CGC_HARDWARE && CGC_FAST_WALK
    if (!maximise && cgc_strided(first, second, cells, at, spans)) {
        rows = 0U;
    }
#endif
    for (size_t row = 0U; row < rows; row++) {
        size_t out = at[0] + (row * spans[1].stride[0]);
        size_t a = at[1] + (row * spans[1].stride[1]);
        size_t b = at[2] + (row * spans[1].stride[2]);
        for (size_t i = 0U; i < spans[0].count; i++) {
            const CGC_VALUE y = CGC_IN(input)(second, cells, b);
            if ((CGC_HARDWARE != 0) || !CGC_IN(is_zero)(y)) {
                const CGC_VALUE x = CGC_IN(input)(first, cells, a);
                const CGC_VALUE before = CGC_IN(get)(cells, out);
                if (maximise) {
                    CGC_IN(put)(cells, out, CGC_IN(max)(before, CGC_IN(mul)(x, y)));
                } else {
                    CGC_IN(put)(cells, out, CGC_IN(fma)(x, y, before));
                }
            }
            out += spans[0].stride[0];
            a += spans[0].stride[1];
            b += spans[0].stride[2];
        }
    }
}

/* Run the siblings from `first` up to `end`, which stand inside `depth` loops. */
CGC_APART void CGC_IN(walk)(const CGC_ROM cgc_node_t *first, const CGC_ROM cgc_node_t *end, size_t depth,
                            CGC_CELLS *cells, cgc_state_t registers[])
{
    const CGC_ROM cgc_node_t *frames[CGC_NEST + 1U];
    cgc_span_t spans[CGC_SPANS];
    cgc_state_t *const counters = &registers[CGC_FIRST_COUNTER + depth];
    const CGC_ROM cgc_node_t *node = first;
    size_t open = 0U;
    frames[0] = first; /* never read, but compilers cannot tell */
    while ((open > 0U) || (node != end)) {
        if (node == NULL) { /* the end of a loop's body */
            const CGC_ROM cgc_node_t *const loop = frames[open - 1U];
            counters[open - 1U]++;
            if ((registers[loop->axes->slot] == 0U) && (counters[open - 1U] < loop->axes->count)) {
                node = loop->child;
            } else {
                node = loop->next;
                open--;
            }
        } else if ((CGC_NEST != 0U) && (node->kind == CGC_LOOP)) {
            counters[open] = (cgc_state_t)cgc_first(registers[node->axes->slot]);
            frames[open] = node;
            open++;
            node = node->child;
        } else {
            CGC_IN(clear)(cells, node->base[0], node->clear);
            if (node->kind <= CGC_MAX) {
                size_t at[3];
                const size_t count = cgc_narrow(node, registers, at, spans);
                do {
                    CGC_IN(kernel)(node, cells, at, spans);
                } while (cgc_advance(spans, count, at));
            }
            if ((CGC_MAXIMA != 0) && (node->kind == CGC_PICK) && (registers[node->axes->slot] == 0U)) {
                registers[node->axes->slot] = CGC_IN(best)(cells, node->base[0], node->axes->count);
            }
            node = node->next;
        }
    }
}
