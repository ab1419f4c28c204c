/* The tables of 20-totals.sql that describe launches and transfers, kept as events arrive. */
#pragma once

#include "collector/rows.h"
#include "common/vocabulary.h"

struct totals;

/* Ids are the capture's. What is unknown is CELL_NULL. */
struct launch_event {
    int64_t id; /* Higher than the last. */
    int64_t shape, origin;
    int64_t start_ns, duration_ns, latency_ns;
    bool in_graph, counted;
};

struct transfer_event {
    int64_t origin, device;
    enum direction direction;
    int64_t pageable;
    uint64_t copies, bytes;
    int64_t duration_ns;
};

struct totals *totals_create(struct row_sink *sink);
void totals_destroy(struct totals *totals);

void totals_add_launch(struct totals *totals, const struct launch_event *launch);
void totals_add_transfer(struct totals *totals, const struct transfer_event *transfer);
void totals_write(struct totals *totals);
