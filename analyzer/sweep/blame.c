#include "analyzer/sweep/blame.h"

#include "analyzer/amount.h"
#include "analyzer/heap.h"
#include "analyzer/sweep/actors.h"

struct blame {
    int64_t origin_count;
    struct origin_times **origins;
    struct blamed_gap gaps[TIMELINE_GAPS];
    heap longest; /* Of `gaps`, by idle time. */
};

struct blame *blame_create(int64_t origin_count) {
    struct blame *blame = NEW(struct blame, 1);
    blame->origin_count = origin_count;
    blame->origins = NEW(struct origin_times *, origin_count);
    return blame;
}

void blame_destroy(struct blame *blame) {
    if (!blame)
        return;
    for (int64_t id = 0; id < blame->origin_count; id++) {
        for (struct origin_times *times = blame->origins[id], *next; times; times = next) {
            next = times->next;
            free(times);
        }
    }
    free(blame->origins);
    VEC_FREE(&blame->longest);
    free(blame);
}

struct origin_times *blame_origin(struct blame *blame, int64_t origin, int device) {
    struct origin_times **slot = &blame->origins[actor_index(origin, blame->origin_count)];
    while (*slot && (*slot)->device != device)
        slot = &(*slot)->next;
    if (!*slot) {
        *slot = NEW(struct origin_times, 1);
        (*slot)->device = device;
    }
    return *slot;
}

void blame_gap(struct blame *blame, const struct blamed_gap *gap) {
    struct origin_times *times = blame_origin(blame, gap->origin, gap->device);
    times->idle[gap->cause].gaps++;
    times->idle[gap->cause].idle_ns += gap->idle_ns;
    times->idle[gap->cause].waited_ns += gap->waited_ns;
    times->idle[gap->cause].unawaited_ns += gap->unawaited_ns;

    struct blamed_gap *kept;
    if (blame->longest.count < TIMELINE_GAPS)
        kept = &blame->gaps[blame->longest.count];
    else if (gap->idle_ns > heap_lowest_key(&blame->longest))
        kept = heap_pop(&blame->longest).item;
    else
        return;
    *kept = *gap;
    heap_push(&blame->longest, (struct heap_entry){gap->idle_ns, kept});
}

static struct error *store_gaps(const struct blame *blame, sqlite3 *db) {
    QUERY(insert, db, "INSERT INTO idle_gaps VALUES (?, ?, ?, ?, ?, ?)");
    for (const struct blamed_gap *gap = blame->gaps; gap < blame->gaps + blame->longest.count;
         gap++)
        QUERY_RUN(&insert, DB_INT(gap->device), DB_TEXT(idle_cause_keys[gap->cause]),
                  DB_INT(gap->start_ns), DB_INT(gap->duration_ns), DB_INT(gap->idle_ns),
                  DB_ID(gap->origin));
    return query_finish(&insert);
}

struct error *blame_store(const struct blame *blame, sqlite3 *db) {
    TRY(store_gaps(blame, db));
    QUERY(insert_times, db, "INSERT INTO origin_times VALUES (?, ?, ?, ?, ?, ?)");
    QUERY(insert_idle, db, "INSERT INTO idle_totals VALUES (?, ?, ?, ?, ?, ?, ?)");
    for (int64_t id = 0; id < blame->origin_count; id++) {
        for (const struct origin_times *times = blame->origins[id]; times; times = times->next) {
            if (times->exposed_ns || times->alone_ns || times->rounds)
                QUERY_RUN(&insert_times, DB_ID(id), DB_INT(times->device),
                          DB_INT(times->exposed_ns), DB_INT(times->alone_ns), DB_INT(times->rounds),
                          DB_INT(times->neighbour_ns));
            for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
                if (times->idle[cause].gaps)
                    QUERY_RUN(&insert_idle, DB_ID(id), DB_INT(times->device),
                              DB_TEXT(idle_cause_keys[cause]), DB_INT(times->idle[cause].gaps),
                              DB_INT(times->idle[cause].idle_ns),
                              DB_INT(times->idle[cause].waited_ns),
                              DB_INT(times->idle[cause].unawaited_ns));
        }
    }
    TRY(query_finish(&insert_times));
    return query_finish(&insert_idle);
}
