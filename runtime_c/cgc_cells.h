/* Work on runs of cells. Like the walker, this is included once for each arithmetic that a model uses.
 *
 * SPDX-License-Identifier: MIT-0
 */

CGC_INLINE void CGC_IN(clear)(CGC_CELLS *cells, size_t first, size_t count)
{
    const CGC_VALUE zero = CGC_IN(zero)();
    for (size_t i = 0U; i < count; i++) {
        CGC_IN(put)(cells, first + i, zero);
    }
}

/* One more than the place of the first largest of `count` cells. */
static inline cgc_state_t CGC_IN(best)(const CGC_CELLS *cells, size_t first, size_t count)
{
    size_t best = 0U;
    for (size_t i = 1U; i < count; i++) {
        if (CGC_IN(less)(CGC_IN(get)(cells, first + best), CGC_IN(get)(cells, first + i))) {
            best = i;
        }
    }
    return (cgc_state_t)(best + 1U);
}

/* Normalise each output's tally by its own sum. The tallies stand side by side, from the cell `first` on. */
CGC_INLINE void CGC_IN(posteriors)(const CGC_CELLS *cells, size_t first, cgc_probability_t posteriors[])
{
    size_t tally = first;
    CGC_UNROLL
    for (size_t v = 0U; v != CGC_VARIABLES; v++) {
        const CGC_ROM cgc_variable_t *const variable = &cgc_variables[v];
        if ((variable->flags & CGC_OUTPUT) != 0U) {
            cgc_probability_t *const posterior = &posteriors[variable->posterior];
            const size_t kept = variable->kept;
            CGC_VALUE total = CGC_IN(get)(cells, tally);
            for (size_t i = 1U; i < kept; i++) {
                total = CGC_IN(add)(total, CGC_IN(get)(cells, tally + i));
            }
            total = CGC_IN(divisor)(total);
            if (cgc_drops_states(variable)) {
                volatile cgc_probability_t *const zeroed = posterior; /* so that this is no call to memset */
                for (size_t i = 0U; i < variable->states; i++) {
                    zeroed[i] = (cgc_probability_t)0;
                }
            }
            for (size_t i = 0U; i < kept; i++) {
                posterior[cgc_state_of(variable, i)] = CGC_IN(share)(CGC_IN(get)(cells, tally + i), total);
            }
            tally += kept;
        }
    }
}
