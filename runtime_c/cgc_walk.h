/* The walker: it runs node structs, in order but for the jump back at the end of a loop.
 *
 * It is included once for each arithmetic that a model walks in, as cgc_cells.h is. CGC_NATIVE says whether that
 * arithmetic is the processor's own.
 *
 * SPDX-License-Identifier: MIT-0
 */

CGC_INLINE const CGC_VALUE *CGC_IN(input)(const CGC_ROM cgc_table_t *table, CGC_CELLS *cells, size_t index,
                                          CGC_VALUE *spare)
{
    const CGC_VALUE *value;
    if (table == NULL) {
        value = CGC_IN(open)(cells, index, spare);
    } else {
        value = CGC_IN(load)(spare, cgc_entry_at(table, index));
    }
    return value;
}

/* One cell of a statement. */
CGC_INLINE void CGC_IN(visit)(CGC_CELLS *cells, size_t out, const CGC_VALUE *x, const CGC_VALUE *y, bool maximise)
{
    CGC_VALUE spare;
    CGC_VALUE *const result = CGC_IN(open)(cells, out, &spare);
    if (maximise) {
        CGC_VALUE product;
        CGC_IN(product)(&product, x, y);
        CGC_IN(larger)(result, result, &product);
    } else {
        CGC_IN(accumulate)(result, x, y);
    }
    CGC_IN(close)(cells, out, result);
    CGC_COUNT(1U);
}

/* The sweep that serves any statement. It skips a cell where the second input is a table's zero. */
CGC_APART void CGC_IN(sweep)(const CGC_ROM cgc_node_t *node, CGC_CELLS *cells, const cgc_sweep_t *sweep)
{
    const CGC_ROM cgc_axis_t *const axes = node->axes;
    const CGC_ROM cgc_table_t *const first = node->table[0];
    const CGC_ROM cgc_table_t *const second = node->table[1];
    const bool maximise = (CGC_MAXIMA != 0) && (node->kind == CGC_MAX);
    const size_t out_step = axes[0].stride[0];
    const size_t a_step = axes[0].stride[1];
    const size_t b_step = axes[0].stride[2];
    for (size_t row = 0U; row < sweep->count[1]; row++) {
        size_t out = sweep->at[0] + (row * axes[1].stride[0]);
        size_t a = sweep->at[1] + (row * axes[1].stride[1]);
        size_t b = sweep->at[2] + (row * axes[1].stride[2]);
        for (size_t left = sweep->count[0]; left != 0U; left--) {
            CGC_VALUE x;
            CGC_VALUE y;
            const CGC_VALUE *factor = NULL;
            if (second == NULL) {
                factor = CGC_IN(open)(cells, b, &y);
            } else {
                const cgc_entry_t entry = cgc_entry_at(second, b);
                if (entry > (cgc_entry_t)0) {
                    factor = CGC_IN(load)(&y, entry);
                }
            }
            if (factor != NULL) {
                CGC_IN(visit)(cells, out, CGC_IN(input)(first, cells, a, &x), factor, maximise);
            }
            out += out_step;
            a += a_step;
            b += b_step;
        }
    }
}

CGC_INLINE void CGC_IN(statement)(const CGC_ROM cgc_node_t *node, CGC_CELLS *cells, cgc_state_t registers[])
{
    cgc_sweep_t sweep;
    cgc_start(node, registers, &sweep);
    do {
#if CGC_NATIVE
        if (CGC_WALKS(CGC_SCALE) && (node->kind == CGC_SCALE)) {
            cgc_sweep_scale(node, cells, &sweep);
        } else if (CGC_WALKS(CGC_DOT) && (node->kind == CGC_DOT)) {
            cgc_sweep_dot(node, cells, &sweep);
        } else if (CGC_WALKS(CGC_STRIDED) && (node->kind == CGC_STRIDED)) {
            cgc_sweep_strided(node, cells, &sweep);
        } else if (CGC_WALKS(CGC_SUM) || CGC_WALKS(CGC_MAX)) {
            CGC_IN(sweep)(node, cells, &sweep);
        } else {
            /* There is no other kind. */
        }
#else
        CGC_IN(sweep)(node, cells, &sweep);
#endif
    } while ((node->loops > 2U) && cgc_advance(node, registers, &sweep));
}

/* Run the node structs from `first` up to `end`. */
CGC_APART void CGC_IN(walk)(const CGC_ROM cgc_node_t *first, const CGC_ROM cgc_node_t *end, CGC_CELLS *cells,
                            cgc_state_t registers[])
{
    const CGC_ROM cgc_node_t *node = first;
    while (node != end) {
        const uint8_t kind = node->kind;
        if (node->clear != 0U) {
            CGC_IN(clear)(cells, node->base[0], node->clear);
        }
        if (kind < CGC_CLEAR) {
            CGC_IN(statement)(node, cells, registers);
        } else if (kind == CGC_REPEAT) {
            if (cgc_again(&registers[node->base[0]], registers[node->axes->slot], node->axes->count)) {
                node -= node->base[1];
            }
        } else if (kind == CGC_LOOP) {
            registers[node->base[0]] = (cgc_state_t)cgc_first(registers[node->axes->slot]);
        } else if ((CGC_MAXIMA != 0) && (kind == CGC_PICK) && (registers[node->axes->slot] == 0U)) {
            registers[node->axes->slot] = CGC_IN(best)(cells, node->base[0], node->axes->count);
        } else {
            /* The clearing was all. */
        }
        node++;
    }
}
