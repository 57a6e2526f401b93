/* Gaussian sensors. A reading becomes a weight for each joint state of the sensor's parents: its density there. The work
 * is done on logarithms, so an outlier is never impossible. It reads the model's cgc_normals.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_GAUSSIAN_H
#define CGC_GAUSSIAN_H

/* A state has four words. A reading is first scaled to the state's own fixed point, which has its mean in it. */
#define CGC_NORMAL_MEAN 0U     /* its size in that fixed point, which is at most 2^60 */
#define CGC_NORMAL_SLOPE 1U    /* turns a distance into w, with 46 fraction bits: the density falls as 2^-(w * w) */
#define CGC_NORMAL_FRACTION 2U /* of log2 of the density at the mean */
#define CGC_NORMAL_REST 3U     /* 16 bits each, from the top: the mean's sign, and the three below plus CGC_NORMAL_BIAS */
#define CGC_NORMAL_WORDS 4U
#define CGC_NORMAL_BIAS 1024

CGC_INLINE int32_t cgc_unbiased(uint32_t half) { return (int32_t)(uint16_t)half - CGC_NORMAL_BIAS; }

/* A routine of its own, as avr-gcc 5 fails on 64 bits at a fixed offset in program memory. */
CGC_APART uint64_t cgc_normal_word(const CGC_ROM uint64_t normal[], size_t which) { return normal[which]; }

CGC_APART void cgc_write_density(cgc_weight_t *out, const CGC_ROM uint64_t normal[], const cgc_real_t *reading)
{
    const uint64_t rest = cgc_normal_word(normal, CGC_NORMAL_REST);
    const uint32_t upper = (uint32_t)(rest >> 32U);
    const uint32_t lower = (uint32_t)rest;
    const int32_t point = cgc_unbiased(upper) + reading->exponent; /* the fraction bits of the fixed point */
    const int32_t lift = cgc_unbiased(lower >> 16U);               /* those that a large mean left no room for */
    int32_t whole = -2 * CGC_WEIGHT_REACH;                         /* until it is found to be within reach */
    uint64_t fraction = 0U;
    if (point < 0) {
        const uint64_t mean = cgc_normal_word(normal, CGC_NORMAL_MEAN);
        const uint64_t size = cgc_shifted(reading->magnitude, point);
        const bool same_side = reading->negative == ((upper >> 16U) != 0U);
        uint64_t distance;
        if (!same_side) {
            distance = size + mean;
        } else if (size > mean) {
            distance = size - mean;
        } else {
            distance = mean - size;
        }
        if (cgc_shifted(distance, lift - 61) == 0U) {
            /* Near the mean, where a filter adds up small differences, the square has more fraction bits. */
            const uint64_t slope = cgc_normal_word(normal, CGC_NORMAL_SLOPE);
            const uint64_t w = cgc_top_half_of(cgc_shifted(distance, lift), slope);
            const int32_t room = ((uint32_t)(w >> 32U) < 0x00200000U) ? (int32_t)11 : (int32_t)3;
            const uint64_t high = cgc_shifted(w, room);
            const uint64_t square = cgc_top_half_of(high, high);
            const uint64_t part = cgc_shifted(square, 36 - (2 * room));
            const uint64_t at_mean = cgc_normal_word(normal, CGC_NORMAL_FRACTION);
            fraction = at_mean - part;
            whole = cgc_unbiased(lower) - (int32_t)(uint32_t)cgc_shifted(square, -28 - (2 * room));
            whole -= (part > at_mean) ? 1 : 0;
        }
    }
    cgc_write_power(out, whole, fraction);
}

/* Record a reading of the input `variable`, which is a sensor. False if it is too far from every mean. */
CGC_APART bool cgc_sense(cgc_evidence_t *evidence, size_t variable, const cgc_real_t *reading)
{
    const size_t states = cgc_variables[variable].states;
    size_t start;
    evidence->weighted[cgc_soft_place(cgc_variables, variable, &start)] = 1U;
    CGC_ROLLED
    for (size_t i = start; i != (start + states); i++) {
        const size_t first_word = (i - CGC_FIRST_SENSOR_WEIGHT) * CGC_NORMAL_WORDS;
        cgc_write_density(&evidence->likelihood[i], &cgc_normals[first_word], reading);
    }
    return cgc_weights_valid(&evidence->likelihood[start], states);
}

/* The same for the caller's constant and number. One of the latter counts as 2^-shift * `unit`, if that is not zero. */
CGC_APART uint8_t cgc_observe_reading(cgc_evidence_t *evidence, uint32_t sensor, cgc_reading_t reading, uint64_t unit,
                                      int32_t shift)
{
    cgc_real_t real;
    bool taken = cgc_names_state(sensor & 0xFFFF0000U, CGC_INPUTS, CGC_SENSOR) && cgc_split(&real, reading);
    if (taken) {
        if ((CGC_REAL_BITS == 0) && (unit != 0U)) {
            real.magnitude = cgc_top_half_of(real.magnitude, unit);
            real.exponent += 64 - shift;
        }
        taken = cgc_sense(evidence, cgc_variable_in(sensor), &real);
    }
    return cgc_verdict(evidence, taken);
}

#endif
