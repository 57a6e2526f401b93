/* Between the caller's evidence and the registers. It reads the model's cgc_variables and cgc_origins.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_EVIDENCE_H
#define CGC_EVIDENCE_H

/* A constant of the header holds a variable's number in its high half, and a state in its low half. */
CGC_INLINE size_t cgc_variable_in(uint32_t constant) { return (size_t)(constant >> 16U); }
CGC_INLINE size_t cgc_state_in(uint32_t constant) { return (size_t)(constant & 0xFFFFU); }

/* Whether a constant names a state of one of the first `count` variables, and that variable has all of `flags`. */
static inline bool cgc_names_state(uint32_t constant, size_t count, uint8_t flags)
{
    const size_t v = cgc_variable_in(constant);
    return (v < count) && (cgc_state_in(constant) < cgc_variables[v].states) &&
           ((cgc_variables[v].flags & flags) == flags);
}

CGC_INLINE bool cgc_drops_states(const CGC_ROM cgc_variable_t *variable)
{
    return (CGC_DROPS_STATES != 0) && (variable->kept != variable->states);
}

/* The number that the header gives to a kept state. */
CGC_INLINE size_t cgc_state_of(const CGC_ROM cgc_variable_t *variable, size_t kept)
{
    const CGC_ROM cgc_state_t *const origins = &cgc_origins[variable->origin];
    return cgc_drops_states(variable) ? origins[kept] : kept;
}

#if CGC_SOFT_INPUTS > 0
static inline bool cgc_likelihoods_valid(const cgc_evidence_t *evidence)
{
    bool valid = true;
    size_t soft = 0U;
    size_t start = 0U;
    for (size_t v = 0U; v != CGC_INPUTS; v++) {
        if ((cgc_variables[v].flags & CGC_SOFT) != 0U) {
            for (size_t i = 0U; (evidence->weighted[soft] != 0U) && (i < cgc_variables[v].states); i++) {
                valid = valid && cgc_is_likelihood(evidence->likelihood[start + i]);
            }
            start += cgc_variables[v].states;
            soft++;
        }
    }
    return valid;
}

/* A soft input's place among the soft inputs, and that of its first likelihood. */
typedef struct {
    size_t input;
    size_t likelihood;
} cgc_soft_place_t;

static inline cgc_soft_place_t cgc_soft_place(size_t variable)
{
    cgc_soft_place_t place;
    place.input = 0U;
    place.likelihood = 0U;
    for (size_t v = 0U; v < variable; v++) {
        if ((cgc_variables[v].flags & CGC_SOFT) != 0U) {
            place.input++;
            place.likelihood += cgc_variables[v].states;
        }
    }
    return place;
}

static inline void cgc_set_likelihood(cgc_evidence_t *evidence, uint32_t constant, cgc_likelihood_t likelihood)
{
    const size_t variable = cgc_variable_in(constant);
    const cgc_soft_place_t place = cgc_soft_place(variable);
    for (size_t i = 0U; (evidence->weighted[place.input] == 0U) && (i < cgc_variables[variable].states); i++) {
        evidence->likelihood[place.likelihood + i] = cgc_neutral_likelihood();
    }
    evidence->weighted[place.input] = 1U;
    evidence->likelihood[place.likelihood + cgc_state_in(constant)] = likelihood;
}

/* Write each soft input's likelihoods to `wide`, or, if that is NULL, to `plain`. A plain pass is certified only
 * with factors of at most one, so those are divided by their largest. Returns what P(e) must be multiplied by. */
static inline cgc_wide_t cgc_weigh(const cgc_evidence_t *evidence, cgc_probability_t plain[], cgc_wide_t wide[])
{
    cgc_wide_t scale = cgc_wide_one();
    size_t soft = 0U;
    size_t start = 0U;
    size_t cell = 0U;
    for (size_t v = 0U; v != CGC_INPUTS; v++) {
        const CGC_ROM cgc_variable_t *const variable = &cgc_variables[v];
        if ((variable->flags & CGC_SOFT) != 0U) {
            const cgc_likelihood_t *const given = &evidence->likelihood[start];
            const bool weighted = evidence->weighted[soft] != 0U;
            cgc_wide_t largest = cgc_wide_zero();
            for (size_t i = 0U; weighted && (i < variable->states); i++) {
                largest = cgc_wide_max(largest, cgc_wide_likelihood(given[i]));
            }
            if ((wide != NULL) || cgc_wide_is_zero(largest)) {
                largest = cgc_wide_one();
            }
            for (size_t i = 0U; i < variable->kept; i++) {
                const cgc_wide_t value = weighted ? cgc_wide_likelihood(given[cgc_state_of(variable, i)]) : largest;
                if (wide != NULL) {
                    cgc_wide_put(wide, cell, value);
                } else {
                    plain[cell] = cgc_wide_share(value, cgc_wide_divisor(largest));
                }
                cell++;
            }
            scale = cgc_wide_mul(scale, largest);
            start += variable->states;
            soft++;
        }
    }
    return scale;
}
#endif

/* The states that an evidence code allows run from cgc_first up to cgc_end. */
CGC_INLINE size_t cgc_first(size_t code) { return (code == 0U) ? 0U : (code - 1U); }
CGC_INLINE size_t cgc_end(size_t code, size_t states) { return (code == 0U) ? states : code; }

/* Where a code's row starts in a table of gates: a row of ones, and then a single one amid zeros. */
CGC_INLINE size_t cgc_gate(size_t code, size_t states) { return (code == 0U) ? 0U : ((2U * states) - code); }

/* Check the evidence, whatever its bytes, and set the variables' registers from it. */
CGC_INLINE uint8_t cgc_observe(const cgc_evidence_t *evidence, cgc_state_t registers[])
{
    volatile cgc_state_t *const zeroed = registers; /* so that the last loop is no call to memset */
    unsigned bad = evidence->rejected;
    unsigned impossible = 0U;
    registers[0] = 0U;
    CGC_UNROLL
    for (size_t v = 0U; v != CGC_INPUTS; v++) {
        const CGC_ROM cgc_variable_t *const variable = &cgc_variables[v];
        const size_t given = evidence->state[v];
        size_t code = given;
        bad |= (given > variable->states) ? 1U : 0U;
        bad |= ((given == 0U) && ((variable->flags & CGC_REQUIRED) != 0U)) ? 1U : 0U;
        if (cgc_drops_states(variable)) {
            code = 0U;
            for (size_t i = 0U; i < variable->kept; i++) {
                code = ((cgc_state_of(variable, i) + 1U) != given) ? code : (i + 1U);
            }
            impossible |= ((given != 0U) && (code == 0U)) ? 1U : 0U;
        }
        registers[CGC_FIRST_VARIABLE + v] = (cgc_state_t)(code - (((variable->flags & CGC_INDEXED) != 0U) ? 1U : 0U));
    }
    for (size_t slot = CGC_FIRST_VARIABLE + CGC_INPUTS; slot < CGC_FIRST_COUNTER; slot++) {
        zeroed[slot] = 0U;
    }
#if CGC_SOFT_INPUTS > 0
    bad |= cgc_likelihoods_valid(evidence) ? 0U : 1U;
#endif
    return (bad != 0U) ? CGC_BAD_EVIDENCE : ((impossible != 0U) ? CGC_IMPOSSIBLE : CGC_OK);
}

#if CGC_CHECKS_TALLIES
/* Whether each tally of a plain pass reaches `least`, or is zero where `zeros` allows that. An observed output needs
 * no test: its tallies are P(e) and exact zeros. */
CGC_APART bool cgc_tallies_reach(const cgc_plain_t tallies[], const cgc_state_t registers[], cgc_plain_t least, bool zeros)
{
    const cgc_plain_t *tally = tallies;
    bool reach = true;
    for (size_t v = 0U; v != CGC_VARIABLES; v++) {
        const CGC_ROM cgc_variable_t *const variable = &cgc_variables[v];
        if ((variable->flags & CGC_OUTPUT) != 0U) {
            const bool observed = ((variable->flags & CGC_REQUIRED) != 0U) ||
                                  (((v + 1U) <= CGC_INPUTS) && (registers[CGC_FIRST_VARIABLE + v] != 0U));
            for (size_t i = 0U; !observed && (i < variable->kept); i++) {
                reach = reach && ((tally[i] >= least) || (zeros && cgc_plain_is_zero(tally[i])));
            }
            tally = &tally[variable->kept];
        }
    }
    return reach;
}
#endif

#if CGC_MAXIMA
/* Write one more than the picked state of each variable that has all of `flags`, and zero for the others. */
static inline void cgc_explain(const cgc_state_t registers[], uint8_t flags, cgc_state_t states[])
{
    for (size_t v = 0U; v != CGC_VARIABLES; v++) {
        const CGC_ROM cgc_variable_t *const variable = &cgc_variables[v];
        const size_t code = registers[CGC_FIRST_VARIABLE + v];
        /* A variable with one possible state is never picked, so its register may still be zero. */
        const size_t kept = ((variable->flags & CGC_INDEXED) != 0U) ? code : cgc_first(code);
        states[v] = ((variable->flags & flags) == flags) ? (cgc_state_t)(cgc_state_of(variable, kept) + 1U) : 0U;
    }
}
#endif

#endif
