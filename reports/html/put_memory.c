/* Who held memory, and how unified memory moved. */
#include "analyzer/memory.h"
#include "analyzer/unified.h"
#include "reports/html/parts.h"

static void put_space(json_t *object, const struct memory_space *space) {
    PUT_MEMBER(object, space, id);
    PUT_MEMBER(object, space, device);
    PUT_MEMBER(object, space, name);
    PUT_MEMBER(object, space, capacity_bytes);
    PUT_MEMBER(object, space, peak_bytes);
    PUT_MEMBER(object, space, peak_ns);
    json_t *times = put_array(object, "times"), *used = put_array(object, "used");
    json_t *reserved = put_array(object, "reserved");
    VEC_FOREACH (point, &space->points) {
        APPEND(times, point->time_ns);
        APPEND(used, point->used_bytes);
        APPEND(reserved, point->reserved_bytes);
    }
}

static void put_holder(json_t *object, const struct memory_holder *holder) {
    PUT(object, "kind", memory_kind_words[holder->kind]);
    PUT(object, "owner", memory_owner_keys[holder->owner]);
    PUT(object, "churns", memory_holder_churns(holder));
    PUT_MEMBER(object, holder, space_id);
    PUT_MEMBER(object, holder, owner_name);
    PUT_MEMBER(object, holder, stack_id);
    PUT_MEMBER(object, holder, allocations);
    PUT_MEMBER(object, holder, bytes);
    PUT_MEMBER(object, holder, peak_blocks);
    PUT_MEMBER(object, holder, peak_bytes);
    PUT_MEMBER(object, holder, unfreed_blocks);
    PUT_MEMBER(object, holder, unfreed_bytes);
    PUT_MEMBER(object, holder, leaked_bytes);
    PUT_MEMBER(object, holder, call_ns);
}

static void put_failure(json_t *object, const struct memory_failure *failure) {
    PUT_MEMBER(object, failure, api);
    PUT_MEMBER(object, failure, stack_id);
    PUT_MEMBER(object, failure, time_ns);
    PUT_MEMBER(object, failure, bytes);
    PUT_MEMBER(object, failure, failures);
    PUT_MEMBER(object, failure, reserved_bytes);
    PUT_MEMBER(object, failure, capacity_bytes);
    json_t *holders = put_array(object, "holders");
    VEC_FOREACH (share, &failure->holders) {
        json_t *holder = append_object(holders);
        PUT(holder, "kind", memory_kind_words[share->kind]);
        PUT_MEMBER(holder, share, stack_id);
        PUT_MEMBER(holder, share, owner_name);
        PUT_MEMBER(holder, share, blocks);
        PUT_MEMBER(holder, share, bytes);
    }
}

static void write_spaces(const struct memory *memory, FILE *out) {
    LIST_BLOCK(spaces, "spaces", out);
    VEC_FOREACH (space, &memory->spaces)
        put_space(list_block_next(spaces), space);
}

struct error *put_memory(json_t *page, sqlite3 *db, FILE *out) {
    CLEANUP(memory_clear) struct memory memory = {0};
    TRY(memory_load(db, &memory));
    TRY(memory_load_usage(db, &memory));
    json_t *object = put_object(page, "memory");
    PUT_MEMBER(object, &memory.totals, allocations);
    PUT_MEMBER(object, &memory.totals, peak_bytes);
    PUT_MEMBER(object, &memory.totals, host_peak_bytes);
    PUT_MEMBER(object, &memory.totals, leaked_blocks);
    PUT_MEMBER(object, &memory.totals, leaked_bytes);
    PUT_MEMBER(object, &memory.totals, unproven_bytes);
    json_t *failures = put_array(object, "failures");
    VEC_FOREACH (failure, &memory.failures)
        put_failure(append_object(failures), failure);
    write_spaces(&memory, out);
    LIST_BLOCK(holders, "holders", out);
    VEC_FOREACH (holder, &memory.holders)
        put_holder(list_block_next(holders), holder);
    return NULL;
}

static void put_traffic(json_t *object, const struct unified_traffic *traffic) {
    PUT_MEMBER(object, traffic, cpu_faults);
    PUT_MEMBER(object, traffic, gpu_faults);
    PUT_MEMBER(object, traffic, to_device_bytes);
    PUT_MEMBER(object, traffic, to_host_bytes);
    PUT_MEMBER(object, traffic, peer_bytes);
    PUT_MEMBER(object, traffic, bouncing_bytes);
    PUT_MEMBER(object, traffic, stall_ns);
    json_t *causes = put_object(object, "cause_bytes");
    for (int cause = 0; cause < MIGRATION_CAUSE_COUNT; cause++)
        if (traffic->cause_bytes[cause])
            PUT(causes, migration_cause_words[cause] ?: "unknown", traffic->cause_bytes[cause]);
}

static void put_allocation(json_t *object, const struct unified_allocation *allocation) {
    PUT_MEMBER(object, allocation, id);
    PUT_MEMBER(object, allocation, bytes);
    PUT_MEMBER(object, allocation, stack_id);
    PUT_MEMBER(object, allocation, first_ns);
    PUT_MEMBER(object, allocation, last_ns);
    PUT_MEMBER(object, allocation, advice);
    put_traffic(object, &allocation->traffic);
    json_t *touchers = put_array(object, "touchers");
    VEC_FOREACH (toucher, &allocation->touchers) {
        json_t *entry = append_object(touchers);
        PUT(entry, "on_gpu", (bool)(toucher->side == UNIFIED_GPU_FAULT));
        PUT_MEMBER(entry, toucher, stack_id);
        PUT_MEMBER(entry, toucher, function_id);
        PUT_MEMBER(entry, toucher, faults);
    }
    json_t *map = put_array(object, "map");
    VEC_FOREACH (cell, &allocation->map) {
        int64_t numbers[] = {cell->column,          cell->row,
                             cell->cpu_faults,      cell->gpu_faults,
                             cell->to_device_bytes, cell->to_host_bytes};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            APPEND(map, numbers[i]);
    }
}

struct error *put_unified(json_t *page, sqlite3 *db, FILE *out) {
    CLEANUP(unified_clear) struct unified unified = {0};
    TRY(unified_load(db, &unified));
    TRY(unified_load_maps(db, &unified));
    json_t *object = put_object(page, "unified");
    PUT(object, "map_columns", UNIFIED_MAP_COLUMNS);
    PUT(object, "map_rows", UNIFIED_MAP_ROWS);
    PUT(object, "allocation_count", unified.totals.allocations);
    put_traffic(object, &unified.totals.traffic);
    LIST_BLOCK(allocations, "managed", out);
    VEC_FOREACH (allocation, &unified.allocations)
        put_allocation(list_block_next(allocations), allocation);
    return NULL;
}
