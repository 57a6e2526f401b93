/* A health monitor on a Cortex-M4F, whose belief outlives a reboot into updated firmware.
 *
 * The two releases are linked into one image here, so that one run shows both. */
#include "board.h"
#include "shipped.h"
#include "updated.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* These stand in for the sensors: a cell that sags, and a chipped first propeller. */
typedef struct {
    bool high_throttle;
    float volts;
    bool rough_front, rough_side, rough_rear;
    float white, biased; /* the estimator's log-likelihoods, which no float could hold as likelihoods */
} sample_t;

static const sample_t first_flight[] = {
    {false, 3.88F, false, false, false, -1400.0F, -1402.5F},
    {true, 3.58F, true, false, false, -1511.0F, -1512.0F},
    {true, 3.52F, true, false, false, -1490.5F, -1490.0F},
};
static const sample_t second_flight[] = {
    {true, 3.61F, true, false, false, -1450.0F, -1453.0F},
    {true, 3.5F, true, false, false, -1433.0F, -1434.5F},
    {false, 23.9F, true, false, false, -1470.0F, -1471.0F}, /* a spike, 200 standard deviations out */
};

/* This stands in for a page of flash, which has room for a larger belief than either release has. */
static BOARD_KEPT uint8_t page[512];

static void report(const char *release, float cell, float gyro, float propeller)
{
    board_print(release);
    board_print(": cell ");
    board_print_number((uint32_t)(100.0F * cell));
    board_print("%, gyro ");
    board_print_number((uint32_t)(100.0F * gyro));
    board_print("%, propeller ");
    board_print_number((uint32_t)(100.0F * propeller));
    board_print("%\n");
}

static int fly_as_shipped(void)
{
    /* What the workshop knows: the cell is old, and the rest was just checked. */
    static const shipped_marginal_t serviced[] = {
        {SHIPPED_CELL_OK, 0.9F},   {SHIPPED_CELL_WEAK, 0.1F},       {SHIPPED_GYRO_OK, 1.0F},
        {SHIPPED_PROP_1_OK, 0.99F}, {SHIPPED_PROP_1_CHIPPED, 0.01F}, {SHIPPED_PROP_2_OK, 1.0F},
        {SHIPPED_PROP_3_OK, 1.0F},  {SHIPPED_PROP_4_OK, 1.0F},
    };
    static shipped_workspace_t workspace;
    static shipped_belief_t belief;

    if ((SHIPPED_BELIEF_BYTES > sizeof page) || (shipped_init_from(&belief, serviced, COUNT(serviced)) != SHIPPED_OK)) {
        return 1;
    }
    for (const sample_t *sample = first_flight; sample != &first_flight[COUNT(first_flight)]; sample++) {
        shipped_evidence_t evidence = {0};
        shipped_result_t result;

        shipped_observe(&evidence, sample->high_throttle ? SHIPPED_THROTTLE_HIGH : SHIPPED_THROTTLE_LOW);
        shipped_observe(&evidence, sample->rough_front ? SHIPPED_SHAKE_FRONT_ROUGH : SHIPPED_SHAKE_FRONT_CALM);
        shipped_observe(&evidence, sample->rough_side ? SHIPPED_SHAKE_SIDE_ROUGH : SHIPPED_SHAKE_SIDE_CALM);
        shipped_observe(&evidence, sample->rough_rear ? SHIPPED_SHAKE_REAR_ROUGH : SHIPPED_SHAKE_REAR_CALM);
        shipped_observe_reading(&evidence, SHIPPED_VOLTS, sample->volts);
        shipped_observe_log_likelihood(&evidence, SHIPPED_RESIDUAL_WHITE, sample->white);
        shipped_observe_log_likelihood(&evidence, SHIPPED_RESIDUAL_BIASED, sample->biased);
        if (shipped_step(&evidence, &workspace, &belief, &result) != SHIPPED_OK) {
            return 1;
        }
        report("shipped", shipped_posterior(&result, SHIPPED_CELL_WEAK), shipped_posterior(&result, SHIPPED_GYRO_DRIFTING),
               shipped_posterior(&result, SHIPPED_PROP_1_CHIPPED));
    }
    shipped_save_belief(&belief, page);
    board_print("saved; rebooting\n");
    board_reboot();
    return 1;
}

static int fly_as_updated(updated_belief_t *belief)
{
    static updated_workspace_t workspace;

    for (const sample_t *sample = second_flight; sample != &second_flight[COUNT(second_flight)]; sample++) {
        updated_evidence_t evidence = {0};
        updated_result_t result;

        updated_observe(&evidence, sample->high_throttle ? UPDATED_THROTTLE_HIGH : UPDATED_THROTTLE_LOW);
        updated_observe(&evidence, sample->rough_front ? UPDATED_SHAKE_FRONT_ROUGH : UPDATED_SHAKE_FRONT_CALM);
        updated_observe(&evidence, sample->rough_side ? UPDATED_SHAKE_SIDE_ROUGH : UPDATED_SHAKE_SIDE_CALM);
        updated_observe(&evidence, sample->rough_rear ? UPDATED_SHAKE_REAR_ROUGH : UPDATED_SHAKE_REAR_CALM);
        updated_observe_reading(&evidence, UPDATED_VOLTS, sample->volts);
        updated_observe_log_likelihood(&evidence, UPDATED_RESIDUAL_WHITE, sample->white);
        updated_observe_log_likelihood(&evidence, UPDATED_RESIDUAL_BIASED, sample->biased);
        if (updated_step(&evidence, &workspace, belief, &result) != UPDATED_OK) {
            return 1;
        }
        report("updated", updated_posterior(&result, UPDATED_CELL_WEAK), updated_posterior(&result, UPDATED_GYRO_DRIFTING),
               updated_posterior(&result, UPDATED_PROP_1_CHIPPED));
    }
    return 0;
}

int main(void)
{
    static updated_belief_t belief;

    /* At first the page holds no belief, and the load says so. */
    return (updated_load_belief(&belief, page, sizeof page) == UPDATED_OK) ? fly_as_updated(&belief) : fly_as_shipped();
}
