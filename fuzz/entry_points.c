/* A libFuzzer target for one generated model, named "fuzzed". An input is a sequence of calls and of damage to the
 * caller's structs. shape.h says what the model has. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzzed.h"
#include "shape.h"

#define REQUIRE(promise) ((promise) ? (void)0 : broken(#promise, __LINE__))
#define SAME_BYTES(a, b) (memcmp(&(a), &(b), sizeof(a)) == 0)
#define TAKE(object) take(&(object), sizeof(object))
#define MOST_CALLS 64
#define TOLERANCE 1e-4

static const uint8_t *input;
static size_t input_left;
static fuzzed_evidence_t evidence;
static fuzzed_workspace_t workspaces[2];

static void broken(const char *promise, int line)
{
    fprintf(stderr, "entry_points.c:%d: broken promise: %s\n", line, promise);
    abort();
}

/* The next bytes of the input, and zeros after its end. */
static void take(void *object, size_t size)
{
    const size_t count = (size < input_left) ? size : input_left;
    memset(object, 0, size);
    memcpy(object, input, count);
    input += count;
    input_left -= count;
}

static size_t below(size_t count)
{
    uint16_t word = 0;
    take(&word, (count > 256) ? 2 : 1);
    return word % count;
}

static void damage(void *object, size_t size)
{
    uint8_t *const byte = (uint8_t *)object + below(size);
    take(byte, 1);
}

/* Fill an object with up to 16 bytes of the input, over and over. */
static void fill(void *object, size_t size)
{
    size_t done = 1 + below((size < 16) ? size : 16);
    take(object, done);
    for (; done < size; done *= 2) {
        memcpy((uint8_t *)object + done, object, (done < size - done) ? done : size - done);
    }
}

static fuzzed_constant_t constant_of(size_t variable, size_t state) { return (uint32_t)((variable << 16) | state); }

/* Mostly a state of some variable; sometimes any 32 bits. */
static fuzzed_constant_t take_constant(void)
{
    fuzzed_constant_t constant;
    if (below(8) == 7) {
        TAKE(constant);
    } else {
        const size_t variable = below(FUZZED_VARIABLE_COUNT + 1);
        constant = constant_of(variable, below(shape[variable].states));
    }
    return constant;
}

static bool names_state(fuzzed_constant_t constant, unsigned role)
{
    const size_t v = FUZZED_VARIABLE_OF(constant);
    return (v < FUZZED_VARIABLE_COUNT) && (FUZZED_STATE_OF(constant) < shape[v].states) && ((shape[v].roles & role) == role);
}

#if HAS_SOFT
static inline bool is_likelihood(fuzzed_likelihood_t likelihood)
{
#if IS_INT
    return (likelihood.exponent >= -16383) && (likelihood.exponent <= 16383);
#else
    return isfinite(likelihood) && (likelihood >= 0);
#endif
}

/* One input's weights: each is a number within reach, and unless all are zero, one is not tiny. */
static bool are_weights(const fuzzed_weight_t weights[], size_t count)
{
    bool good = true, some = false, large = false;
    for (const fuzzed_weight_t *weight = weights; weight != weights + count; weight++) {
#if HAS_FILTER
        const bool counts = weight->high || weight->low;
        good &= !counts || (weight->high >> 31);
#else
        const bool counts = weight->mantissa != 0;
        good &= isfinite((double)weight->mantissa) && ((double)weight->mantissa >= 0);
#endif
        good &= llabs(weight->exponent) <= REACH + 64;
        some |= counts;
        large |= counts && (weight->exponent > -REACH / 2);
    }
    return good && (large || !some);
}
#endif

/* The header's rule for evidence, written apart from the runtime's. */
static bool evidence_is_bad(void)
{
    bool bad = evidence.rejected != 0;
    for (size_t v = 0; v != FUZZED_INPUT_COUNT; v++) {
        bad |= (evidence.state[v] > shape[v].states) || ((evidence.state[v] == 0) && (shape[v].roles & REQUIRED));
    }
#if HAS_SOFT
    for (size_t v = 0, soft = 0, start = 0; v != FUZZED_INPUT_COUNT; v++) {
        if (shape[v].roles & SOFT) {
            bad |= evidence.weighted[soft] && !are_weights(&evidence.likelihood[start], shape[v].states);
            soft++;
            start += shape[v].states;
        }
    }
#endif
    return bad;
}

/* An answer that may rest on such a weight is refused too. */
static bool has_least_weight(void)
{
    bool found = false;
#if HAS_SOFT
    for (size_t i = 0; i != sizeof evidence.likelihood / sizeof evidence.likelihood[0]; i++) {
        found |= evidence.likelihood[i].exponent <= 1 - REACH;
    }
#endif
    return found;
}

static size_t observed(size_t variable) { return (variable < FUZZED_INPUT_COUNT) ? evidence.state[variable] : 0; }

static void check_status(fuzzed_status_t status)
{
    REQUIRE((status == FUZZED_BAD_EVIDENCE) ? (evidence_is_bad() || has_least_weight())
                                            : (!evidence_is_bad() && ((status == FUZZED_OK) || (status == FUZZED_IMPOSSIBLE))));
}

/* Each check takes the answers from both workspaces. Members are compared one by one, since padding may differ. */
static void check_scaled(const fuzzed_scaled_t *a, const fuzzed_scaled_t *b)
{
    REQUIRE(isfinite((double)a->mantissa) && (a->mantissa > 0));
    REQUIRE(SAME_BYTES(a->mantissa, b->mantissa) && (a->exponent == b->exponent));
}

#if HAS_POSTERIORS || HAS_FILTER
static void check_result(const fuzzed_result_t *a, const fuzzed_result_t *b)
{
    check_scaled(&a->pe, &b->pe);
    REQUIRE(SAME_BYTES(a->posterior, b->posterior));
    for (size_t v = 0; v != FUZZED_VARIABLE_COUNT; v++) {
        double sum = 0;
        for (size_t i = 0; (shape[v].roles & OUTPUT) && (i < shape[v].states); i++) {
            const double p = (double)fuzzed_posterior(a, constant_of(v, i)) / (double)FUZZED_PROBABILITY(1.0);
            REQUIRE((p >= 0) && (p <= 1));
            REQUIRE((p == 0) || (observed(v) == 0) || (observed(v) == i + 1));
            sum += p;
        }
        REQUIRE(!(shape[v].roles & OUTPUT) || (fabs(sum - 1) < TOLERANCE));
    }
    const fuzzed_constant_t constant = take_constant();
    REQUIRE((fuzzed_posterior(a, constant) >= 0) == names_state(constant, OUTPUT));
}
#endif

#if HAS_MPE || HAS_MAP
static void check_explanation(const fuzzed_explanation_t *a, const fuzzed_explanation_t *b, unsigned role)
{
    check_scaled(&a->p, &b->p);
    REQUIRE(SAME_BYTES(a->state, b->state));
    for (size_t v = 0; v != FUZZED_VARIABLE_COUNT; v++) {
        size_t chosen = 0;
        for (size_t i = 0; i < shape[v].states; i++) {
            chosen += fuzzed_chosen(a, constant_of(v, i));
        }
        REQUIRE(chosen == ((shape[v].roles & role) == role));
        REQUIRE((chosen == 0) || (observed(v) == 0) || (observed(v) == a->state[v]));
    }
    const fuzzed_constant_t constant = take_constant();
    REQUIRE(!fuzzed_chosen(a, constant) || names_state(constant, role));
}
#endif

/* Make `call` once with each workspace, leaving its status in `status`. `check` sees the answers as `a` and `b`. */
#define ASK(type, call, check) \
    do { \
        type a, b, before; \
        fuzzed_status_t statuses[2]; \
        fill(&before, sizeof before); \
        fill(&workspaces[0], sizeof workspaces[0]); /* the other keeps what the last call left */ \
        for (int turn = 0; turn < 2; turn++) { \
            fuzzed_workspace_t *const workspace = &workspaces[turn]; \
            type *const result = memcpy(turn ? &b : &a, &before, sizeof before); \
            statuses[turn] = call; \
        } \
        status = statuses[0]; \
        REQUIRE(statuses[0] == statuses[1]); \
        if (status == FUZZED_OK) { \
            check; \
        } else { \
            REQUIRE(SAME_BYTES(a, before) && SAME_BYTES(b, before)); \
        } \
    } while (0)

#if HAS_FILTER
static fuzzed_belief_t belief;
static bool belief_is_sound; /* whether only the model has written it */

static void ask(void)
{
    fuzzed_status_t status;
    fuzzed_belief_t first, second;
    memcpy(&first, &belief, sizeof belief);
    memcpy(&second, &belief, sizeof belief);
    ASK(fuzzed_result_t, fuzzed_step(&evidence, workspace, turn ? &second : &first, result), check_result(&a, &b));
    if (belief_is_sound || (status != FUZZED_BAD_BELIEF)) {
        check_status(status);
    }
    REQUIRE(SAME_BYTES(first, second));
    REQUIRE((status == FUZZED_OK) || SAME_BYTES(first, belief));
    memcpy(&belief, &first, sizeof belief);
}

static void start_belief(void)
{
    fill(&belief, sizeof belief);
    fuzzed_init(&belief);
    belief_is_sound = true;
}

/* Save the belief, perhaps damage or cut the bytes, and load them. */
static void reload(void)
{
    const fuzzed_belief_t before = belief;
    uint8_t whole[FUZZED_BELIEF_BYTES];
    fuzzed_save_belief(&belief, whole);
    const size_t harm = below(4), size = (harm == 1) ? below(sizeof whole) : sizeof whole;
    if (harm == 2) {
        damage(whole, sizeof whole);
    }
    uint8_t *const bytes = memcpy(malloc(size + !size), whole, size); /* so that reading past its end is caught */
    const fuzzed_status_t status = fuzzed_load_belief(&belief, bytes, size);
    free(bytes);
    REQUIRE((status == FUZZED_OK) || ((status == FUZZED_BAD_BELIEF) && SAME_BYTES(belief, before)));
    REQUIRE(!belief_is_sound || (harm == 1) || (harm == 2) || ((status == FUZZED_OK) && SAME_BYTES(belief, before)));
    belief_is_sound |= status == FUZZED_OK;
}

/* Each carried variable is certain of some state, and then perhaps the list is damaged. */
static void start_from_marginals(void)
{
    const fuzzed_belief_t before = belief;
    fuzzed_marginal_t marginals[FUZZED_VARIABLE_COUNT];
    size_t count = 0;
    for (size_t v = 0; v != FUZZED_VARIABLE_COUNT; v++) {
        if (shape[v].roles & CARRIED) {
            marginals[count++] = (fuzzed_marginal_t){constant_of(v, below(shape[v].states)), FUZZED_PROBABILITY(1)};
        }
    }
    const bool harmed = below(2);
    if (harmed) {
        damage(marginals, count * sizeof marginals[0]);
    }
    const fuzzed_status_t status = fuzzed_init_from(&belief, marginals, count);
    REQUIRE((status == FUZZED_OK) || (harmed && (status == FUZZED_BAD_EVIDENCE) && SAME_BYTES(belief, before)));
    belief_is_sound |= status == FUZZED_OK;
}
#else
#if HAS_MPE
/* A search that is cut short still writes its result: an explanation, or zeros. */
static fuzzed_status_t ask_limited(void)
{
    const uint64_t limit = below(256);
    fuzzed_explanation_t a, b, before;
    fuzzed_search_t first, second;
    fill(&before, sizeof before);
    fill(&workspaces[0], sizeof workspaces[0]);
    const fuzzed_status_t status = fuzzed_mpe_limited(&evidence, &workspaces[0], limit, memcpy(&a, &before, sizeof a), &first);
    REQUIRE(status == fuzzed_mpe_limited(&evidence, &workspaces[1], limit, memcpy(&b, &before, sizeof b), &second));
    if ((status == FUZZED_OK) || (status == FUZZED_NOT_PROVEN)) {
        REQUIRE(!evidence_is_bad());
        REQUIRE(SAME_BYTES(first.counters, second.counters) && (first.counters.expanded <= limit));
        check_scaled(&first.bound, &second.bound);
        if ((status == FUZZED_OK) || (a.p.mantissa != 0)) {
            check_explanation(&a, &b, 0);
        } else {
            for (size_t v = 0; v != FUZZED_VARIABLE_COUNT; v++) {
                REQUIRE((a.state[v] == 0) && (b.state[v] == 0) && (b.p.mantissa == 0));
            }
        }
    } else {
        REQUIRE(SAME_BYTES(a, before) && SAME_BYTES(b, before));
    }
    return status;
}
#endif

/* All queries must agree on whether the evidence is possible. */
static void agree(fuzzed_status_t status, unsigned *seen)
{
    check_status(status);
    *seen |= 1U << status;
    REQUIRE(*seen == (1U << status));
}

static void ask(void)
{
    fuzzed_status_t status;
    unsigned seen = 0;
#if HAS_PE
    ASK(fuzzed_scaled_t, fuzzed_pe(&evidence, workspace, result), check_scaled(&a, &b));
    agree(status, &seen);
#endif
#if HAS_POSTERIORS
    ASK(fuzzed_result_t, fuzzed_infer(&evidence, workspace, result), check_result(&a, &b));
    agree(status, &seen);
#endif
#if HAS_MPE
    ASK(fuzzed_explanation_t, fuzzed_mpe(&evidence, workspace, result), check_explanation(&a, &b, 0));
    agree(status, &seen);
    status = ask_limited();
    if (status != FUZZED_NOT_PROVEN) {
        agree(status, &seen);
    }
#endif
#if HAS_MAP
    ASK(fuzzed_explanation_t, fuzzed_map(&evidence, workspace, result), check_explanation(&a, &b, OUTPUT));
    agree(status, &seen);
#endif
}
#endif

static void observe(fuzzed_constant_t constant)
{
    const fuzzed_status_t status = fuzzed_observe(&evidence, constant);
    if (names_state(constant, INPUT)) {
        REQUIRE((status == FUZZED_OK) && (observed(FUZZED_VARIABLE_OF(constant)) == FUZZED_STATE_OF(constant) + 1));
    } else {
        REQUIRE((status == FUZZED_BAD_EVIDENCE) && evidence_is_bad());
    }
}

static void forget(fuzzed_constant_t constant)
{
    fuzzed_forget(&evidence, constant);
    REQUIRE(observed(FUZZED_VARIABLE_OF(constant)) == 0);
}

#if HAS_SENSORS
static void sense(fuzzed_constant_t constant)
{
    fuzzed_reading_t reading;
    TAKE(reading);
    const fuzzed_status_t status = fuzzed_observe_reading(&evidence, constant, reading);
    const bool may_be_good = names_state(constant & 0xFFFF0000U, GAUSSIAN) && isfinite((double)reading);
    REQUIRE((may_be_good && (status == FUZZED_OK)) || ((status == FUZZED_BAD_EVIDENCE) && evidence_is_bad()));
}
#endif

#if HAS_LIKELIHOODS
static void weigh_by_logarithm(fuzzed_constant_t constant)
{
    fuzzed_log_likelihood_t logarithm;
    TAKE(logarithm);
    const fuzzed_status_t status = fuzzed_observe_log_likelihood(&evidence, constant, logarithm);
    const double octaves = (double)logarithm / (double)FUZZED_LOG_LIKELIHOOD(1) / log(2);
    const bool good = names_state(constant, SOFT) && (octaves < REACH);
    REQUIRE(good ? (status == FUZZED_OK) : ((status == FUZZED_BAD_EVIDENCE) && evidence_is_bad()));
}

static void weigh(fuzzed_constant_t constant)
{
    fuzzed_likelihood_t likelihood;
    TAKE(likelihood);
    const fuzzed_status_t status = fuzzed_observe_likelihood(&evidence, constant, likelihood);
    const bool good = names_state(constant, SOFT) && is_likelihood(likelihood);
    REQUIRE(good ? (status == FUZZED_OK) : ((status == FUZZED_BAD_EVIDENCE) && evidence_is_bad()));
}
#endif

#if HAS_READINGS
static void convert(void)
{
    const converter_t *const converter = &converters[below(sizeof converters / sizeof converters[0])];
    fuzzed_reading_t reading;
    TAKE(reading);
    const fuzzed_constant_t constant = converter->function(reading);
    REQUIRE(FUZZED_VARIABLE_OF(constant) == FUZZED_VARIABLE_OF(converter->variable));
    REQUIRE(!isnan((double)reading) || !names_state(constant, INPUT));
    observe(constant);
}
#endif

/* The least evidence that is not refused. */
static void start_evidence(void)
{
    memset(&evidence, 0, sizeof evidence);
    for (size_t v = 0; v != FUZZED_INPUT_COUNT; v++) {
        if (shape[v].roles & REQUIRED) {
            observe(constant_of(v, below(shape[v].states)));
        }
    }
}

static void act(void)
{
    switch (below(20)) {
    case 0: start_evidence(); break;
    case 1: TAKE(evidence); break;
    case 2: damage(&evidence, sizeof evidence); break;
    case 3: forget(take_constant()); break;
    case 4: case 5: case 6: observe(take_constant()); break;
#if HAS_LIKELIHOODS
    case 7: weigh(take_constant()); break;
    case 8: weigh_by_logarithm(take_constant()); break;
#endif
#if HAS_SENSORS
    case 13: sense(take_constant()); break;
#endif
#if HAS_READINGS
    case 9: convert(); break;
#endif
#if HAS_FILTER
    case 10: start_belief(); break;
    case 11: TAKE(belief); belief_is_sound = false; break;
    case 12: damage(&belief, sizeof belief); belief_is_sound = false; break;
    case 14: reload(); break;
    case 15: start_from_marginals(); break;
#endif
    default: ask(); break;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input = data;
    input_left = size;
    memset(&workspaces[1], 0xFF, sizeof workspaces[1]);
    start_evidence();
#if HAS_FILTER
    start_belief();
#endif
    for (int calls = 0; (input_left > 0) && (calls < MOST_CALLS); calls++) {
        act();
    }
    ask();
    return 0;
}
