#include "analyzer/sampled/evidence.h"

#include "analyzer/units.h"

enum {
    MAX_SAMPLES = 100000,
    MAX_WORKS = 1000000,
    STRETCH_SAMPLES = 256,
    CLOCK_SAMPLES = 32,
    DURATION_BINS = 64,
    SIZE_BINS = 64 * 4,
};

/* Far beyond any run, and small enough that sums of times cannot overflow. */
#define MAX_TIME_NS "(1 << 60)"
#define SOUND_TIMES \
    " start_ns BETWEEN 0 AND " MAX_TIME_NS " AND duration_ns BETWEEN 1 AND " MAX_TIME_NS

/* A class spans this ratio of durations. The margin keeps the jitter of short kernels inside it. */
static const double BIN_RATIO = 1.4, BIN_MARGIN_NS = 3000;

struct shape_classes {
    int64_t id;
    double usual_ns;
    int32_t classes[DURATION_BINS]; /* Indexes plus 1, or 0. */
};

struct origin {
    int64_t id;
    int32_t range_path;
};

struct loader {
    sqlite3 *db;
    int64_t device;
    struct evidence *evidence;
    VEC(struct shape_classes) shapes; /* By id. */
    VEC(struct origin) origins;       /* By id. Those inside a range. */
};

static void loader_clear(struct loader *loader) {
    VEC_FREE(&loader->shapes);
    VEC_FREE(&loader->origins);
}

/* Both kinds of entry begin with their id. */
static int compare_ids(const void *left, const void *right) {
    return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

#define FIND_BY_ID(vec, id)                                                                       \
    ((vec)->count                                                                                 \
         ? bsearch(&(int64_t){id}, (vec)->items, (vec)->count, sizeof *(vec)->items, compare_ids) \
         : NULL)

static struct error *load_lookups(struct loader *loader) {
    QUERY(shapes, loader->db,
          "SELECT shape_id, 1.0 * total_ns / launches, max(total_ns) FROM shape_histogram"
          " WHERE shape_id IN (SELECT id FROM shapes WHERE device = ?)"
          " GROUP BY shape_id ORDER BY shape_id",
          DB_INT(loader->device));
    while (query_next(&shapes))
        *VEC_ADD(&loader->shapes) =
            (struct shape_classes){query_int(&shapes, 0), fmax(0, query_real(&shapes, 1))};
    TRY(query_finish(&shapes));
    QUERY(origins, loader->db,
          "SELECT id, range_path_id FROM origins WHERE range_path_id IS NOT NULL ORDER BY id");
    while (query_next(&origins))
        *VEC_ADD(&loader->origins) =
            (struct origin){query_int(&origins, 0), (int32_t)query_int(&origins, 1)};
    return query_finish(&origins);
}

/* The share of the whole samples to take, so that neither limit is passed. */
static struct error *choose_share(struct loader *loader, double *share) {
    QUERY(sizes, loader->db,
          "SELECT count(metric_set), total(duration_ns) FILTER (WHERE metric_set IS NOT NULL) /"
          " total(duration_ns) * (SELECT total(launches) FROM shape_totals"
          "  WHERE shape_id IN (SELECT id FROM shapes WHERE device = ?1))"
          " FROM device_samples WHERE device = ?1",
          DB_INT(loader->device));
    if (query_next(&sizes))
        *share = fmin(1, fmin(ratio(MAX_SAMPLES, query_real(&sizes, 0)),
                              ratio(MAX_WORKS, query_real(&sizes, 1))));
    return query_finish(&sizes);
}

/* Outside the window of capture, kernels run of which nothing is known. */
static struct error *load_samples(struct loader *loader) {
    double share = 1;
    TRY(choose_share(loader, &share));
    QUERY(rows, loader->db,
          "WITH closed AS MATERIALIZED (SELECT * FROM spans WHERE kind = 'not_recording')"
          " SELECT start_ns, duration_ns, metric_set" CHANNEL_COLUMNS " FROM device_samples s"
          " WHERE device = ? AND metric_set BETWEEN 0 AND ? AND" SOUND_TIMES
          " AND NOT EXISTS (SELECT 1 FROM closed c WHERE c.start_ns < s.start_ns + s.duration_ns"
          "  AND s.start_ns < c.start_ns + c.duration_ns)"
          " ORDER BY start_ns",
          DB_INT(loader->device), DB_INT(CHANNEL_COUNT));
    int64_t end_ns = 0;
    for (int64_t number = 0; query_next(&rows); number++) {
        int64_t stretch = number / STRETCH_SAMPLES, start_ns = query_int(&rows, 0);
        if (ceil((double)(stretch + 1) * share) == ceil((double)stretch * share) ||
            start_ns < end_ns)
            continue;
        end_ns = start_ns + query_int(&rows, 1);
        struct sample *sample = VEC_ADD(&loader->evidence->samples);
        *sample = (struct sample){start_ns, end_ns, (int)query_int(&rows, 2)};
        for (int channel = 0; channel < CHANNEL_COUNT; channel++)
            sample->amounts[channel] = (float)query_real(&rows, 3 + channel);
    }
    return query_finish(&rows);
}

static double clock_of(const struct sample *sample) {
    return sample->amounts[CHANNEL_SM_CYCLES] / (double)(sample->end_ns - sample->start_ns);
}

static void restate_at_top_clock(struct evidence *evidence) {
    static const enum channel timed[] = {CHANNEL_SM_ACTIVE, CHANNEL_WARPS, CHANNEL_TENSOR,
                                         CHANNEL_FMA, CHANNEL_FP64};
    for (size_t first = 0; first < evidence->samples.count; first += CLOCK_SAMPLES) {
        struct sample *samples = evidence->samples.items + first;
        size_t count = (size_t)fmin(CLOCK_SAMPLES, (double)(evidence->samples.count - first));
        double top = 0;
        for (size_t i = 0; i < count; i++)
            top = fmax(top, clock_of(&samples[i]));
        for (size_t i = 0; i < count; i++) {
            float *amounts = samples[i].amounts;
            float speed = clock_of(&samples[i]) > 0 ? (float)(clock_of(&samples[i]) / top) : 1;
            for (size_t j = 0; j < COUNT_OF(timed); j++)
                amounts[timed[j]] *= speed;
            amounts[CHANNEL_SM_CYCLES] /= speed;
            amounts[AMOUNT_SLOWED] = (1 - speed) * (float)(samples[i].end_ns - samples[i].start_ns);
        }
    }
}

static int compare_work_to_sample(const void *key, const void *item) {
    const struct work *work = key;
    const struct sample *sample = item;
    return (work->start_ns - TIMING_SLACK_NS >= sample->end_ns) -
           (work->end_ns + TIMING_SLACK_NS <= sample->start_ns);
}

/* Adds the work of a row that begins with its times, if it meets a sample. */
static struct work *add_work(struct evidence *evidence, const struct query *row) {
    struct work work = {query_int(row, 0), query_int(row, 0) + query_int(row, 1)};
    if (!bsearch(&work, evidence->samples.items, evidence->samples.count, sizeof(struct sample),
                 compare_work_to_sample))
        return NULL;
    struct work *added = VEC_ADD(&evidence->works);
    *added = work;
    return added;
}

static int32_t class_in(struct evidence *evidence, int32_t *slot, int64_t shape_id) {
    if (!*slot) {
        *VEC_ADD(&evidence->classes) = (struct work_class){shape_id, shape_id != 0};
        *slot = (int32_t)evidence->classes.count;
    }
    return *slot - 1;
}

static struct error *load_launches(struct loader *loader) {
    QUERY(rows, loader->db,
          "SELECT start_ns, duration_ns, shape_id, origin_id FROM launches WHERE" SOUND_TIMES);
    while (query_next(&rows)) {
        struct shape_classes *shape = FIND_BY_ID(&loader->shapes, query_int(&rows, 2));
        struct work *work = shape ? add_work(loader->evidence, &rows) : NULL;
        if (!work)
            continue;
        double steps = log(((double)(work->end_ns - work->start_ns) + BIN_MARGIN_NS) /
                           (shape->usual_ns + BIN_MARGIN_NS)) /
                       log(BIN_RATIO);
        int bin = (int)fmin(fmax(round(steps) + DURATION_BINS / 2.0, 0), DURATION_BINS - 1);
        work->class_index = class_in(loader->evidence, &shape->classes[bin], shape->id);
        const struct origin *origin = FIND_BY_ID(&loader->origins, query_int(&rows, 3));
        work->range_path = origin ? origin->range_path : 0;
    }
    return query_finish(&rows);
}

static struct error *load_transfers(struct loader *loader) {
    QUERY(rows, loader->db,
          "SELECT start_ns, duration_ns, direction, bytes FROM transfers"
          " WHERE (stream_id IN (SELECT id FROM streams WHERE device = ?1) OR peer_device = ?1)"
          " AND" SOUND_TIMES,
          DB_INT(loader->device));
    int32_t classes[DIRECTION_COUNT][SIZE_BINS] = {0};
    while (query_next(&rows)) {
        struct work *work = add_work(loader->evidence, &rows);
        if (!work)
            continue;
        int direction = query_word(&rows, 2, direction_words, DIRECTION_COUNT);
        int bin = (int)fmin(4 * log2(fmax(1, query_real(&rows, 3))), SIZE_BINS - 1);
        work->class_index = class_in(loader->evidence,
                                     &classes[direction < 0 ? DIRECTION_NONE : direction][bin], 0);
    }
    return query_finish(&rows);
}

struct error *evidence_load(sqlite3 *db, int64_t device, struct evidence *evidence) {
    CLEANUP(loader_clear) struct loader loader = {db, device, evidence};
    TRY(load_samples(&loader));
    if (!evidence->samples.count)
        return NULL;
    restate_at_top_clock(evidence);
    TRY(load_lookups(&loader));
    TRY(load_launches(&loader));
    TRY(load_transfers(&loader));
    evidence_survey(evidence);
    return NULL;
}

void evidence_clear(struct evidence *evidence) {
    VEC_FREE(&evidence->samples);
    VEC_FREE(&evidence->works);
    VEC_FREE(&evidence->classes);
    VEC_FREE(&evidence->borders);
}
