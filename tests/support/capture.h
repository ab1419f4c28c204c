/* Builds captures for tests. None is derived until the test calls `derive_all`. */
#pragma once

#include "analyzer/derive.h"
#include "common/counters.h"
#include "common/spool_writer.h"
#include "db/open.h"
#include "tests/support/testing.h"

/* A writable, complete capture of `./app`, with process, thread and stream 1, and an H100 as device
 * 0, after `sql`. With a NULL path it is in memory. */
sqlite3 *test_capture(const char *path, const char *sql);

/* Zeros mean 1,024 blocks of 256 threads with 32 registers. */
struct test_shape {
    const char *name;
    const char *site;
    int64_t blocks, threads, registers, shared_bytes;
    const char *skip_reason;
};

/* Returns its id, which is that of its origin and its stack too. */
#define TEST_SHAPE(db, ...) test_shape(db, (struct test_shape){__VA_ARGS__})
int64_t test_shape(sqlite3 *db, struct test_shape shape);

/* Adds launches after all others, and keeps the shape's totals, histogram and site up to date. */
void test_launches(sqlite3 *db, int64_t shape_id, int count, int64_t duration_ns);

struct test_counter {
    enum counter counter;
    double value;
    double error; /* If any is above zero, the measurement is a sampled one. */
};

/* Adds a measurement with these counters, and the clocks and peaks below. Returns its id. */
#define TEST_MEASUREMENT(db, shape_id, duration_ns, ...)                              \
    test_measurement(db, shape_id, duration_ns, (struct test_counter[]){__VA_ARGS__}, \
                     COUNT_OF(((struct test_counter[]){__VA_ARGS__})))
int64_t test_measurement(sqlite3 *db, int64_t shape_id, int64_t duration_ns,
                         const struct test_counter *counters, size_t count);

/* Round ceilings: 2 TB/s of DRAM, 8 TB/s of L2, 64 TFLOP/s in FP32 and half that in FP64. */
#define TEST_SM_CLOCK_HZ 2e9
#define TEST_DRAM_BYTES_PER_S 2e12
#define TEST_L2_BYTES_PER_S 8e12
#define TEST_FP32_FLOPS_PER_S 64e12

/* A capture, as `test_capture` places it, of the records that `record` puts in one spool. */
sqlite3 *test_capture_of_records(const char *path, void (*record)(struct spool_writer *writer));
