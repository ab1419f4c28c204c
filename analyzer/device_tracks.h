/* What each GPU did over time, from `--counters sampled`. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "common/vec.h"

struct track_point {
    int64_t start_ns, duration_ns;
    double value; /* The mean over that time. */
};

struct device_track {
    int64_t device;
    const char *key;   /* Such as sm_active_pct. */
    const char *title; /* Such as "SM activity". */
    const char *unit;  /* "%", "GB/s", "MHz" or "W". */
    const char *help;  /* A sentence that explains it. */
    double mean, highest;
    VEC(struct track_point) points; /* In order. Time that no point covers was not measured. */
};

/* A time in which the clocks were held down, or for which there are no samples. */
struct device_span {
    int64_t device, start_ns, duration_ns;
    char *cause;
};

struct device_tracks {
    VEC(struct device_track) tracks; /* Empty unless the capture was sampled. */
    VEC(struct device_span) throttles, gaps;
};

/* Fills a zeroed `tracks`, averaging neighbours so that a track has about `max_points` at most.
 * Clear it afterwards, whether or not this fails. */
struct error *device_tracks_load(sqlite3 *db, int64_t max_points, struct device_tracks *tracks);
void device_tracks_clear(struct device_tracks *tracks);
