/* The recent calls of one process that start GPU work, by correlation id, in bounded memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct call {
    int64_t correlation; /* Unwrapped, and above 0. */
    int64_t start_ns, duration_ns;
    uint32_t origin;
    bool is_graph;
    bool has_work; /* Some of its GPU work has been seen. */
    bool has_row;  /* It has been written, as a call or as part of its work. */
};

struct call_table;

/* `forget` is told of each call as it leaves the table. */
struct call_table *call_table_create(void (*forget)(void *context, struct call *call),
                                     void *context);
/* Forgets every call. */
void call_table_destroy(struct call_table *table);

/* Widens a 32-bit id to the 64-bit one nearest to the last that was widened. */
int64_t call_table_unwrap(struct call_table *table, uint32_t correlation);

/* Replaces any call with the same id. The result of either holds until the next add. */
struct call *call_table_add(struct call_table *table, const struct call *call);
struct call *call_table_find(struct call_table *table, int64_t correlation);
