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
CGC_APART bool cgc_names_state(uint32_t constant, size_t count, uint8_t flags)
{
    const size_t v = cgc_variable_in(constant);
    return (v < count) && (cgc_state_in(constant) < cgc_variables[v].states) &&
           ((cgc_variables[v].flags & flags) == flags);
}

/* The status of a function that records evidence. One that refused it marks the evidence, so that no answer ignores that. */
CGC_INLINE uint8_t cgc_verdict(cgc_evidence_t *evidence, bool taken)
{
    if (!taken) {
        evidence->rejected = 1U;
    }
    return taken ? CGC_OK : CGC_BAD_EVIDENCE;
}

CGC_INLINE bool cgc_drops_states(const CGC_ROM cgc_variable_t *variable)
{
    return (CGC_DROPS_STATES != 0) && ((variable->flags & CGC_DROPS) != 0U);
}

/* The number that the header gives to a kept state. */
CGC_INLINE size_t cgc_state_of(const CGC_ROM cgc_variable_t *variable, size_t kept)
{
    const CGC_ROM cgc_state_t *const origins = &cgc_origins[variable->origin];
    return cgc_drops_states(variable) ? origins[kept] : kept;
}

/* Move the posteriors of a variable's kept states to their own places, with zeros between. */
CGC_INLINE void cgc_spread(const CGC_ROM cgc_variable_t *variable, cgc_probability_t posterior[])
{
    size_t left = variable->kept;
    CGC_ROLLED
    for (size_t end = variable->states; end != 0U; end--) {
        const bool kept = (left != 0U) && ((cgc_state_of(variable, left - 1U) + 1U) == end);
        left -= kept ? 1U : 0U;
        posterior[end - 1U] = kept ? posterior[left] : (cgc_probability_t)0;
    }
}

#if CGC_SOFT_INPUTS > 0
#include "cgc_soft.h"
#endif

/* Step the counter of a loop over `states`, and say whether to go round again. Evidence leaves only one round. */
CGC_INLINE bool cgc_again(cgc_state_t *counter, size_t code, size_t states)
{
    (*counter)++;
    return (code == 0U) && (*counter < states);
}

/* An input's code among its kept states, for one among all of them. It is zero for a state that can never occur. */
CGC_INLINE size_t cgc_kept_code(const CGC_ROM cgc_variable_t *variable, size_t given)
{
    size_t code = given;
    if (cgc_drops_states(variable)) {
        code = 0U;
        CGC_ROLLED
        for (size_t i = 0U; i < variable->kept; i++) {
            code = ((cgc_state_of(variable, i) + 1U) != given) ? code : (i + 1U);
        }
    }
    return code;
}

/* Check the evidence on the first `inputs` variables, whatever its bytes, and set every register that is read before
 * it is written. */
CGC_ROUTINE uint8_t cgc_observe(const CGC_ROM cgc_variable_t variables[], size_t inputs, const cgc_evidence_t *evidence,
                                cgc_state_t registers[])
{
    volatile cgc_state_t *const zeroed = registers; /* so that the last loop is no call to memset */
    const CGC_ROM cgc_variable_t *variable = variables;
    unsigned bad = evidence->rejected;
    bool impossible = false;
    registers[0] = 0U;
    CGC_UNROLL
    for (size_t v = 0U; v != inputs; v++) {
        const size_t given = evidence->state[v];
        size_t code = given;
        bad |= (given > variable->states) ? 1U : 0U;
        if ((CGC_CHECKS_INPUTS != 0) && ((variable->flags & (CGC_REQUIRED | CGC_DROPS)) != 0U)) {
            if (given == 0U) {
                bad |= (unsigned)variable->flags & CGC_REQUIRED;
            } else {
                code = cgc_kept_code(variable, given);
                impossible = impossible || (code == 0U);
                code -= ((variable->flags & CGC_INDEXED) != 0U) ? 1U : 0U;
            }
        }
        registers[CGC_FIRST_VARIABLE + v] = (cgc_state_t)code;
        variable++;
    }
    CGC_ROLLED
    for (size_t slot = CGC_FIRST_VARIABLE + inputs; slot < CGC_ZEROED; slot++) {
        zeroed[slot] = 0U;
    }
#if CGC_SOFT_INPUTS > 0
    bad |= cgc_likelihoods_valid(variables, inputs, evidence) ? 0U : 1U;
#endif
    return (bad != 0U) ? CGC_BAD_EVIDENCE : (impossible ? CGC_IMPOSSIBLE : CGC_OK);
}

#if CGC_CHECKS_TALLIES
/* Whether each tally of a plain pass reaches `least`, or is zero where `zeros` allows that. An observed output needs
 * no test: its tallies are P(e) and exact zeros. */
CGC_APART bool cgc_tallies_reach(const CGC_ROM cgc_variable_t variables[], size_t count, const cgc_plain_t tallies[],
                                 const cgc_state_t registers[], cgc_plain_t least, bool zeros)
{
    const cgc_plain_t *tally = tallies;
    bool reach = true;
    CGC_ROLLED
    for (size_t v = 0U; v != count; v++) {
        const CGC_ROM cgc_variable_t *const variable = &variables[v];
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
CGC_ROUTINE void cgc_explain(const CGC_ROM cgc_variable_t variables[], size_t count, const cgc_state_t registers[],
                             uint8_t flags, volatile cgc_state_t states[])
{
    CGC_ROLLED
    for (size_t v = 0U; v != count; v++) {
        const CGC_ROM cgc_variable_t *const variable = &variables[v];
        const size_t code = registers[CGC_FIRST_VARIABLE + v];
        /* A variable with one possible state is never picked, so its register may still be zero. */
        const size_t kept = ((variable->flags & CGC_INDEXED) != 0U) ? code : cgc_first(code);
        states[v] = ((variable->flags & flags) == flags) ? (cgc_state_t)(cgc_state_of(variable, kept) + 1U) : 0U;
    }
}
#endif

#endif
