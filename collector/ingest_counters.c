/* Exact counters. They are written when their spool ends, since later records replace them. */
#include <math.h>

#include "collector/ingest_state.h"
#include "common/counters.h"

struct reading {
    bool is_present;
    uint32_t ordinal;
    int64_t correlation;
    double value;
};

struct measurement {
    int64_t shape;
    struct reading readings[COUNTER_COUNT];
};

static bool is_sound(const struct record_measurement *record) {
    size_t room = record_size(&record->header) - sizeof *record;
    if (record->count == 0 || record->count > room / sizeof *record->values)
        return false;
    for (uint32_t i = 0; i < record->count; i++)
        if (record->values[i].counter >= COUNTER_COUNT)
            return false;
    return true;
}

void read_measurement(struct spool *spool, const void *record) {
    const struct record_measurement *given = record;
    int64_t shape = spool_shape(spool, given->shape);
    if (shape == CELL_NULL || !is_sound(given)) {
        spool_reject(spool);
        return;
    }
    struct measurement *measurement =
        map_intern(&spool->measurements, &given->id, sizeof given->id, sizeof *measurement, NULL);
    *measurement = (struct measurement){shape};
    for (uint32_t i = 0; i < given->count; i++) {
        const struct measured_value *value = &given->values[i];
        struct reading *reading = &measurement->readings[value->counter];
        if (!reading->is_present && isfinite(value->value))
            *reading = (struct reading){true, value->ordinal,
                                        work_unwrap(spool->work, value->correlation), value->value};
    }
}

void read_skip(struct spool *spool, const void *record) {
    const struct record_skip *skip = record;
    struct shape *shape = (void *)spool_lookup(spool, ID_SHAPE, skip->shape);
    if (!shape || skip->reason > SKIP_REASON_COUNT) {
        spool_reject(spool);
        return;
    }
    if (skip->reason == SKIP_REASON_COUNT) {
        shape->skip_reason = NULL;
        shape->measured_by = spool->process_id;
    } else if (!shape->measured_by || shape->measured_by == spool->process_id) {
        shape->skip_reason = skip_reason_words[skip->reason];
        shape->measured_by = 0;
    }
}

static int64_t launch_of(const struct spool *spool, const struct reading *reading) {
    const int64_t *id =
        map_find(&spool->counted_launches, &reading->correlation, sizeof reading->correlation);
    return id ? *id : CELL_NULL;
}

/* The distinct ordinals in rising order, such as "3,4,5". */
static const char *ordinals_of(struct ingest *ingest, const struct measurement *measurement) {
    char text[COUNTER_COUNT * sizeof "4294967295,"] = "";
    char *end = text;
    for (int64_t last = -1;;) {
        int64_t next = INT64_MAX;
        for (size_t i = 0; i < COUNTER_COUNT; i++) {
            const struct reading *reading = &measurement->readings[i];
            if (reading->is_present && reading->ordinal > last && reading->ordinal < next)
                next = reading->ordinal;
        }
        if (next == INT64_MAX)
            return ingest_keep(ingest, text);
        end += sprintf(end, "%s%u", last < 0 ? "" : ",", (unsigned)next);
        last = next;
    }
}

void measurements_finish(struct spool *spool) {
    struct ingest *ingest = spool->ingest;
    MAP_FOREACH (struct measurement, measurement, &spool->measurements) {
        int64_t id = ++ingest->last_measurement;
        const struct reading *lead = &measurement->readings[COUNTER_DURATION];
        ROWS_ADD(ingest->rows.measurements, id, measurement->shape, launch_of(spool, lead),
                 lead->is_present ? llround(lead->value) : CELL_NULL, cell_text("exact"),
                 cell_text(ordinals_of(ingest, measurement)));
        for (size_t i = 0; i < COUNTER_COUNT; i++) {
            const struct reading *reading = &measurement->readings[i];
            if (reading->is_present)
                ROWS_ADD(ingest->rows.counter_values, id, cell_text(counter_table[i].key),
                         cell_real(reading->value), launch_of(spool, reading));
        }
    }
    map_clear(&spool->measurements);
    map_clear(&spool->counted_launches);
}
