/* Turns the records of gpuprof-sampler into rows. */
#include <math.h>
#include <sys/param.h>

#include "collector/ingest.h"
#include "collector/map.h"
#include "common/alloc.h"
#include "common/counters.h"
#include "common/record_sampler.h"
#include "db/query.h"

/* A sampler can be read before any process has named its GPU. Until then its rows get a negative
 * device, which `finish` puts right. */
struct sampled_gpu {
    int64_t device, stand_in;
    int64_t covered_ns; /* Where its last sample or gap ends. */
    bool is_cut_off;
};

struct sampler_ingest {
    struct ingest *ingest;
    struct rows *samples, *gaps, *constants, *readings;
    struct map gpus;   /* By UUID. */
    struct map spools; /* Of pointers into `gpus`. */
};

static void *create(struct ingest *ingest) {
    struct sampler_ingest *state = NEW(struct sampler_ingest, 1);
    *state = (struct sampler_ingest){
        ingest,
        ingest_rows(ingest, "device_samples",
                    "device, start_ns, duration_ns, metric_set" CHANNEL_COLUMNS),
        ingest_rows(ingest, "sample_gaps", "device, start_ns, duration_ns, cause"),
        ingest_rows(ingest, "device_constants", "device, counter, value"),
        ingest_rows(ingest, "device_readings",
                    "device, time_ns, sm_clock_mhz, memory_clock_mhz, power_mw, temperature_c, "
                    "throttle_reasons, processes"),
    };
    return state;
}

struct source {
    struct sampler_ingest *state;
    const struct spool *spool;
    struct sampled_gpu *gpu;
    int64_t device;
};

/* Fills in the device, the start and the duration. */
static bool span_cells(const struct source *source, int64_t start_ns, int64_t end_ns,
                       int64_t cells[3]) {
    int64_t start = spool_time(source->spool, start_ns), end = spool_time(source->spool, end_ns);
    if (start == CELL_NULL || end <= start)
        return false;
    cells[0] = source->device;
    cells[1] = start;
    cells[2] = end - start;
    source->gpu->covered_ns = MAX(source->gpu->covered_ns, end);
    return true;
}

/* Sampling starts before the run does. */
static void add_within_run(struct rows *rows, const int64_t *cells, size_t count) {
    if (cells[1] >= 0)
        rows_add(rows, cells, count);
}

static bool read_sample(const struct source *source, const void *record) {
    const struct record_sample *sample = record;
    int64_t cells[4 + CHANNEL_COUNT], *amounts = cells + 4;
    if (!span_cells(source, sample->start_ns, sample->end_ns, cells))
        return false;
    cells[3] = sample->metric_set < 0 ? CELL_NULL : sample->metric_set;
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        float amount = sample->amounts[channel];
        amounts[channel] = amount >= 0 && amount < 0x1p62F ? llroundf(amount) : CELL_NULL;
    }
    add_within_run(source->state->samples, cells, COUNT_OF(cells));
    return true;
}

static bool read_gap(const struct source *source, const void *record) {
    static const char *const causes[] = {
#define X(id, words) words,
        GAP_CAUSES(X)
#undef X
    };
    const struct record_sample_gap *gap = record;
    int64_t cells[4];
    if (gap->cause >= GAP_CAUSE_COUNT || !span_cells(source, gap->start_ns, gap->end_ns, cells))
        return false;
    cells[3] = cell_text(causes[gap->cause]);
    if (cells[1] < 0 && cells[1] + cells[2] > 0) {
        cells[2] += cells[1];
        cells[1] = 0;
    }
    add_within_run(source->state->gaps, cells, COUNT_OF(cells));
    return true;
}

static bool read_constant(const struct source *source, const void *record) {
    const struct record_device_constant *constant = record;
    if (constant->counter >= COUNTER_COUNT || !isfinite(constant->value))
        return false;
    ROWS_ADD(source->state->constants, source->device,
             cell_text(counter_table[constant->counter].key), cell_real(constant->value));
    return true;
}

static bool read_reading(const struct source *source, const void *record) {
    const struct record_device_reading *reading = record;
    int64_t cells[2 + READING_COUNT] = {source->device,
                                        spool_time(source->spool, reading->time_ns)};
    if (cells[1] == CELL_NULL)
        return false;
    for (int i = 0; i < READING_COUNT; i++)
        cells[2 + i] = reading->values[i] < 0 ? CELL_NULL : reading->values[i];
    add_within_run(source->state->readings, cells, COUNT_OF(cells));
    return true;
}

static void read_device(struct sampler_ingest *state, const struct spool *spool,
                        const struct record_sampled_device *record) {
    bool added;
    struct sampled_gpu *gpu =
        map_intern(&state->gpus, record->uuid, sizeof record->uuid, sizeof *gpu, &added);
    if (added)
        *gpu = (struct sampled_gpu){CELL_NULL, -(int64_t)map_count(&state->gpus)};
    *(struct sampled_gpu **)map_intern(&state->spools, &spool, sizeof spool, sizeof gpu, NULL) =
        gpu;
}

static int64_t find_device(const struct sampler_ingest *state, struct sampled_gpu *gpu) {
    if (gpu->device == CELL_NULL)
        gpu->device = ingest_device(state->ingest, map_key(gpu));
    return gpu->device == CELL_NULL ? gpu->stand_in : gpu->device;
}

static void read_record(void *opaque, struct spool *spool, const struct record_header *header) {
    static const struct {
        int type;
        size_t size;
        bool (*read)(const struct source *source, const void *record);
    } kinds[] = {
        {RECORD_SAMPLE, sizeof(struct record_sample), read_sample},
        {RECORD_SAMPLE_GAP, sizeof(struct record_sample_gap), read_gap},
        {RECORD_DEVICE_CONSTANT, sizeof(struct record_device_constant), read_constant},
        {RECORD_DEVICE_READING, sizeof(struct record_device_reading), read_reading},
    };
    struct sampler_ingest *state = opaque;
    if (header->type == RECORD_SAMPLED_DEVICE &&
        record_size(header) >= sizeof(struct record_sampled_device)) {
        read_device(state, spool, (const void *)header);
        return;
    }
    struct sampled_gpu **gpu = map_find(&state->spools, &spool, sizeof spool);
    for (size_t i = 0; gpu && i < COUNT_OF(kinds); i++)
        if (header->type == kinds[i].type && record_size(header) >= kinds[i].size &&
            kinds[i].read(&(struct source){state, spool, *gpu, find_device(state, *gpu)}, header))
            return;
    spool_reject(spool);
}

static void end_spool(void *opaque, struct spool *spool) {
    struct sampler_ingest *state = opaque;
    struct sampled_gpu **gpu = map_find(&state->spools, &spool, sizeof spool);
    if (!gpu)
        return;
    (*gpu)->is_cut_off = spool_is_cut_off(spool);
    map_remove(&state->spools, gpu);
}

/* The rows of a GPU that the program never saw are dropped. */
static void finish(void *opaque) {
    static const char *const tables[] = {"device_samples", "sample_gaps", "device_constants",
                                         "device_readings"};
    struct sampler_ingest *state = opaque;
    MAP_FOREACH (struct sampled_gpu, gpu, &state->gpus) {
        int64_t device = find_device(state, gpu), wall_ns = ingest_wall_ns(state->ingest);
        if (device >= 0 && gpu->is_cut_off && gpu->covered_ns < wall_ns)
            ROWS_ADD(state->gaps, device, gpu->covered_ns, wall_ns - gpu->covered_ns,
                     cell_text("the sampler was cut off"));
        for (size_t i = 0; i < COUNT_OF(tables); i++) {
            AUTO_FREE char *sql =
                device < 0 ? text_format("DELETE FROM %s WHERE device IN (?1, ?2)", tables[i])
                           : text_format("UPDATE %s SET device = ?1 WHERE device = ?2", tables[i]);
            ingest_check(state->ingest, DB_RUN(ingest_db(state->ingest), sql, DB_INT(device),
                                               DB_INT(gpu->stand_in)));
        }
    }
}

static void destroy(void *opaque) {
    struct sampler_ingest *state = opaque;
    map_clear(&state->gpus);
    map_clear(&state->spools);
    free(state);
}

const struct ingest_extension ingest_sampler_extension = {create, read_record, end_spool, finish,
                                                          destroy};
