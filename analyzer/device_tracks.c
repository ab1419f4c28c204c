#include "analyzer/device_tracks.h"

#include "analyzer/units.h"
#include "db/query.h"

/* A point is `scale` times the sum of the amounts over the sum of the bases. */
struct series {
    const char *key, *title, *unit, *amount, *base;
    double scale;
    const char *help;
};

static const struct series sample_tracks[] = {
    {"sm_active_pct", "SM activity", "%", "sm_active_ns", "duration_ns", 100,
     "The share of the GPU's multiprocessors (SMs) that had at least one warp."},
    {"achieved_occupancy_pct", "Occupancy", "%", "warps_ns", "sm_active_ns", 100,
     "Warps on the active SMs, as a share of the most that an SM can hold."},
    {"dram_read_gb_s", "DRAM read", "GB/s", "dram_read_bytes", "duration_ns", 1,
     "Bytes read from the GPU's own memory."},
    {"dram_write_gb_s", "DRAM write", "GB/s", "dram_write_bytes", "duration_ns", 1,
     "Bytes written to the GPU's own memory. The L2 cache delays writes."},
    {"l2_gb_s", "L2", "GB/s", "l2_bytes", "duration_ns", 1,
     "Bytes asked of the L2 cache, which all SMs share."},
    {"pcie_read_gb_s", "PCIe to GPU", "GB/s", "pcie_read_bytes", "duration_ns", 1,
     "Bytes that the GPU received over PCIe."},
    {"pcie_write_gb_s", "PCIe from GPU", "GB/s", "pcie_write_bytes", "duration_ns", 1,
     "Bytes that the GPU sent over PCIe. The samples themselves are about 0.1 GB/s of it."},
    {"tensor_pipe_pct", "Tensor pipe", "%", "tensor_ns", "duration_ns", 100,
     "How busy the tensor cores were."},
    {"fma_pipe_pct", "FMA pipe", "%", "fma_ns", "duration_ns", 100,
     "How busy the unit for FP32 arithmetic was. It also runs integer multiplies."},
    {"fp64_pipe_pct", "FP64 pipe", "%", "fp64_ns", "duration_ns", 100,
     "How busy the unit for double precision was."},
};

static const struct series reading_tracks[] = {
    {"sm_clock_mhz", "SM clock", "MHz", "sm_clock_mhz", "1", 1, "The clock of the SMs."},
    {"memory_clock_mhz", "Memory clock", "MHz", "memory_clock_mhz", "1", 1,
     "The clock of the GPU's memory."},
    {"power_w", "Power", "W", "power_mw", "1", 1e-3,
     "What the card drew. Recent cards give the mean of the last second."},
};

/* A reading holds until the next. */
#define READINGS                                                                          \
    "(SELECT *, time_ns AS start_ns,"                                                     \
    " lead(time_ns) OVER (PARTITION BY device ORDER BY time_ns) - time_ns AS duration_ns" \
    " FROM device_readings)"

/* A track while its rows are read. */
struct builder {
    struct device_track track;
    int64_t start_ns, end_ns; /* Of the open point. */
    double amount, base, total_amount, total_base;
};

static void close_point(struct builder *builder, const struct series *kind) {
    if (builder->end_ns == builder->start_ns)
        return;
    double value = builder->base > 0 ? kind->scale * builder->amount / builder->base : 0;
    *VEC_ADD(&builder->track.points) =
        (struct track_point){builder->start_ns, builder->end_ns - builder->start_ns, value};
    builder->track.highest = fmax(builder->track.highest, value);
    builder->total_amount += builder->amount;
    builder->total_base += builder->base;
    builder->amount = builder->base = 0;
    builder->start_ns = builder->end_ns;
}

struct series_table {
    const char *table;
    const struct series *kinds;
    size_t count;
};

static char *rows_sql(const struct series_table *source) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "SELECT start_ns, start_ns + duration_ns");
    for (size_t i = 0; i < source->count; i++)
        sqlite3_str_appendf(sql, ", %s, %s", source->kinds[i].amount, source->kinds[i].base);
    sqlite3_str_appendf(
        sql, " FROM %s WHERE device = ? AND start_ns >= 0 AND duration_ns > 0 ORDER BY start_ns",
        source->table);
    return must(sqlite3_str_finish(sql));
}

static struct error *load_tracks(sqlite3 *db, const struct series_table *source, int64_t device,
                                 int64_t point_ns, struct device_tracks *tracks) {
    char *sql = rows_sql(source);
    QUERY(rows, db, sql, DB_INT(device));
    sqlite3_free(sql);
    AUTO_FREE struct builder *builders = NEW(struct builder, source->count);
    while (query_next(&rows)) {
        int64_t start_ns = query_int(&rows, 0), end_ns = query_int(&rows, 1);
        for (size_t i = 0; i < source->count; i++) {
            struct builder *builder = &builders[i];
            double amount = query_real(&rows, 2 + 2 * (int)i);
            double base = query_real(&rows, 3 + 2 * (int)i);
            if (!isfinite(amount + base) || start_ns < builder->end_ns || end_ns <= start_ns)
                continue;
            if (end_ns - builder->start_ns > point_ns || builder->end_ns == builder->start_ns) {
                close_point(builder, &source->kinds[i]);
                builder->start_ns = start_ns;
            }
            builder->end_ns = end_ns;
            builder->amount += amount;
            builder->base += base;
        }
    }
    for (size_t i = 0; i < source->count; i++) {
        const struct series *kind = &source->kinds[i];
        struct device_track *track = &builders[i].track;
        close_point(&builders[i], kind);
        track->device = device;
        track->key = kind->key;
        track->title = kind->title;
        track->unit = kind->unit;
        track->help = kind->help;
        track->mean = kind->scale * ratio(builders[i].total_amount, builders[i].total_base);
        if (track->points.count)
            *VEC_ADD(&tracks->tracks) = *track;
    }
    return query_finish(&rows);
}

/* NVML's reasons that slow work down. The others tell of an idle GPU or a chosen clock. */
static const char *throttle_cause(int64_t reasons) {
    static const struct {
        int64_t bits;
        const char *cause;
    } causes[] = {
        {0x20 | 0x40, "temperature"},
        {0x80, "power brake"},
        {0x08, "hardware slowdown"},
        {0x04, "power limit"},
    };
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (reasons & causes[i].bits)
            return causes[i].cause;
    return NULL;
}

static struct error *load_throttles(sqlite3 *db, struct device_tracks *tracks) {
    QUERY(rows, db,
          "SELECT device, start_ns, start_ns + duration_ns, throttle_reasons FROM " READINGS
          " WHERE start_ns >= 0 AND duration_ns > 0 ORDER BY device, start_ns");
    struct device_span *open = NULL;
    while (query_next(&rows)) {
        const char *cause = throttle_cause(query_int(&rows, 3));
        int64_t device = query_int(&rows, 0);
        if (!cause) {
            open = NULL;
            continue;
        }
        if (!open || open->device != device || strcmp(open->cause, cause) != 0) {
            open = VEC_ADD(&tracks->throttles);
            *open = (struct device_span){device, query_int(&rows, 1), .cause = text_copy(cause)};
        }
        open->duration_ns = query_int(&rows, 2) - open->start_ns;
    }
    return query_finish(&rows);
}

static struct error *load_gaps(sqlite3 *db, struct device_tracks *tracks) {
    QUERY(rows, db,
          "SELECT device, start_ns, duration_ns, cause FROM sample_gaps"
          " WHERE start_ns >= 0 AND duration_ns > 0 ORDER BY device, start_ns");
    while (query_next(&rows))
        *VEC_ADD(&tracks->gaps) =
            (struct device_span){query_int(&rows, 0), query_int(&rows, 1), query_int(&rows, 2),
                                 text_copy(query_text_or(&rows, 3, "unknown"))};
    return query_finish(&rows);
}

struct error *device_tracks_load(sqlite3 *db, int64_t max_points, struct device_tracks *tracks) {
    static const struct series_table sources[] = {
        {"device_samples", sample_tracks, COUNT_OF(sample_tracks)},
        {READINGS, reading_tracks, COUNT_OF(reading_tracks)},
    };
    QUERY(devices, db,
          "SELECT device, max(end_ns) - min(start_ns) FROM ("
          " SELECT device, start_ns, start_ns + duration_ns AS end_ns FROM device_samples"
          " UNION ALL SELECT device, time_ns, time_ns FROM device_readings)"
          " WHERE device IN (SELECT id FROM devices) GROUP BY device");
    while (query_next(&devices))
        for (size_t i = 0; i < COUNT_OF(sources); i++)
            TRY(load_tracks(db, &sources[i], query_int(&devices, 0),
                            query_int(&devices, 1) / (max_points > 0 ? max_points : 1), tracks));
    TRY(query_finish(&devices));
    TRY(load_throttles(db, tracks));
    return load_gaps(db, tracks);
}

void device_tracks_clear(struct device_tracks *tracks) {
    VEC_FOREACH (track, &tracks->tracks)
        VEC_FREE(&track->points);
    VEC_FOREACH (span, &tracks->throttles)
        free(span->cause);
    VEC_FOREACH (span, &tracks->gaps)
        free(span->cause);
    VEC_FREE(&tracks->tracks);
    VEC_FREE(&tracks->throttles);
    VEC_FREE(&tracks->gaps);
}
