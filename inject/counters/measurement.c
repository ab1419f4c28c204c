#include "inject/counters/measurement.h"

#include <math.h>

#include "inject/spool.h"

/* The clocks are not worth more launches: the device's own stand in for them. */
static bool lacks(const struct measurement *measurement, enum counter_group group) {
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        if (counter_table[i].group == group && !counter_is_clock(i) &&
            (!measurement->offered || measurement->offered[i]) && !measurement->has[i])
            return true;
    return false;
}

bool measurement_needs_hardware(const struct measurement *measurement) {
    bool no_tensor_work = measurement->has[COUNTER_TENSOR_ACTIVE] &&
                          measurement->values[COUNTER_TENSOR_ACTIVE].value == 0;
    return lacks(measurement, COUNTER_GROUP_HARDWARE) ||
           (!no_tensor_work && lacks(measurement, COUNTER_GROUP_TENSOR));
}

bool measurement_needs_patching(const struct measurement *measurement) {
    return lacks(measurement, COUNTER_GROUP_SASS);
}

/* Tracing adds about 8 instructions to each warp. */
bool measurement_has_same_work(const struct measurement *measurement, const struct reading *patched,
                               uint64_t warps) {
    double issued = measurement->values[COUNTER_ISSUED].value,
           seen = patched->values[COUNTER_INSTRUCTIONS];
    double slack = 1.05;
    return measurement->has[COUNTER_ISSUED] && seen <= issued * slack &&
           (seen + 16.0 * warps + 100) * slack >= issued;
}

static void write_measurement(struct measurement *measurement) {
    const struct counted_launch *lead = &measurement->lead;
    struct measured_value values[COUNTER_COUNT] = {
        {COUNTER_DURATION, lead->correlation, lead->ordinal, .value = (double)lead->duration_ns}};
    uint32_t count = 1;
    /* A sum over some of the tensor types would pass for the whole. */
    bool tensor_is_whole = !lacks(measurement, COUNTER_GROUP_TENSOR);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        if (i != COUNTER_DURATION && measurement->has[i] &&
            (tensor_is_whole || counter_table[i].group != COUNTER_GROUP_TENSOR))
            values[count++] = measurement->values[i];
    struct record_measurement record = {
        .id = measurement->id, .shape = lead->shape, .count = count};
    size_t fixed_size = offsetof(struct record_measurement, values);
    if (measurement->id)
        spool_put(RECORD_MEASUREMENT, &record, fixed_size, values, count * sizeof *values);
    else
        measurement->id =
            spool_define(RECORD_MEASUREMENT, &record, fixed_size, values, count * sizeof *values);
}

void measurement_add(struct measurement *measurement, const struct reading *reading,
                     const struct counted_launch *launch) {
    bool grew = false;
    measurement->offered = reading->offered;
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        if (measurement->has[i] || !isfinite(reading->values[i]))
            continue;
        measurement->values[i] = (struct measured_value){i, launch->correlation, launch->ordinal,
                                                         .value = reading->values[i]};
        measurement->has[i] = grew = true;
        /* Bandwidth is the rate that matters most, so its launch gives the duration. */
        if (i == COUNTER_DRAM_READ || !measurement->lead.shape)
            measurement->lead = *launch;
    }
    if (grew)
        write_measurement(measurement);
}
