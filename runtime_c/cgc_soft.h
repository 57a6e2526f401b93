/* The likelihoods of soft inputs. Each function takes the variables, of which the first `inputs` are the inputs.
 *
 * The evidence holds a likelihood as a weight, which has an exponent of its own. No exponent is further than
 * CGC_WEIGHT_REACH from zero, so that those of all the inputs can be added.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_SOFT_H
#define CGC_SOFT_H

/* Each kind of weight has these functions. Stores are volatile, so that no loop of them becomes a call to memset.
 *
 *   write_weight(out, mantissa, exponent)     out = mantissa * 2^exponent; the mantissa is zero or has its top bit set
 *   write_likelihood(out, mantissa, exponent) the same, for any mantissa of the caller's kind
 *   read_weight(out, weight)                  out = the weight, in wide arithmetic
 *   is_weight(weight)                         whether its mantissa is valid
 *   weighs_nothing(weight)                    whether it is zero
 */
#if CGC_FILTER /* which would repeat a float's rounding in every step, so its weights have 64 bits */

CGC_INLINE void cgc_write_weight(volatile cgc_weight_t *out, uint64_t mantissa, int32_t exponent)
{
    out->high = (uint32_t)(mantissa >> 32U);
    out->low = (uint32_t)mantissa;
    out->exponent = exponent;
}

CGC_APART void cgc_write_likelihood(cgc_weight_t *out, cgc_mantissa_t mantissa, int32_t exponent)
{
    cgc_wide_t value;
    cgc_wide_import(&value, mantissa, exponent);
    cgc_write_weight(out, cgc_joined(value.high, value.low), cgc_wide_is_zero(&value) ? 0 : cgc_exponent(&value));
}

CGC_INLINE bool cgc_weighs_nothing(const cgc_weight_t *weight) { return (weight->high | weight->low) == 0U; }

CGC_INLINE bool cgc_is_weight(const cgc_weight_t *weight)
{
    return cgc_weighs_nothing(weight) || (weight->high >= CGC_TOP_BIT);
}

CGC_INLINE void cgc_read_weight(cgc_wide_t *out, const cgc_weight_t *weight)
{
    cgc_set(out, weight->high, weight->low, (weight->high == 0U) ? 0U : ((uint32_t)weight->exponent + CGC_BIAS));
}

#else

CGC_INLINE void cgc_write_likelihood(volatile cgc_weight_t *out, cgc_mantissa_t mantissa, int32_t exponent)
{
    out->mantissa = mantissa;
    out->exponent = exponent;
}

CGC_INLINE void cgc_read_weight(cgc_wide_t *out, const cgc_weight_t *weight)
{
    cgc_wide_import(out, weight->mantissa, weight->exponent);
}

#if CGC_REAL_BITS == 0

CGC_INLINE void cgc_write_weight(cgc_weight_t *out, uint64_t mantissa, int32_t exponent)
{
    cgc_write_likelihood(out, (uint32_t)(mantissa >> 32U), exponent + 32);
}

CGC_INLINE bool cgc_weighs_nothing(const cgc_weight_t *weight) { return weight->mantissa == 0U; }

CGC_INLINE bool cgc_is_weight(const cgc_weight_t *weight)
{
    (void)weight;
    return true;
}

#else

/* The float is from a half up to one. Its hidden bit adds the last one to its exponent, and so may its rounding. */
CGC_INLINE void cgc_write_weight(cgc_weight_t *out, uint64_t mantissa, int32_t exponent)
{
    const cgc_bits_t top = (cgc_bits_t)(mantissa >> (64U - (uint32_t)CGC_REAL_BITS));
    const cgc_bits_t halves = top >> (((uint32_t)CGC_REAL_BITS - 2U) - CGC_FRACTION_BITS);
    union {
        cgc_mantissa_t real;
        cgc_bits_t bits;
    } both;
    both.bits = (top == 0U) ? 0U : ((((cgc_bits_t)CGC_REAL_BIAS - 2U) << CGC_FRACTION_BITS) + ((halves + 1U) >> 1U));
    cgc_write_likelihood(out, both.real, exponent + 64);
}

CGC_INLINE bool cgc_weighs_nothing(const cgc_weight_t *weight) { return (cgc_bits_of(weight->mantissa) << 1U) == 0U; }
CGC_INLINE bool cgc_is_weight(const cgc_weight_t *weight) { return cgc_is_mantissa(weight->mantissa); }

#endif
#endif

/* One input's weights. Any that were too small have been raised to the least, so the largest must be far above that. */
CGC_APART bool cgc_weights_valid(const cgc_weight_t weights[], size_t count)
{
    bool valid = true;
    bool some = false;
    bool large = false;
    CGC_ROLLED
    for (size_t i = 0U; i != count; i++) {
        const int32_t exponent = weights[i].exponent;
        const bool counts = !cgc_weighs_nothing(&weights[i]);
        valid = valid && cgc_is_weight(&weights[i]);
        valid = valid && (exponent >= (-CGC_WEIGHT_REACH - 64)) && (exponent <= (CGC_WEIGHT_REACH + 64));
        some = some || counts;
        large = large || (counts && (exponent > -(CGC_WEIGHT_REACH / 2)));
    }
    return valid && (large == some);
}

CGC_ROUTINE bool cgc_likelihoods_valid(const CGC_ROM cgc_variable_t variables[], size_t inputs,
                                       const cgc_evidence_t *evidence)
{
    bool valid = true;
    size_t soft = 0U;
    size_t start = 0U;
    CGC_ROLLED
    for (size_t v = 0U; v != inputs; v++) {
        if ((variables[v].flags & CGC_SOFT) != 0U) {
            if (evidence->weighted[soft] != 0U) {
                valid = valid && cgc_weights_valid(&evidence->likelihood[start], variables[v].states);
            } else {
                valid = valid && ((variables[v].flags & CGC_MUST_READ) == 0U);
            }
            start += variables[v].states;
            soft++;
        }
    }
    return valid;
}

/* Whether an answer may owe its size to a weight that was raised to the least, and so would be wrong. That is when
 * other evidence has ruled out every state that the input finds at all likely. */
CGC_APART bool cgc_rests_on_the_least(const cgc_weight_t weights[], size_t count, int32_t answer_exponent)
{
    bool raised = false;
    CGC_ROLLED
    for (size_t i = 0U; (answer_exponent < (-3 * (CGC_WEIGHT_REACH / 4))) && (i != count); i++) {
        raised = raised || (weights[i].exponent <= (1 - CGC_WEIGHT_REACH));
    }
    return raised;
}

CGC_INLINE bool cgc_out_of_reach(const cgc_evidence_t *evidence, const cgc_scaled_t *answer)
{
    const size_t count = sizeof evidence->likelihood / sizeof evidence->likelihood[0];
    return cgc_rests_on_the_least(evidence->likelihood, count, answer->exponent);
}

CGC_APART bool cgc_wide_out_of_reach(const cgc_evidence_t *evidence, const cgc_wide_t *answer)
{
    cgc_scaled_t scaled;
    cgc_wide_export(&scaled, answer);
    return cgc_out_of_reach(evidence, &scaled);
}

/* A soft input's place among the soft inputs. That of its first likelihood goes to `start`. */
CGC_APART size_t cgc_soft_place(const CGC_ROM cgc_variable_t variables[], size_t variable, size_t *start)
{
    size_t soft = 0U;
    *start = 0U;
    CGC_ROLLED
    for (size_t v = 0U; v < variable; v++) {
        if ((variables[v].flags & CGC_SOFT) != 0U) {
            soft++;
            *start += variables[v].states;
        }
    }
    return soft;
}

/* The weight of the state that a constant names; NULL unless that is of a soft input. Its others start at one. */
CGC_APART cgc_weight_t *cgc_weight_of(cgc_evidence_t *evidence, uint32_t state)
{
    cgc_weight_t *weight = NULL;
    if (cgc_names_state(state, CGC_INPUTS, CGC_SOFT)) {
        const size_t variable = cgc_variable_in(state);
        size_t start;
        const size_t soft = cgc_soft_place(cgc_variables, variable, &start);
        CGC_ROLLED
        for (size_t i = 0U; (evidence->weighted[soft] == 0U) && (i < cgc_variables[variable].states); i++) {
            cgc_write_weight(&evidence->likelihood[start + i], 0x8000000000000000U, -63);
        }
        evidence->weighted[soft] = 1U;
        weight = &evidence->likelihood[start + cgc_state_in(state)];
    }
    return weight;
}

/* Read the likelihood of one state. They are all one for an input that has been given none. */
CGC_APART void cgc_read_likelihood(cgc_wide_t *out, const cgc_weight_t *given, bool weighted)
{
    if (weighted) {
        cgc_read_weight(out, given);
    } else {
        (void)cgc_wide_load(out, CGC_ENTRY_ONE);
    }
}

/* Write the likelihood of each kept state of each soft input. */
CGC_APART void cgc_weigh(const CGC_ROM cgc_variable_t variables[], size_t inputs, const cgc_evidence_t *evidence,
                         cgc_wide_t weights[])
{
    const cgc_weight_t *given = evidence->likelihood;
    size_t soft = 0U;
    size_t cell = 0U;
    CGC_ROLLED
    for (size_t v = 0U; v != inputs; v++) {
        const CGC_ROM cgc_variable_t *const variable = &variables[v];
        if ((variable->flags & CGC_SOFT) != 0U) {
            for (size_t i = 0U; i < variable->kept; i++) {
                cgc_read_likelihood(&weights[cell], &given[cgc_state_of(variable, i)], evidence->weighted[soft] != 0U);
                cell++;
            }
            given = &given[variable->states];
            soft++;
        }
    }
}

#if CGC_PLAIN
/* The same for a plain pass. That is certified only with factors of at most one, so each input's are divided by their
 * largest, and `scale` is multiplied by it. */
CGC_APART void cgc_weigh_plain(const CGC_ROM cgc_variable_t variables[], size_t inputs, const cgc_evidence_t *evidence,
                               cgc_plain_t weights[], cgc_wide_t *scale)
{
    const cgc_weight_t *given = evidence->likelihood;
    size_t soft = 0U;
    size_t cell = 0U;
    CGC_ROLLED
    for (size_t v = 0U; v != inputs; v++) {
        const CGC_ROM cgc_variable_t *const variable = &variables[v];
        if ((variable->flags & CGC_SOFT) != 0U) {
            const bool weighted = evidence->weighted[soft] != 0U;
            cgc_wide_t value;
            cgc_wide_t largest;
            cgc_read_likelihood(&largest, given, weighted);
            for (size_t i = 1U; weighted && (i < variable->states); i++) {
                cgc_read_likelihood(&value, &given[i], true);
                cgc_wide_copy(&largest, cgc_wide_below(&largest, &value) ? &value : &largest);
            }
            if (cgc_wide_is_zero(&largest)) {
                cgc_read_likelihood(&largest, given, false);
            }
            for (size_t i = 0U; i < variable->kept; i++) {
                cgc_read_likelihood(&value, &given[cgc_state_of(variable, i)], weighted);
                weights[cell] = cgc_wide_share(&value, &largest);
                cell++;
            }
            cgc_wide_product(scale, scale, &largest);
            CGC_COUNT(1U);
            given = &given[variable->states];
            soft++;
        }
    }
}
#endif

#endif
