/* Unified memory: the faults and migrations of each managed allocation, and what would avoid them.
 */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "common/vec.h"
#include "common/vocabulary.h"

/* Faults are sums of `page_faults.count`. */
struct unified_traffic {
    int64_t cpu_faults, gpu_faults;
    int64_t to_device_bytes, to_host_bytes, peer_bytes;
    int64_t cause_bytes[MIGRATION_CAUSE_COUNT];
    int64_t bouncing_bytes; /* The size of the pages that went there and back again and again. */
    int64_t bounced_bytes;  /* What those pages' return trips moved. */
    int64_t thrashing_events, throttling_events;
    int64_t stall_ns;      /* Kernels waited for its pages. */
    int64_t host_stall_ns; /* The host waited for its pages. */
};

/* A line that faulted on an allocation: a kernel's launch, or the host's own access. */
struct unified_toucher {
    enum unified_event side; /* UNIFIED_CPU_FAULT or UNIFIED_GPU_FAULT. */
    int64_t stack_id, function_id;
    char *site, *kernel;
    int64_t faults;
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
    int64_t address, bytes, stack_id;
    char *site;
    int64_t first_ns, last_ns; /* Of its events. */
    struct unified_traffic traffic;
    VEC(struct unified_toucher) touchers; /* Most faults first. */
    char *advice;                         /* The call that fits, and where; or NULL. */
    VEC(struct unified_cell) map;         /* See `unified_load_maps`. */
};

struct unified_totals {
    struct unified_traffic traffic; /* Events without a known allocation included. */
    int64_t allocations;            /* Those with any event. */
    int64_t faults_with_allocation, gpu_faults_with_kernel;
};

struct unified {
    struct unified_totals totals;
    VEC(struct unified_allocation) allocations; /* The UNIFIED_ALLOCATIONS that cost most. */
};

#define UNIFIED_ALLOCATIONS 200
#define UNIFIED_MAPS 24

struct error *unified_totals_load(sqlite3 *db, struct unified_totals *totals);

/* Fills a zeroed `unified`, but for its maps. Clear it afterwards, whether or not this fails. */
struct error *unified_load(sqlite3 *db, struct unified *unified);
/* Adds the maps of the first UNIFIED_MAPS allocations. */
struct error *unified_load_maps(sqlite3 *db, struct unified *unified);
void unified_clear(struct unified *unified);
