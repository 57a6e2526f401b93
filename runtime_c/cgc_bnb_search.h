/* Depth-first AND/OR branch and bound, after Dechter, Lelis and Otten. OR search is the same code on a chain.
 *
 * A frame of the stack is an OR node with a limit. It yields its subproblem's least cost if that is below the limit,
 * and otherwise a bound that is not. Its present state is the AND node, whose children are solved in turn.
 *
 * A last child that comes in below its limit always improves its parent, so it writes its states straight into the
 * parent's solution. The other children's states are copied in once that has happened.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_BNB_SEARCH_H
#define CGC_BNB_SEARCH_H

#define CGC_ROUND_GROWTH 8U    /* of a mini-bucket's cells, from one round to the next */
#define CGC_CELLS_PER_STEP 64U /* a round searches for about as long as its heuristic took to build */
#define CGC_SWEEPS 16U         /* the most in one round */
#define CGC_WORTH_A_SWEEP 8U   /* sweeps go on while each closes one part in this many of the gap */

/* For each state of a node: in `paid` the cost of its own tables, and in `scores` that plus its messages and `rest`. */
static inline void cgc_score(const cgc_run_t *run, size_t node, cgc_cost_t rest)
{
    cgc_memory_t *const m = run->memory;
    const size_t states = m->count[node];
    const cgc_cost_t *const unary = cgc_unary(m, node);
    cgc_cost_t *const paid = &m->paid[cgc_bnb_nodes[node].first_score];
    cgc_cost_t *const scores = &m->scores[cgc_bnb_nodes[node].first_score];
    cgc_move(paid, unary, states);
    cgc_fill(scores, states, rest);
    for (size_t at = m->bucket[node]; at != 0U; at = (size_t)m->arena[at + CGC_NEXT]) {
        const cgc_cost_t *const cell = cgc_cell(m, &m->arena[at], 1U);
        const size_t slab = (size_t)m->arena[at + CGC_SLAB];
        cgc_cost_t *const sums = (at < run->tables_end) ? paid : scores;
        for (size_t state = 0U; state < states; state++) {
            sums[state] = cgc_plus(sums[state], cell[state * slab]);
        }
    }
    for (size_t state = 0U; state < states; state++) {
        scores[state] = cgc_plus(scores[state], paid[state]);
    }
}

/* Make a whole explanation, and keep it if it is the best so far. The heuristic chooses every state, or if the
 * search has `found` a solution, those of the subtrees where the heuristic is exact. */
CGC_APART void cgc_complete(cgc_run_t *run, bool found)
{
    cgc_memory_t *const m = run->memory;
    cgc_cost_t cost = 0U;
    for (size_t node = 0U; (node < CGC_BNB_NODES) && (cost < run->upper); node++) {
        const size_t first = cgc_bnb_nodes[node].first_score;
        cgc_score(run, node, 0U);
        const bool searched = found && (m->exact[node] == 0U);
        m->value[node] = searched ? m->solutions[node] : (cgc_state_t)cgc_cheapest(&m->scores[first], m->count[node]);
        cost = cgc_plus(cost, m->paid[first + m->value[node]]);
    }
    if (cost < run->upper) {
        run->upper = cost;
        for (size_t node = 1U; node < CGC_BNB_NODES; node++) {
            const CGC_ROM cgc_bnb_node_t *const about = &cgc_bnb_nodes[node];
            const size_t state = m->alive[about->first_state + m->value[node]];
            const size_t code = state + (cgc_is_indexed(node) ? 0U : 1U);
            run->registers[CGC_FIRST_VARIABLE + about->variable] = (cgc_state_t)code;
        }
    }
}

/* Push the frame of an OR node. Its estimate, less the messages that it sent, is what passes it from below. */
static inline void cgc_push(cgc_run_t *run, size_t node, cgc_cost_t limit)
{
    cgc_memory_t *const m = run->memory;
    const size_t frame = run->depth;
    cgc_cost_t rest = m->estimate[node] - (m->settled[node] - m->settled[node + 1U]);
    for (size_t at = m->sent_end[node + 1U]; at < m->sent_end[node]; at += cgc_words(m, &m->arena[at])) {
        rest -= *cgc_cell(m, &m->arena[at], 0U);
    }
    cgc_score(run, node, rest);
    m->frame_node[frame] = (cgc_link_t)node;
    m->frame_limit[frame] = limit;
    m->frame_least[frame] = CGC_NEVER;
    m->frame_solved[frame] = 0U;
    run->depth++;
}

/* Add what is now known of the top frame's present child to its sum. */
CGC_INLINE void cgc_report(const cgc_run_t *run, cgc_cost_t value)
{
    cgc_memory_t *const m = run->memory;
    const size_t frame = run->depth - 1U;
    const size_t child = m->frame_child[frame];
    m->frame_sum[frame] = cgc_plus(m->frame_sum[frame] - m->estimate[child], value);
    m->frame_child[frame] = cgc_bnb_nodes[child].end;
}

/* Answer the top frame's present child from the heuristic or the cache, or else push it. Returns whether it pushed. */
static inline bool cgc_descend(cgc_run_t *run)
{
    cgc_memory_t *const m = run->memory;
    const size_t frame = run->depth - 1U;
    const size_t child = m->frame_child[frame];
    const cgc_cost_t limit = m->frame_limit[frame] - (m->frame_sum[frame] - m->estimate[child]);
    bool pushed = false;
    if (m->exact[child] != 0U) {
        cgc_report(run, m->estimate[child]);
    } else {
        const cgc_cost_t *const entry = cgc_caches(run, child) ? cgc_look_up(run, child) : NULL;
        pushed = (entry == NULL) || ((entry[CGC_SOLVED] == 0U) && (entry[CGC_VALUE] < limit));
        if (pushed) {
            cgc_push(run, child, limit);
        } else {
            run->counters->hits++;
            if (entry[CGC_VALUE] < limit) {
                cgc_recall_solution(m, child, entry);
            }
            cgc_report(run, entry[CGC_VALUE]);
        }
    }
    return pushed;
}

/* Expand an AND node: give the top frame's node a state, and share the state's score out among the children. */
static inline void cgc_expand(cgc_run_t *run, size_t node, size_t state)
{
    cgc_memory_t *const m = run->memory;
    const size_t frame = run->depth - 1U;
    const size_t at = cgc_bnb_nodes[node].first_score + state;
    cgc_cost_t rest = m->scores[at] - m->paid[at];
    m->value[node] = (cgc_state_t)state;
    m->frame_sum[frame] = m->scores[at];
    m->frame_child[frame] = (cgc_link_t)(node + 1U);
    m->scores[at] = CGC_NEVER;
    for (size_t child = node + 1U; child < cgc_bnb_nodes[node].end; child = cgc_bnb_nodes[child].end) {
        cgc_cost_t estimate = rest;
        if (cgc_bnb_nodes[child].last == 0U) {
            estimate = m->settled[child] - m->settled[cgc_bnb_nodes[child].end];
            for (const cgc_cost_t *list = &m->arena[m->leaving[child]]; *list != 0U; list++) {
                estimate += *cgc_cell(m, &m->arena[*list], 0U);
            }
        }
        m->estimate[child] = estimate;
        rest -= estimate;
    }
    run->counters->expanded++;
}

/* The top frame's present state has had all its children solved, or has reached the limit. */
static inline void cgc_conclude(cgc_run_t *run, size_t node)
{
    cgc_memory_t *const m = run->memory;
    const size_t frame = run->depth - 1U;
    const cgc_cost_t sum = m->frame_sum[frame];
    m->frame_least[frame] = cgc_least(m->frame_least[frame], sum);
    if (sum < m->frame_limit[frame]) {
        volatile cgc_state_t *const solution = cgc_solution(m, node); /* so that the copy is no call to memcpy */
        m->frame_limit[frame] = sum;
        m->frame_solved[frame] = 1U;
        solution[0] = m->value[node];
        size_t child = node + 1U;
        while ((child < cgc_bnb_nodes[node].end) && (cgc_bnb_nodes[child].last == 0U)) {
            const size_t end = cgc_bnb_nodes[child].end;
            for (size_t i = child; (i < end) && (m->exact[child] == 0U); i++) {
                solution[i - node] = cgc_solution(m, child)[i - child];
            }
            child = end;
        }
    }
}

/* The least that any explanation can cost, given all that the stack has still to try. */
static inline cgc_cost_t cgc_open_bound(const cgc_run_t *run)
{
    const cgc_memory_t *const m = run->memory;
    cgc_cost_t bound = CGC_NEVER;
    for (size_t depth = run->depth; depth > 0U; depth--) {
        const size_t frame = depth - 1U;
        const size_t node = m->frame_node[frame];
        const cgc_cost_t *const scores = &m->scores[cgc_bnb_nodes[node].first_score];
        if (depth < run->depth) {
            bound = cgc_plus(m->frame_sum[frame] - m->estimate[m->frame_child[frame]], bound);
        }
        bound = cgc_least(cgc_least(bound, m->frame_least[frame]), scores[cgc_cheapest(scores, m->count[node])]);
    }
    return bound;
}

/* Pop the top frame, whose untried states cost at least `untried`. Once stopped, only a solution counts. */
static inline void cgc_pop(cgc_run_t *run, size_t node, cgc_cost_t untried)
{
    cgc_memory_t *const m = run->memory;
    const size_t frame = run->depth - 1U;
    const bool solved = m->frame_solved[frame] != 0U;
    cgc_cost_t value = solved ? m->frame_limit[frame] : CGC_NEVER;
    if (!run->stopped) {
        for (size_t state = 0U; state < m->count[node]; state++) {
            run->counters->pruned += (m->scores[cgc_bnb_nodes[node].first_score + state] != CGC_NEVER) ? 1U : 0U;
        }
        value = cgc_least(m->frame_least[frame], untried);
        if (cgc_caches(run, node) && (solved || (CGC_BNB_CACHES_BOUNDS != 0))) {
            cgc_remember(run, node, value, solved);
        }
    }
    run->depth--;
    if (run->depth > 0U) {
        cgc_report(run, value);
    }
}

CGC_INLINE void cgc_raise_lower(cgc_run_t *run, cgc_cost_t bound)
{
    run->lower = (bound > run->lower) ? bound : run->lower;
}

/* Search for an explanation that costs less than run->upper, until the count of expansions is `last_step`. */
CGC_APART void cgc_search(cgc_run_t *run, uint64_t last_step)
{
    cgc_memory_t *const m = run->memory;
    bool choosing = true; /* whether the top frame has no present state */
    run->depth = 0U;
    run->stopped = false;
    cgc_empty_cache(run);
    m->estimate[0] = m->settled[0];
    cgc_push(run, 0U, run->upper);
    while (run->depth > 0U) {
        const size_t frame = run->depth - 1U;
        const size_t node = m->frame_node[frame];
        if (choosing) {
            const cgc_cost_t *const scores = &m->scores[cgc_bnb_nodes[node].first_score];
            const size_t state = cgc_cheapest(scores, m->count[node]);
            const bool promising = scores[state] < m->frame_limit[frame];
            if (promising && !run->stopped && (run->counters->expanded >= last_step)) {
                cgc_raise_lower(run, cgc_open_bound(run));
                run->stopped = true;
            }
            if (promising && !run->stopped) {
                cgc_expand(run, node, state);
            } else {
                cgc_pop(run, node, scores[state]);
            }
            choosing = false;
        } else if ((m->frame_sum[frame] < m->frame_limit[frame]) && (m->frame_child[frame] < cgc_bnb_nodes[node].end)) {
            choosing = cgc_descend(run);
        } else {
            cgc_conclude(run, node);
            choosing = true;
        }
    }
    if (m->frame_solved[0] != 0U) {
        cgc_complete(run, true);
    }
    if (!run->stopped) {
        run->lower = run->upper;
    }
}

/* Shift costs for as long as that pays, and add the cells that it took to `work`. */
static inline void cgc_tighten(cgc_run_t *run, uint32_t *work)
{
    const cgc_cost_t *const bound = &run->memory->unary[0];
    bool pays = true;
    for (size_t sweep = 0U; pays && (sweep < CGC_SWEEPS); sweep++) {
        const cgc_cost_t before = *bound;
        *work += (uint32_t)cgc_shift(run);
        pays = (*bound < run->upper) &&
               ((CGC_BNB_ROUNDS == 0) || ((*bound - before) > ((run->upper - before) / CGC_WORTH_A_SWEEP)));
    }
    cgc_raise_lower(run, *bound);
}

/* Search in rounds, each with a stronger heuristic and more steps than the last, so that an easy case never pays for
 * a large heuristic. The round with the largest that fits has all the steps that are left. */
static inline void cgc_rounds(cgc_run_t *run, uint64_t step_limit)
{
    size_t cells = CGC_BNB_FIRST_CELLS;
    bool more = true;
    while (more) {
        uint32_t work = 0U;
        bool last = cells >= CGC_BNB_MOST_CELLS;
        if (CGC_BNB_SHIFTS != 0) {
            cgc_tighten(run, &work);
        }
        if (run->lower < run->upper) {
            while ((cells > 0U) && !cgc_build_heuristic(run, cells, &work)) {
                cells /= 2U;
                last = true;
            }
            if (cells == 0U) {
                cgc_empty_buckets(run);
            }
            cgc_raise_lower(run, run->memory->settled[0]);
            cgc_complete(run, false);
        }
        if (run->lower < run->upper) {
            const uint64_t share = run->counters->expanded + CGC_BNB_NODES + (work / CGC_CELLS_PER_STEP);
            cgc_search(run, (last || (share > step_limit)) ? step_limit : share);
        }
        more = (run->lower < run->upper) && (run->counters->expanded < step_limit);
        cells = (cells > (CGC_BNB_MOST_CELLS / CGC_ROUND_GROWTH)) ? CGC_BNB_MOST_CELLS : (cells * CGC_ROUND_GROWTH);
    }
}

/* The whole query, once the registers hold the evidence. It writes the result only if it returns OK or NOT_PROVEN. */
static inline uint8_t cgc_branch_and_bound(const cgc_evidence_t *evidence, cgc_memory_t *m, cgc_state_t registers[],
                                           uint64_t step_limit, cgc_explanation_t *result, cgc_search_t *search)
{
    cgc_counters_t counters;
    cgc_run_t run;
    uint8_t status = CGC_IMPOSSIBLE;
    counters.expanded = cgc_no_cost();
    counters.cached = cgc_no_cost();
    counters.hits = cgc_no_cost();
    counters.pruned = cgc_no_cost();
    run.memory = m;
    run.registers = registers;
    run.counters = &counters;
    run.upper = CGC_NEVER;
    run.lower = 0U;
    cgc_load(&run);
    cgc_wide_t scale;
    (void)cgc_wide_load(&scale, CGC_ENTRY_ONE);
#if CGC_SOFT_INPUTS > 0
    cgc_load_likelihoods(m, evidence, &scale);
#else
    (void)evidence;
#endif
    /* The search copies states of subtrees that it leaves to the heuristic, so they must be valid ones. */
    for (size_t i = 0U; i < (sizeof m->solutions / sizeof m->solutions[0]); i++) {
        m->solutions[i] = (cgc_state_t)cgc_no_cost();
    }
    cgc_rounds(&run, step_limit);
#if CGC_SOFT_INPUTS > 0
    cgc_scaled_t most;
    cgc_write_probability(cgc_least(run.lower, run.upper), &scale, &most);
    if (cgc_out_of_reach(evidence, &most)) {
        status = CGC_BAD_EVIDENCE;
    } else
#endif
    if (cgc_least(run.lower, run.upper) != CGC_NEVER) {
        status = (run.lower < run.upper) ? CGC_NOT_PROVEN : CGC_OK;
        cgc_write_probability(run.upper, &scale, &result->p);
        cgc_explain(cgc_variables, CGC_VARIABLES, registers, (run.upper == CGC_NEVER) ? CGC_NO_VARIABLE : 0U, result->state);
        cgc_write_probability(cgc_least(run.lower, run.upper), &scale, &search->bound);
        search->counters.expanded = counters.expanded;
        search->counters.cached = counters.cached;
        search->counters.hits = counters.hits;
        search->counters.pruned = counters.pruned;
    } else {
        /* The evidence is impossible. */
    }
    return status;
}

#endif
