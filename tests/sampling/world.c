#include "tests/sampling/world.h"

enum { INTERVAL_NS = 331700, FIRST_NS = 5000000 };

struct world world_create(unsigned short seed) {
    return (struct world){
        test_capture(NULL, "UPDATE capture SET value = 'sampled' WHERE key = 'counters'"),
        {seed, seed, 1},
        FIRST_NS};
}

void world_clear(struct world *world) {
    sqlite3_close(world->db);
    VEC_FREE(&world->launches);
}

double world_random(struct world *world, double low, double high) {
    return low + (high - low) * erand48(world->seed);
}

struct kernel_model world_kernel(struct world *world, double duration_ns, double read_bytes,
                                 double occupancy_pct) {
    return (struct kernel_model){TEST_SHAPE(world->db, "k"), duration_ns, read_bytes,
                                 occupancy_pct};
}

void world_launch(struct world *world, struct kernel_model *kernel, double scale, int64_t gap_ns) {
    int64_t end_ns =
        world->now_ns + (int64_t)(kernel->duration_ns * world_random(world, 0.98, 1.02));
    double bytes = kernel->read_bytes * scale * world_random(world, 0.98, 1.02);
    *VEC_ADD(&world->launches) = (struct world_launch){kernel, world->now_ns, end_ns, bytes};
    kernel->launches++;
    kernel->total_read_bytes += bytes;
    world->now_ns = end_ns + gap_ns;
}

static double progress(const struct world_launch *launch, int64_t time_ns) {
    double at = (double)(time_ns - launch->start_ns) / (double)(launch->end_ns - launch->start_ns);
    return fmin(1, fmax(0, at));
}

static double read_so_far(const struct world_launch *launch, int64_t time_ns) {
    double at = progress(launch, time_ns);
    return launch->read_bytes * (at + launch->kernel->skew * at * (1 - at));
}

static void write_samples(struct world *world) {
    struct totals {
        double active_ns, warps_ns, read_bytes;
    };
    size_t count = (size_t)(world->now_ns + FIRST_NS) / INTERVAL_NS;
    AUTO_FREE struct totals *samples = NEW(struct totals, count);
    VEC_FOREACH (launch, &world->launches)
        for (int64_t i = launch->start_ns / INTERVAL_NS; i <= launch->end_ns / INTERVAL_NS; i++) {
            int64_t start_ns = i * INTERVAL_NS, end_ns = start_ns + INTERVAL_NS;
            double ns = (progress(launch, end_ns) - progress(launch, start_ns)) *
                        (double)(launch->end_ns - launch->start_ns);
            samples[i].active_ns = fmin(INTERVAL_NS, samples[i].active_ns + ns);
            samples[i].warps_ns += ns * launch->kernel->occupancy_pct / 100;
            samples[i].read_bytes += read_so_far(launch, end_ns) - read_so_far(launch, start_ns);
        }
    QUERY(insert, world->db,
          "INSERT INTO device_samples(device, start_ns, duration_ns, metric_set, sm_active_ns,"
          " warps_ns, dram_read_bytes, dram_write_bytes) VALUES (0, ?, ?, 0, ?, ?, ?, 0)");
    for (size_t i = 1; i < count; i++)
        QUERY_RUN(&insert, DB_INT((int64_t)i * INTERVAL_NS + world->clock_error_ns),
                  DB_INT(INTERVAL_NS), DB_REAL(samples[i].active_ns), DB_REAL(samples[i].warps_ns),
                  DB_REAL(samples[i].read_bytes));
    assert_ok(query_finish(&insert));
}

struct kernel_set *world_observe(struct world *world) {
    QUERY(insert, world->db,
          "INSERT INTO launches(shape_id, stream_id, origin_id, start_ns, duration_ns)"
          " VALUES (?1, 1, ?1, ?2, ?3)");
    VEC_FOREACH (launch, &world->launches)
        QUERY_RUN(&insert, DB_INT(launch->kernel->shape_id), DB_INT(launch->start_ns),
                  DB_INT(launch->end_ns - launch->start_ns));
    assert_ok(query_finish(&insert));
    write_samples(world);
    return totalled_and_derived(world->db);
}

struct kernel_set *totalled_and_derived(sqlite3 *db) {
    assert_ok(db_execute(db,
                         "INSERT INTO shape_histogram SELECT shape_id, duration_ns / 1000 * 1000,"
                         " duration_ns / 1000 * 1000 + 1000, count(*), sum(duration_ns)"
                         " FROM launches GROUP BY 1, 2;"
                         "INSERT INTO shape_totals(shape_id, launches, timed_launches, total_ns)"
                         " SELECT shape_id, count(*), count(*), sum(duration_ns)"
                         " FROM launches GROUP BY 1"));
    struct kernel_set *set = NULL;
    assert_ok(sampled_derive(db));
    assert_ok(kernel_set_load(db, &set));
    return set;
}

struct quantity kernel_metric(const struct kernel_set *set, const struct kernel_model *kernel,
                              enum metric metric) {
    return shape_metric(kernel_set_shape(set, kernel->shape_id), metric);
}
