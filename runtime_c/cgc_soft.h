/* The likelihoods of soft inputs. Each function takes the variables, of which the first `inputs` are the inputs.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_SOFT_H
#define CGC_SOFT_H

CGC_ROUTINE bool cgc_likelihoods_valid(const CGC_ROM cgc_variable_t variables[], size_t inputs,
                                       const cgc_evidence_t *evidence)
{
    bool valid = true;
    size_t soft = 0U;
    size_t start = 0U;
    for (size_t v = 0U; v != inputs; v++) {
        if ((variables[v].flags & CGC_SOFT) != 0U) {
            for (size_t i = 0U; (evidence->weighted[soft] != 0U) && (i < variables[v].states); i++) {
                valid = valid && cgc_is_likelihood(&evidence->likelihood[start + i]);
            }
            start += variables[v].states;
            soft++;
        }
    }
    return valid;
}

/* A soft input's place among the soft inputs. That of its first likelihood goes to `start`. */
CGC_APART size_t cgc_soft_place(const CGC_ROM cgc_variable_t variables[], size_t variable, size_t *start)
{
    size_t soft = 0U;
    *start = 0U;
    for (size_t v = 0U; v < variable; v++) {
        if ((variables[v].flags & CGC_SOFT) != 0U) {
            soft++;
            *start += variables[v].states;
        }
    }
    return soft;
}

/* Read the likelihood of one state. They are all one for an input that has been given none. */
CGC_APART void cgc_read_likelihood(cgc_wide_t *out, const cgc_likelihood_t *given, bool weighted)
{
    if (weighted) {
        cgc_wide_import(out, CGC_MANTISSA_OF(*given), CGC_EXPONENT_OF(*given));
    } else {
        (void)cgc_wide_load(out, CGC_ENTRY_ONE);
    }
}

/* Write the likelihood of each kept state of each soft input. */
CGC_APART void cgc_weigh(const CGC_ROM cgc_variable_t variables[], size_t inputs, const cgc_evidence_t *evidence,
                         cgc_wide_t weights[])
{
    const cgc_likelihood_t *given = evidence->likelihood;
    size_t soft = 0U;
    size_t cell = 0U;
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
    const cgc_likelihood_t *given = evidence->likelihood;
    size_t soft = 0U;
    size_t cell = 0U;
    for (size_t v = 0U; v != inputs; v++) {
        const CGC_ROM cgc_variable_t *const variable = &variables[v];
        if ((variable->flags & CGC_SOFT) != 0U) {
            const bool weighted = evidence->weighted[soft] != 0U;
            const cgc_likelihood_t *largest = given;
            cgc_wide_t divisor;
            for (size_t i = 1U; weighted && (i < variable->states); i++) {
                largest = (given[i] > *largest) ? &given[i] : largest;
            }
            cgc_read_likelihood(&divisor, largest, weighted && !cgc_plain_is_zero(*largest));
            for (size_t i = 0U; i < variable->kept; i++) {
                cgc_wide_t value;
                cgc_read_likelihood(&value, &given[cgc_state_of(variable, i)], weighted);
                weights[cell] = cgc_wide_share(&value, &divisor);
                cell++;
            }
            cgc_wide_product(scale, scale, &divisor);
            CGC_COUNT(1U);
            given = &given[variable->states];
            soft++;
        }
    }
}
#endif

#endif
