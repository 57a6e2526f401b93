/* Branch and bound: tables of costs in the arena, over the states that are still alive.
 *
 * A table is three words, then its nodes from the deepest up, then its cells with the last node fastest.
 * A node with one live state is in no table, and a table over one node is added to that node's unary costs.
 * Node 0 is a root with one state, so its unary cost is a part of every explanation's.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_BNB_TABLES_H
#define CGC_BNB_TABLES_H

#define CGC_NEXT 0U  /* the address of the next table in its bucket */
#define CGC_ARITY 1U /* its number of nodes */
#define CGC_SLAB 2U  /* its cells for each state of its first node */
#define CGC_SCOPE 3U

CGC_INLINE size_t cgc_arity(const cgc_cost_t table[]) { return (size_t)table[CGC_ARITY]; }
CGC_INLINE size_t cgc_node_at(const cgc_cost_t table[], size_t axis) { return (size_t)table[CGC_SCOPE + axis]; }
CGC_INLINE cgc_cost_t *cgc_cells(cgc_cost_t table[]) { return &table[CGC_SCOPE + cgc_arity(table)]; }
CGC_INLINE cgc_cost_t *cgc_unary(cgc_memory_t *m, size_t node) { return &m->unary[cgc_bnb_nodes[node].first_state]; }

CGC_INLINE size_t cgc_cell_count(const cgc_memory_t *m, const cgc_cost_t table[])
{
    return (size_t)table[CGC_SLAB] * m->count[cgc_node_at(table, 0U)];
}

CGC_INLINE size_t cgc_words(const cgc_memory_t *m, const cgc_cost_t table[])
{
    return CGC_SCOPE + cgc_arity(table) + cgc_cell_count(m, table);
}

/* The product of the live states of a table's nodes from `axis` on. */
static inline size_t cgc_span(const cgc_memory_t *m, const cgc_cost_t table[], size_t axis)
{
    size_t cells = 1U;
    for (size_t i = axis; i < cgc_arity(table); i++) {
        cells *= m->count[cgc_node_at(table, i)];
    }
    return cells;
}

/* The cell of the nodes' present values, counting only the nodes from `axis` on. */
CGC_INLINE const cgc_cost_t *cgc_cell(const cgc_memory_t *m, const cgc_cost_t table[], size_t axis)
{
    size_t index = 0U;
    for (size_t i = axis; i < cgc_arity(table); i++) {
        const size_t node = cgc_node_at(table, i);
        index = (index * m->count[node]) + m->value[node];
    }
    return &table[CGC_SCOPE + cgc_arity(table) + index];
}

/* A node's place in a table, or the table's arity if it has none. */
CGC_INLINE size_t cgc_axis_of(const cgc_cost_t table[], size_t node)
{
    size_t axis = 0U;
    while ((axis < cgc_arity(table)) && (cgc_node_at(table, axis) != node)) {
        axis++;
    }
    return axis;
}

/* Step the values of the axes from `first` up to `end` like an odometer, and return `index` moved by the strides.
 * The values start at zero, and a whole turn leaves them so. */
CGC_INLINE size_t cgc_turn(cgc_memory_t *m, const cgc_cost_t table[], size_t first, size_t end, size_t index)
{
    size_t moved = index;
    bool carry = true;
    for (size_t axis = end; carry && (axis > first); axis--) {
        const size_t node = cgc_node_at(table, axis - 1U);
        const size_t value = m->value[node];
        carry = (value + 1U) == m->count[node];
        m->value[node] = carry ? 0U : (cgc_state_t)(value + 1U);
        moved = carry ? (moved - (value * m->stride[axis - 1U])) : (moved + m->stride[axis - 1U]);
    }
    return moved;
}

/* Fold a factor into the unary costs if it has fewer than two nodes left. */
static inline void cgc_retire(cgc_memory_t *m, size_t factor)
{
    cgc_cost_t *const table = &m->arena[m->address[factor]];
    table[CGC_SLAB] = (cgc_cost_t)cgc_span(m, table, 1U);
    if (cgc_arity(table) < 2U) {
        const size_t node = (cgc_arity(table) == 1U) ? cgc_node_at(table, 0U) : 0U;
        cgc_cost_t *const unary = cgc_unary(m, node);
        for (size_t state = 0U; state < m->count[node]; state++) {
            unary[state] = cgc_plus(unary[state], cgc_cells(table)[state]);
        }
        m->address[factor] = 0U;
    }
}

CGC_INLINE bool cgc_is_indexed(size_t node)
{
    return (cgc_variables[cgc_bnb_nodes[node].variable].flags & CGC_INDEXED) != 0U;
}

static inline void cgc_load_nodes(cgc_memory_t *m, const cgc_state_t registers[])
{
    cgc_fill(m->unary, CGC_BNB_STATES, 0U);
    for (size_t node = 0U; node < CGC_BNB_NODES; node++) {
        const CGC_ROM cgc_bnb_node_t *const about = &cgc_bnb_nodes[node];
        size_t code = 0U;
        if (node != 0U) {
            code = (size_t)registers[CGC_FIRST_VARIABLE + about->variable] + (cgc_is_indexed(node) ? 1U : 0U);
        }
        m->count[node] = (code == 0U) ? about->states : 1U;
        m->value[node] = (cgc_state_t)cgc_no_cost();
        for (size_t i = 0U; i < m->count[node]; i++) {
            m->alive[about->first_state + i] = (cgc_state_t)(cgc_first(code) + i);
        }
    }
}

/* Copy the part of a factor that the evidence allows to `address`, and return the next free address. */
static inline size_t cgc_load_factor(cgc_memory_t *m, size_t factor, size_t address)
{
    const CGC_ROM cgc_bnb_factor_t *const about = &cgc_bnb_factors[factor];
    cgc_cost_t *const table = &m->arena[address];
    size_t stride = about->cells;
    size_t index = about->first_code;
    size_t arity = 0U;
    for (size_t axis = 0U; axis < about->arity; axis++) {
        const size_t node = cgc_bnb_scopes[about->scope + axis];
        stride /= cgc_bnb_nodes[node].states;
        if (m->count[node] == 1U) {
            index += stride * m->alive[cgc_bnb_nodes[node].first_state];
        } else {
            table[CGC_SCOPE + arity] = (cgc_cost_t)node;
            m->stride[arity] = (cgc_address_t)stride;
            arity++;
        }
    }
    table[CGC_ARITY] = (cgc_cost_t)arity;
    const size_t outer = (arity == 0U) ? 0U : (arity - 1U);
    const size_t columns = cgc_span(m, table, outer);
    const size_t step = (arity == 0U) ? 0U : m->stride[outer];
    const size_t count = cgc_span(m, table, 0U);
    cgc_cost_t *const cells = cgc_cells(table);
    for (size_t row = 0U; row < count; row += columns) {
        for (size_t i = 0U; i < columns; i++) {
            cells[row + i] = cgc_bnb_costs[cgc_bnb_codes[index + (i * step)]];
        }
        index = cgc_turn(m, table, 0U, outer, index);
    }
    m->address[factor] = (cgc_address_t)address;
    cgc_retire(m, factor);
    return (m->address[factor] == 0U) ? address : (address + cgc_words(m, table));
}

#if CGC_SOFT_INPUTS > 0
/* Add each soft input's likelihoods, over their largest, to its unary costs. `scale` becomes the product of those. */
CGC_APART void cgc_load_likelihoods(cgc_memory_t *m, const cgc_evidence_t *evidence, cgc_wide_t *scale)
{
    const cgc_wide_t *weights = m->weights;
    cgc_weigh(cgc_variables, CGC_INPUTS, evidence, m->weights);
    for (size_t soft = 0U; soft < (size_t)CGC_SOFT_INPUTS; soft++) {
        const size_t node = cgc_bnb_soft[soft];
        const cgc_state_t *const alive = &m->alive[cgc_bnb_nodes[node].first_state];
        cgc_wide_t largest;
        (void)cgc_wide_load(&largest, (cgc_entry_t)0);
        for (size_t i = 0U; i < m->count[node]; i++) {
            cgc_wide_copy(&largest, cgc_wide_below(&largest, &weights[alive[i]]) ? &weights[alive[i]] : &largest);
        }
        for (size_t i = 0U; i < m->count[node]; i++) {
            cgc_unary(m, node)[i] = cgc_plus(cgc_unary(m, node)[i], cgc_cost_of(&weights[alive[i]], &largest));
        }
        cgc_wide_product(scale, scale, &largest);
        weights = &weights[cgc_bnb_nodes[node].states];
    }
}
#endif

CGC_APART void cgc_load(cgc_run_t *run)
{
    cgc_load_nodes(run->memory, run->registers);
    run->tables_end = 1U;
    for (size_t factor = 0U; factor != CGC_BNB_FACTORS; factor++) {
        run->tables_end = cgc_load_factor(run->memory, factor, run->tables_end);
    }
}

#endif
