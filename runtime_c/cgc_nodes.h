/* The part of the walker that every arithmetic shares: reading tables, and stepping through a statement's loops.
 *
 * A statement's first two axes are its sweep, the loops that one call runs. Any further loops go round them like an
 * odometer. The axes that are left are fixed by the evidence, or by a loop around the statement.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_NODES_H
#define CGC_NODES_H

/* Whether the fast pass walks any node struct of this kind. */
#define CGC_WALKS(kind) (((CGC_KINDS >> (kind)) & 1U) != 0U)

typedef struct {
    size_t at[3];    /* where it starts in the result and in the two inputs */
    size_t count[2]; /* cells in a row, and rows */
} cgc_sweep_t;

#if CGC_PACKING >= 1
CGC_INLINE size_t cgc_number_at(const CGC_ROM void *array, uint8_t bytes, size_t index)
{
    size_t number;
    if (bytes == 1U) {
        number = ((const CGC_ROM uint8_t *)array)[index];
    } else if (bytes == 2U) {
        number = ((const CGC_ROM uint16_t *)array)[index];
    } else {
        number = (size_t)((const CGC_ROM uint32_t *)array)[index];
    }
    return number;
}

CGC_ROUTINE cgc_entry_t cgc_unpack(const CGC_ROM cgc_table_t *table, size_t index)
{
    size_t at = index;
    bool stored = true;
    cgc_entry_t entry = (cgc_entry_t)0;
#if CGC_PACKING >= 2
    if (table->rows != NULL) {
        const size_t row = cgc_number_at(table->rows, table->row_bytes, index >> table->shift);
        const size_t column = index & (((size_t)1U << table->shift) - 1U);
        if (table->bands == NULL) {
            at = (row * table->columns) + column;
        } else {
            const size_t inside = column - table->bands[row].first; /* wraps to a large number before the band */
            stored = inside < table->bands[row].count;
            at = (size_t)table->bands[row].start + inside;
        }
    }
#endif
    if (stored) {
        entry = table->values[(table->codes == NULL) ? at : cgc_number_at(table->codes, table->code_bytes, at)];
    }
    return entry;
}
#endif

CGC_INLINE cgc_entry_t cgc_entry_at(const CGC_ROM cgc_table_t *table, size_t index)
{
#if CGC_PACKING >= 1
    return (table->packed != 0U) ? cgc_unpack(table, index) : table->values[index];
#else
    return table->values[index];
#endif
}

/* Find a statement's first sweep. The evidence narrows a loop to one state. */
CGC_ROUTINE void cgc_start(const CGC_ROM cgc_node_t *node, const cgc_state_t registers[], cgc_sweep_t *sweep)
{
    const CGC_ROM cgc_axis_t *const axes = node->axes;
    size_t out = node->base[0];
    size_t a = node->base[1];
    size_t b = node->base[2];
    for (size_t i = 0U; i < node->axis_count; i++) {
        size_t state = registers[axes[i].slot];
        if (state != 0U) {
            state -= (i < node->loops) ? 1U : 0U;
            out += state * axes[i].stride[0];
            a += state * axes[i].stride[1];
            b += state * axes[i].stride[2];
        }
    }
    sweep->count[0] = (registers[axes[0].slot] == 0U) ? axes[0].count : 1U;
    sweep->count[1] = (registers[axes[1].slot] == 0U) ? axes[1].count : 1U;
    sweep->at[0] = out;
    sweep->at[1] = a;
    sweep->at[2] = b;
}

/* Move on to the next sweep. False once there is none, and then the odometer's registers are back at zero. */
CGC_ROUTINE bool cgc_advance(const CGC_ROM cgc_node_t *node, cgc_state_t registers[], cgc_sweep_t *sweep)
{
    bool more = false;
    for (size_t i = 2U; (i < node->loops) && !more; i++) {
        const CGC_ROM cgc_axis_t *const axis = &node->axes[i];
        if (registers[axis->slot] == 0U) {
            cgc_state_t *const done = &registers[(CGC_FIRST_DIGIT + i) - 2U];
            const size_t next = (size_t)*done + 1U;
            more = next < axis->count;
            const size_t steps = more ? 1U : (1U - next); /* wraps, and so steps back to the start */
            *done = more ? (cgc_state_t)next : 0U;
            sweep->at[0] += steps * axis->stride[0];
            sweep->at[1] += steps * axis->stride[1];
            sweep->at[2] += steps * axis->stride[2];
        }
    }
    return more;
}

#endif
