/* Ids come nearly in order, so most calls meet their work in an array indexed by the id's low
 * bits. A call that is pushed out while work may still come, such as the launch of a kernel that
 * runs for minutes, moves to a map. */
#include "collector/call_table.h"

#include <sys/param.h>

#include "collector/map.h"
#include "common/alloc.h"

enum { RECENT_CALLS = 1 << 16, MAX_LATE_CALLS = 1 << 18 };

struct call_table {
    void (*forget)(void *context, struct call *call);
    void *context;
    int64_t last_correlation;
    int64_t lowest, highest; /* Of all ids added. */
    struct map late;
    struct call recent[RECENT_CALLS];
};

struct call_table *call_table_create(void (*forget)(void *context, struct call *call),
                                     void *context) {
    struct call_table *table = NEW(struct call_table, 1);
    table->forget = forget;
    table->context = context;
    table->last_correlation = INT64_C(1) << 61;
    table->lowest = INT64_MAX;
    return table;
}

void call_table_destroy(struct call_table *table) {
    if (!table)
        return;
    MAP_FOREACH (struct call, call, &table->late)
        table->forget(table->context, call);
    map_clear(&table->late);
    for (int64_t id = MAX(table->lowest, table->highest - RECENT_CALLS + 1); id <= table->highest;
         id++)
        if (table->recent[id % RECENT_CALLS].correlation)
            table->forget(table->context, &table->recent[id % RECENT_CALLS]);
    free(table);
}

int64_t call_table_unwrap(struct call_table *table, uint32_t correlation) {
    return table->last_correlation += (int32_t)(correlation - (uint32_t)table->last_correlation);
}

/* Forgets the oldest late calls until `count` are left. */
static void shrink_late(struct call_table *table, size_t count, bool only_with_work) {
    MAP_FOREACH (struct call, call, &table->late) {
        if (map_count(&table->late) <= count)
            break;
        if (call->has_work || !only_with_work) {
            table->forget(table->context, call);
            map_remove(&table->late, call);
        }
    }
}

static struct call *find_late(struct call_table *table, int64_t correlation) {
    return map_find(&table->late, &correlation, sizeof correlation);
}

struct call *call_table_add(struct call_table *table, const struct call *call) {
    struct call *slot = &table->recent[call->correlation % RECENT_CALLS];
    bool may_get_work = !slot->has_work || slot->is_graph;
    if (slot->correlation && slot->correlation != call->correlation && may_get_work) {
        if (map_count(&table->late) >= MAX_LATE_CALLS) {
            shrink_late(table, MAX_LATE_CALLS / 2, true);
            shrink_late(table, MAX_LATE_CALLS * 3 / 4, false);
        }
        bool added;
        struct call *late = map_intern(&table->late, &slot->correlation, sizeof slot->correlation,
                                       sizeof *late, &added);
        if (!added)
            table->forget(table->context, late);
        *late = *slot;
    } else if (slot->correlation) {
        table->forget(table->context, slot);
    }
    table->lowest = MIN(table->lowest, call->correlation);
    table->highest = MAX(table->highest, call->correlation);
    *slot = *call;
    return slot;
}

struct call *call_table_find(struct call_table *table, int64_t correlation) {
    struct call *slot = &table->recent[correlation % RECENT_CALLS];
    return slot->correlation == correlation ? slot : find_late(table, correlation);
}
