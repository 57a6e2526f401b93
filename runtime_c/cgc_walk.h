/* The walker: it runs node structs, in order but for the jump back at the end of a loop.
 *
 * It is included once for each arithmetic that a model walks in, as cgc_cells.h is. CGC_NATIVE says whether that
 * arithmetic has the sweeps of cgc_native.h.
 *
 * SPDX-License-Identifier: MIT-0
 */

/* One row of a statement: the products of `count` pairs, reduced into the cell `out`. A table's zero is skipped. */
CGC_INLINE void CGC_IN(row)(const CGC_ROM cgc_node_t *node, CGC_CELLS *cells, size_t out, size_t first, size_t second,
                            size_t count)
{
    const size_t flags = node->flags;
    const size_t a_step = node->axes[0].stride[1];
    const size_t b_step = node->axes[0].stride[2];
    CGC_VALUE spare;
    CGC_VALUE *const result = CGC_IN(open)(cells, out, &spare);
    bool empty = (flags & CGC_ADDS) == 0U;
    size_t a = first;
    size_t b = second;
    size_t left = count;
    CGC_ROLLED
    do {
        CGC_VALUE spare_x;
        CGC_VALUE spare_y;
        const CGC_VALUE *y = NULL;
        if ((flags & CGC_SECOND_TABLE) == 0U) {
            y = CGC_IN(open)(cells, b, &spare_y);
        } else {
            const cgc_entry_t entry = cgc_entry_at(node->base[2], (flags & CGC_SECOND_PACKED) != 0U, b);
            if (entry > (cgc_entry_t)0) {
                y = CGC_IN(load)(&spare_y, entry);
            }
        }
        if (y != NULL) {
            const CGC_VALUE *x;
            if ((flags & CGC_FIRST_TABLE) == 0U) {
                x = CGC_IN(open)(cells, a, &spare_x);
            } else {
                x = CGC_IN(load)(&spare_x, cgc_entry_at(node->base[1], (flags & CGC_FIRST_PACKED) != 0U, a));
            }
            if (empty) {
                CGC_IN(product)(result, x, y);
                empty = false;
            } else if ((CGC_MAXIMA != 0) && (node->kind == CGC_MAX)) {
                CGC_IN(product)(&spare_x, x, y);
                CGC_IN(larger)(result, result, &spare_x);
            } else {
                CGC_IN(accumulate)(result, x, y);
            }
            CGC_COUNT(1U);
        }
        a += a_step;
        b += b_step;
        left--;
    } while (left != 0U);
    if (empty) {
        CGC_IN(clear)(cells, out, 1U);
    } else {
        CGC_IN(close)(cells, out, result);
    }
}

/* The sweep that serves any statement. */
CGC_APART void CGC_IN(sweep)(const CGC_ROM cgc_node_t *node, CGC_CELLS *cells, const cgc_sweep_t *sweep)
{
    size_t out = sweep->at[0];
    size_t a = sweep->at[1];
    size_t b = sweep->at[2];
    size_t rows = sweep->count[1];
    CGC_ROLLED
    do {
        const CGC_ROM cgc_axis_t *const down = &node->axes[1];
        CGC_IN(row)(node, cells, out, a, b, sweep->count[0]);
        out += down->stride[0];
        a += down->stride[1];
        b += down->stride[2];
        rows--;
    } while (rows != 0U);
}

#if CGC_WIDE_SCALES && !CGC_NATIVE
/* One row of cells times a factor, added to a row of the result or else in place of it. */
CGC_INLINE void CGC_IN(scale_row)(CGC_CELLS *cells, size_t first_out, size_t first, const CGC_VALUE *factor,
                                  const CGC_ROM cgc_axis_t *along, size_t count, bool adds)
{
    const size_t out_step = along->stride[0];
    const size_t a_step = along->stride[1];
    size_t left = count;
    size_t out = first_out;
    size_t a = first;
    CGC_ROLLED
    do {
        CGC_VALUE spare;
        CGC_VALUE spare_x;
        const CGC_VALUE *const x = CGC_IN(open)(cells, a, &spare_x);
        CGC_VALUE *const result = CGC_IN(open)(cells, out, &spare);
        if (adds) {
            CGC_IN(accumulate)(result, x, factor);
        } else {
            CGC_IN(product)(result, x, factor);
        }
        CGC_IN(close)(cells, out, result);
        out += out_step;
        a += a_step;
        left--;
        CGC_KEEP(left);
    } while (left != 0U);
    CGC_COUNT(count);
}

CGC_APART void CGC_IN(add_row)(CGC_CELLS *cells, size_t out, size_t first, const CGC_VALUE *factor,
                               const CGC_ROM cgc_axis_t *along, size_t count)
{
    CGC_IN(scale_row)(cells, out, first, factor, along, count, true);
}

CGC_APART void CGC_IN(set_row)(CGC_CELLS *cells, size_t out, size_t first, const CGC_VALUE *factor,
                               const CGC_ROM cgc_axis_t *along, size_t count)
{
    CGC_VALUE own; /* which no store can change, so it stays in registers */
    CGC_IN(copy)(&own, factor);
    CGC_IN(scale_row)(cells, out, first, &own, along, count, false);
}

/* The sweep of CGC_SCALE: each row of the first input is scaled by one element of the second. */
CGC_APART void CGC_IN(scale)(const CGC_ROM cgc_node_t *node, CGC_CELLS *cells, const cgc_sweep_t *sweep)
{
    size_t out = sweep->at[0];
    size_t a = sweep->at[1];
    size_t b = sweep->at[2];
    size_t rows = sweep->count[1];
    CGC_ROLLED
    do {
        const CGC_ROM cgc_axis_t *const axes = node->axes;
        CGC_VALUE spare;
        const CGC_VALUE *factor = NULL;
        if (!cgc_has(node, CGC_SECOND_TABLE)) {
            factor = CGC_IN(open)(cells, b, &spare);
        } else {
            const cgc_entry_t entry = cgc_entry_at(node->base[2], cgc_has(node, CGC_SECOND_PACKED), b);
            if ((entry > (cgc_entry_t)0) || !cgc_has(node, CGC_ADDS)) {
                factor = CGC_IN(load)(&spare, entry);
            }
        }
        if (factor == NULL) {
            /* A row of zeros adds nothing. */
        } else if (cgc_has(node, CGC_ADDS)) {
            CGC_IN(add_row)(cells, out, a, factor, axes, sweep->count[0]);
        } else {
            CGC_IN(set_row)(cells, out, a, factor, axes, sweep->count[0]);
        }
        out += axes[1].stride[0];
        a += axes[1].stride[1];
        b += axes[1].stride[2];
        rows--;
    } while (rows != 0U);
}
#endif

CGC_INLINE void CGC_IN(statement)(const CGC_ROM cgc_node_t *node, CGC_CELLS *cells, cgc_state_t registers[])
{
    const bool general = (CGC_NATIVE == 0) || CGC_IS(node, CGC_SUM) || CGC_IS(node, CGC_MAX);
    const size_t swept = (general || CGC_IS(node, CGC_SCALE)) ? (size_t)2U : (size_t)3U;
    cgc_sweep_t sweep;
    sweep.count[0] = node->axes[0].count;
    sweep.count[1] = node->axes[1].count;
#if CGC_NATIVE
    if (!general) {
        sweep.count[2] = (node->loops > 2U) ? (size_t)node->axes[2].count : 1U;
        cgc_native_places(node, cells, &sweep);
    } else
#endif
    {
        sweep.at[0] = node->base[0];
        sweep.at[1] = cgc_has(node, CGC_FIRST_TABLE) ? 0U : node->base[1];
        sweep.at[2] = cgc_has(node, CGC_SECOND_TABLE) ? 0U : node->base[2];
        sweep.unit[0] = 1U;
        sweep.unit[1] = 1U;
    }
    if (node->slots != 0U) {
        cgc_start(node, registers, &sweep);
    }
    do {
#if CGC_NATIVE && CGC_PLAIN
        if (CGC_IS(node, CGC_SCALE)) {
            cgc_sweep_scale(node, cells, &sweep);
        } else
#endif
#if CGC_NATIVE
        if (!general) {
            if (CGC_WALKS(CGC_DOT)) {
                cgc_sweep_dot(node, &sweep);
            }
        } else
#elif CGC_WIDE_SCALES
        if (node->kind == CGC_SCALE) {
            CGC_IN(scale)(node, cells, &sweep);
        } else
#endif
        {
            CGC_IN(sweep)(node, cells, &sweep);
        }
    } while ((CGC_ODOMETER != 0) && (node->loops > swept) && cgc_advance(node, registers, &sweep, swept));
}

/* Run the node structs from `first` up to `end`. There is at least one. */
CGC_APART void CGC_IN(walk)(const CGC_ROM cgc_node_t *first, const CGC_ROM cgc_node_t *end, CGC_CELLS *cells,
                            cgc_state_t registers[])
{
    const CGC_ROM cgc_node_t *node = first;
    do {
        const uint8_t kind = node->kind;
        if (node->clear != 0U) {
            CGC_IN(clear)(cells, node->base[0], node->clear);
        }
        if (kind < CGC_CLEAR) {
            CGC_IN(statement)(node, cells, registers);
        } else if ((CGC_LOOPS != 0) && (kind == CGC_REPEAT)) {
            if (cgc_again(&registers[node->base[0]], registers[node->base[1]], node->axes->count)) {
                node -= node->base[2];
            }
        } else if ((CGC_LOOPS != 0) && (kind == CGC_LOOP)) {
            registers[node->base[0]] = (cgc_state_t)cgc_first(registers[node->base[1]]);
        } else if ((CGC_MAXIMA != 0) && (kind == CGC_PICK) && (registers[node->base[1]] == 0U)) {
            registers[node->base[1]] = CGC_IN(best)(cells, node->base[0], node->axes->count);
#if CGC_NATIVE && CGC_RESCALES
        } else if (kind == CGC_RESCALE) {
            const uint8_t steps = cgc_rescale(&cells[node->base[0]], &cells[node->base[1]], node->axes->count,
                                              cgc_tables[node->base[2]].values[0]);
            registers[CGC_RESCALINGS] += cgc_has(node, CGC_ADDS) ? steps : 0U;
#endif
        } else {
            /* The clearing was all. */
        }
        node++;
    } while (node != end);
}
