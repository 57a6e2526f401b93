/* Branch and bound: its state, and its arithmetic.
 *
 * A cost is -log2 of a probability, in fixed point. Sums of costs are exact, so moving cost between tables changes
 * no explanation's total, and ties fall the same way on every processor.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_BNB_COSTS_H
#define CGC_BNB_COSTS_H

#define CGC_NOT_PROVEN 3U
#define CGC_NO_VARIABLE 0xFFU /* flags that no variable has */

/* The cost of probability zero. No possible explanation costs this much, and twice it does not overflow. */
#define CGC_NEVER ((cgc_cost_t)(~(cgc_cost_t)0U >> 1U))

/* The arena holds the tables, then the mini-buckets' messages, then the cache. Address zero means "none". */
typedef struct {
    cgc_memory_t *memory;
    cgc_state_t *registers;
    cgc_counters_t *counters;
    cgc_cost_t upper; /* the cost of the best explanation so far, which is in the registers */
    cgc_cost_t lower; /* no explanation costs less */
    size_t tables_end;
    size_t messages_end;
    size_t cache_end;
    size_t cache_entries;
    size_t cache_slots;
    size_t depth; /* frames on the stack */
    bool stopped;
} cgc_run_t;

CGC_INLINE cgc_cost_t cgc_least(cgc_cost_t a, cgc_cost_t b) { return (a < b) ? a : b; }
CGC_INLINE cgc_cost_t cgc_plus(cgc_cost_t a, cgc_cost_t b) { return cgc_least(a + b, CGC_NEVER); }

/* A zero that the optimiser cannot see through, so that it turns no loop into a call to memset or memcpy. */
CGC_INLINE cgc_cost_t cgc_no_cost(void)
{
    volatile cgc_cost_t hidden = 0U;
    return hidden;
}

CGC_INLINE void cgc_fill(cgc_cost_t costs[], size_t count, cgc_cost_t cost)
{
    const cgc_cost_t value = cost + cgc_no_cost();
    for (size_t i = 0U; i < count; i++) {
        costs[i] = value;
    }
}

/* The runs may overlap, if `to` is the lower. */
CGC_INLINE void cgc_move(cgc_cost_t to[], const cgc_cost_t from[], size_t count)
{
    const cgc_cost_t zero = cgc_no_cost();
    for (size_t i = 0U; i < count; i++) {
        to[i] = from[i] + zero;
    }
}

/* The place of the first least cost. */
CGC_INLINE size_t cgc_cheapest(const cgc_cost_t costs[], size_t count)
{
    size_t best = 0U;
    for (size_t i = 1U; i < count; i++) {
        best = (costs[i] < costs[best]) ? i : best;
    }
    return best;
}

/* cgc_bnb_roots[i] is the probability whose cost is CGC_BNB_FIRST_ROOT >> i. */
#define CGC_FIRST_ROOT_OCTAVES 64

CGC_APART void cgc_write_probability(cgc_cost_t cost, const cgc_wide_t *scale, cgc_scaled_t *probability)
{
    cgc_wide_t product;
    cgc_wide_t root;
    const cgc_cost_t rounds = (cost == CGC_NEVER) ? 0U : (cost / CGC_BNB_FIRST_ROOT);
    cgc_cost_t rest = (cost == CGC_NEVER) ? 0U : (cost % CGC_BNB_FIRST_ROOT);
    cgc_cost_t step = CGC_BNB_FIRST_ROOT;
    cgc_wide_copy(&product, (cost == CGC_NEVER) ? cgc_wide_load(&root, (cgc_entry_t)0) : scale);
    for (size_t i = 0U; i < CGC_BNB_ROOTS; i++) {
        if (rest >= step) {
            cgc_wide_product(&product, &product, cgc_wide_load(&root, cgc_bnb_roots[i]));
            rest -= step;
        }
        step >>= 1U;
    }
    cgc_wide_export(probability, &product);
    probability->exponent += CGC_BNB_EXPONENT - (CGC_FIRST_ROOT_OCTAVES * (int32_t)rounds);
    probability->exponent = (cost == CGC_NEVER) ? 0 : probability->exponent;
}

#if CGC_SOFT_INPUTS > 0
/* The cost of part / whole, where part is not the larger. */
CGC_APART cgc_cost_t cgc_cost_of(const cgc_wide_t *part, const cgc_wide_t *whole)
{
    cgc_cost_t cost = cgc_wide_is_zero(part) ? CGC_NEVER : 0U;
    cgc_cost_t step = CGC_BNB_FIRST_ROOT;
    cgc_wide_t reached;
    size_t i = 0U;
    cgc_scaled_t upper;
    cgc_scaled_t lower;
    cgc_wide_export(&upper, whole);
    cgc_wide_export(&lower, part);
    /* The exponents give all but the last few rounds of the first root: a mantissa spans at most four. */
    const int32_t most = ((upper.exponent - lower.exponent) / CGC_FIRST_ROOT_OCTAVES) - 5;
    const int32_t rounds = ((most < 0) || (cost == CGC_NEVER)) ? 0 : most;
    cgc_wide_import(&reached, (cgc_mantissa_t)1, -CGC_FIRST_ROOT_OCTAVES * rounds);
    cgc_wide_product(&reached, &reached, whole);
    cost += (cgc_cost_t)(uint32_t)rounds * CGC_BNB_FIRST_ROOT;
    while ((i < CGC_BNB_ROOTS) && (cost != CGC_NEVER)) {
        cgc_wide_t next;
        cgc_wide_product(&next, &reached, cgc_wide_load(&next, cgc_bnb_roots[i]));
        if (cgc_wide_below(&next, part)) {
            step >>= 1U;
            i++;
        } else {
            cgc_wide_copy(&reached, &next);
            cost += step;
        }
    }
    return cost;
}
#endif

#endif
