/* Unified memory: the faults and migrations of each managed allocation, and what would avoid them.
 */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/vec.h"
#include "common/vocabulary.h"

/* Faults are sums of `page_faults.count`. The order is that of the table `unified_traffic`. */
#define UNIFIED_TRAFFIC(X)                                                                \
    X(cpu_faults)                                                                         \
    X(gpu_faults)                                                                         \
    X(faults_with_allocation)                                                             \
    X(gpu_faults_with_kernel)                                                             \
    X(to_device_bytes)                                                                    \
    X(to_host_bytes)                                                                      \
    X(peer_bytes)                                                                         \
    X(bouncing_bytes) /* The size of the pages that went there, back, and there again. */ \
    X(bounced_bytes)  /* What they moved after their first round trip. */                 \
    X(thrashing_events)                                                                   \
    X(throttling_events)                                                                  \
    X(stall_ns)      /* Kernels waited for pages. */                                      \
    X(host_stall_ns) /* The host waited for pages. */

struct unified_traffic {
#define X(column) int64_t column;
    UNIFIED_TRAFFIC(X)
#undef X
    int64_t cause_bytes[MIGRATION_CAUSE_COUNT];
};

void unified_traffic_add(struct unified_traffic *sum, const struct unified_traffic *part);
/* Adds one row of `unified_events` to the faults, bytes each way, or thrashing and throttling. */
void unified_traffic_count(struct unified_traffic *sum, enum unified_event event,
                           enum direction direction, int64_t value);

/* A line that faulted on an allocation: a kernel's launch, or the host's own access. */
struct unified_toucher {
    enum unified_event side; /* UNIFIED_CPU_FAULT or UNIFIED_GPU_FAULT. */
    int64_t stack_id, function_id;
    char *site, *kernel;
    int64_t faults, write_faults; /* The kind of a CPU's access is not recorded. */
    int64_t stall_ns;
};

/* One cell of an allocation's map, which has UNIFIED_MAP_COLUMNS steps of time from `first_ns` to
 * `last_ns` and UNIFIED_MAP_ROWS steps of address. Empty cells are left out. */
struct unified_cell {
    int column, row;
    int64_t cpu_faults, gpu_faults, to_device_bytes, to_host_bytes;
};

#define UNIFIED_MAP_COLUMNS 128
#define UNIFIED_MAP_ROWS 64

struct unified_allocation {
    int64_t id; /* Of `allocations`. */
    int device;
    int64_t address, bytes, stack_id, process_id;
    char *site;
    int64_t first_ns, last_ns; /* Of its events. */
    struct unified_traffic traffic;
    VEC(struct unified_toucher) touchers; /* Most time lost first. */
    char *advice;                         /* The call that fits, and where; or NULL. */
    VEC(struct unified_cell) map;         /* See `unified_load_maps`. */
};

struct unified_totals {
    struct unified_traffic traffic; /* Events without a known allocation included. */
    int64_t allocations;            /* Those with any event. */
};

struct unified {
    struct unified_totals totals;
    VEC(struct unified_allocation) allocations; /* The UNIFIED_ALLOCATIONS that cost most. */
};

#define UNIFIED_ALLOCATIONS 200

struct error *unified_totals_load(sqlite3 *db, struct unified_totals *totals);

/* Fills a zeroed `unified`, but for its maps. Clear it afterwards, whether or not this fails. */
struct error *unified_load(sqlite3 *db, struct unified *unified);
/* Adds each allocation's map. */
struct error *unified_load_maps(sqlite3 *db, struct unified *unified);
void unified_clear(struct unified *unified);

/* What moved without a prefetch. */
int64_t unified_unasked_bytes(const struct unified_traffic *traffic);
/* Whether most of what moved unasked had been there and back already. */
bool unified_traffic_bounces(const struct unified_traffic *traffic);
/* The line that lost most time on that side, or NULL. */
const struct unified_toucher *unified_top_toucher(const struct unified_allocation *allocation,
                                                  enum unified_event side);

/* A derive step, after the sweep. Fills `unified_cells`. */
struct error *unified_derive(sqlite3 *db);
