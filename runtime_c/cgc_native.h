/* The walker's sweeps for a processor that has the model's floats in hardware. The compiler chose one for each
 * statement. Every count is at least one.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_NATIVE_H
#define CGC_NATIVE_H

/* A desktop vectorises a row whose cells lie side by side, once it is this long. */
#define CGC_VECTOR_CELLS 8U

/* Where one of a statement's operands is in the first row: the result is operand zero. */
CGC_INLINE const cgc_plain_t *cgc_input(const cgc_node_t *node, const cgc_plain_t cells[], const cgc_sweep_t *sweep,
                                        size_t operand)
{
    const cgc_table_t *const table = node->table[operand - 1U];
    return &((table == NULL) ? cells : table->values)[sweep->at[operand]];
}

CGC_ROUTINE void cgc_sweep_strided(const cgc_node_t *node, cgc_plain_t cells[], const cgc_sweep_t *sweep)
{
    const cgc_axis_t *const axes = node->axes;
    const size_t out_step = axes[0].stride[0];
    const size_t x_step = axes[0].stride[1];
    const size_t y_step = axes[0].stride[2];
    cgc_plain_t *out = &cells[sweep->at[0]];
    const cgc_plain_t *x = cgc_input(node, cells, sweep, 1U);
    const cgc_plain_t *y = cgc_input(node, cells, sweep, 2U);
    size_t rows = sweep->count[1];
    do {
        cgc_plain_t *to = out;
        const cgc_plain_t *first = x;
        const cgc_plain_t *second = y;
        size_t left = sweep->count[0];
        CGC_COUNT(left);
        CGC_ROLLED
        do {
            *to = cgc_plain_fma(*first, *second, *to);
            to = &to[out_step];
            first = &first[x_step];
            second = &second[y_step];
            left--;
        } while (left != 0U);
        out = &out[axes[1].stride[0]];
        x = &x[axes[1].stride[1]];
        y = &y[axes[1].stride[2]];
        rows--;
    } while (rows != 0U);
}

CGC_ROUTINE void cgc_sweep_dot(const cgc_node_t *node, cgc_plain_t cells[], const cgc_sweep_t *sweep)
{
    const cgc_axis_t *const axes = node->axes;
    const size_t x_step = axes[0].stride[1];
    const size_t y_step = axes[0].stride[2];
    cgc_plain_t *out = &cells[sweep->at[0]];
    const cgc_plain_t *x = cgc_input(node, cells, sweep, 1U);
    const cgc_plain_t *y = cgc_input(node, cells, sweep, 2U);
    size_t rows = sweep->count[1];
    do {
        const cgc_plain_t *first = x;
        const cgc_plain_t *second = y;
        cgc_plain_t total = *out;
        size_t left = sweep->count[0];
        CGC_COUNT(left);
        CGC_ROLLED
        do {
            total = cgc_plain_fma(*first, *second, total);
            first = &first[x_step];
            second = &second[y_step];
            left--;
        } while (left != 0U);
        *out = total;
        out = &out[axes[1].stride[0]];
        x = &x[axes[1].stride[1]];
        y = &y[axes[1].stride[2]];
        rows--;
    } while (rows != 0U);
}

CGC_INLINE void cgc_scale_row(cgc_plain_t *restrict out, const cgc_plain_t *restrict x, cgc_plain_t factor,
                              const cgc_stride_t along[], size_t count)
{
    const size_t out_step = along[0];
    const size_t x_step = along[1];
    size_t i = 0U;
    if ((CGC_ON_CHIP == 0) && (out_step == 1U) && (x_step == 1U) && (count >= CGC_VECTOR_CELLS)) {
        for (; i < count; i++) {
            out[i] = cgc_plain_fma(x[i], factor, out[i]);
        }
    } else {
        do {
            out[i * out_step] = cgc_plain_fma(x[i * x_step], factor, out[i * out_step]);
            i++;
        } while (i != count);
    }
    CGC_COUNT(count);
}

/* A row is skipped where its factor is a table's zero. A chip does not skip for a zero that was computed, as its plan
 * could not count on that. */
CGC_ROUTINE void cgc_sweep_scale(const cgc_node_t *node, cgc_plain_t cells[], const cgc_sweep_t *sweep)
{
    const cgc_stride_t *const down = node->axes[1].stride;
    const cgc_table_t *const second = node->table[1];
    const cgc_plain_t *const first = cgc_input(node, cells, sweep, 1U);
    size_t row = 0U;
    do {
        const size_t b = sweep->at[2] + (row * down[2]);
        const cgc_plain_t factor = (second == NULL) ? cells[b] : cgc_entry_at(second, b);
        if (((CGC_ON_CHIP != 0) && (second == NULL)) || (factor > CGC_ZERO)) {
            cgc_plain_t *const out = &cells[sweep->at[0] + (row * down[0])];
            cgc_scale_row(out, &first[row * down[1]], factor, node->axes[0].stride, sweep->count[0]);
        }
        row++;
    } while (row != sweep->count[1]);
}

#endif
