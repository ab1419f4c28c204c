#include "analyzer/memory.h"

#include "analyzer/amount.h"

/* Churn is at least this many rounds of allocating again what was just freed. */
#define CHURN_ROUNDS 8

/* Takes the program's key among the owners. */
#define UNPROVEN_BYTES "total((unfreed_bytes - leaked_bytes) * (owner = ?))"

#define X(id, key) key,
const char *const memory_owner_keys[MEMORY_OWNER_COUNT] = {MEMORY_OWNERS(X)};
#undef X

static enum memory_kind query_kind(const struct query *query, int column) {
    return most(query_word(query, column, memory_kind_words, MEMORY_KIND_COUNT), 0);
}

struct error *memory_totals_load(sqlite3 *db, struct memory_totals *totals) {
    QUERY(row, db,
          "SELECT total(allocations), total(leaked_blocks), total(leaked_bytes),"
          " " UNPROVEN_BYTES ","
          "  (SELECT max(peak_bytes) FROM memory_spaces WHERE device IS NOT NULL),"
          "  (SELECT max(peak_bytes) FROM memory_spaces WHERE device IS NULL)"
          " FROM memory_holders",
          DB_TEXT(memory_owner_keys[OWNER_PROGRAM]));
    if (query_next(&row))
        *totals = (struct memory_totals){
            .allocations = query_amount(&row, 0),
            .leaked_blocks = query_amount(&row, 1),
            .leaked_bytes = query_amount(&row, 2),
            .unproven_bytes = query_amount(&row, 3),
            .peak_bytes = query_amount(&row, 4),
            .host_peak_bytes = query_amount(&row, 5),
        };
    return query_finish(&row);
}

static struct error *load_spaces(sqlite3 *db, struct memory *memory) {
    QUERY(rows, db,
          "SELECT s.id, s.device, coalesce(d.name, s.host, ''), d.memory_bytes, s.peak_bytes,"
          "  s.peak_ns, s.peak_reserved_bytes, s.pool_peak_used_bytes, s.pool_peak_reserved_bytes,"
          "  h.allocations, h.leaked_bytes, h.unproven_bytes"
          " FROM memory_spaces s LEFT JOIN devices d ON d.id = s.device"
          " LEFT JOIN (SELECT space_id, total(allocations) AS allocations,"
          "   total(leaked_bytes) AS leaked_bytes, " UNPROVEN_BYTES " AS unproven_bytes"
          "   FROM memory_holders GROUP BY space_id) h"
          "  ON h.space_id = s.id"
          " ORDER BY s.device NULLS LAST, s.host",
          DB_TEXT(memory_owner_keys[OWNER_PROGRAM]));
    while (query_next(&rows))
        *VEC_ADD(&memory->spaces) = (struct memory_space){
            .id = query_int(&rows, 0),
            .device = (int)query_int_or(&rows, 1, HOST_MEMORY),
            .name = query_copy(&rows, 2),
            .capacity_bytes = query_amount(&rows, 3),
            .peak_bytes = query_amount(&rows, 4),
            .peak_ns = query_amount(&rows, 5),
            .peak_reserved_bytes = query_amount(&rows, 6),
            .pool_peak_used_bytes = query_amount(&rows, 7),
            .pool_peak_reserved_bytes = query_amount(&rows, 8),
            .allocations = query_amount(&rows, 9),
            .leaked_bytes = query_amount(&rows, 10),
            .unproven_bytes = query_amount(&rows, 11),
        };
    return query_finish(&rows);
}

/* A stack's processes and calls are shared out among the spaces that it allocates in. */
static struct error *load_holders(sqlite3 *db, struct memory *memory) {
    QUERY(rows, db,
          "SELECT h.space_id, s.device, h.kind, h.owner, h.owner_name, h.stack_id, k.site, h.api,"
          "  h.allocations, h.bytes, h.most_live, h.peak_blocks, h.peak_bytes, h.unfreed_blocks,"
          "  h.unfreed_bytes, h.leaked_blocks, h.leaked_bytes, h.call_ns, h.exposed_ns,"
          "  c.processes / count(*) OVER stack,"
          "  c.calls * h.allocations / total(h.allocations) OVER stack, c.processes NOTNULL"
          " FROM memory_holders h"
          " LEFT JOIN (SELECT stack_id, count(DISTINCT process_id) AS processes,"
          "   total(calls) AS calls FROM origins o JOIN threads t ON t.id = o.thread_id"
          "   LEFT JOIN call_totals ON origin_id = o.id WHERE api_class = ? GROUP BY stack_id) c"
          "  ON c.stack_id IS h.stack_id"
          " JOIN memory_spaces s ON s.id = h.space_id LEFT JOIN stacks k ON k.id = h.stack_id"
          " WINDOW stack AS (PARTITION BY h.stack_id)"
          " ORDER BY h.peak_bytes DESC, h.bytes DESC, h.id",
          DB_TEXT(api_class_words[API_ALLOC]));
    while (query_next(&rows))
        *VEC_ADD(&memory->holders) = (struct memory_holder){
            .space_id = query_int(&rows, 0),
            .device = (int)query_int_or(&rows, 1, HOST_MEMORY),
            .kind = query_kind(&rows, 2),
            .owner = most(query_word(&rows, 3, memory_owner_keys, MEMORY_OWNER_COUNT), 0),
            .owner_name = query_copy(&rows, 4),
            .stack_id = query_int(&rows, 5),
            .site = query_copy(&rows, 6),
            .api = query_copy(&rows, 7),
            .allocations = query_amount(&rows, 8),
            .bytes = query_amount(&rows, 9),
            .most_live = query_amount(&rows, 10),
            .peak_blocks = query_amount(&rows, 11),
            .peak_bytes = query_amount(&rows, 12),
            .unfreed_blocks = query_amount(&rows, 13),
            .unfreed_bytes = query_amount(&rows, 14),
            .leaked_blocks = query_amount(&rows, 15),
            .leaked_bytes = query_amount(&rows, 16),
            .call_ns = query_amount(&rows, 17),
            .exposed_ns = query_amount(&rows, 18),
            .processes = query_amount(&rows, 19),
            .timed_calls = least(query_amount(&rows, 20), query_amount(&rows, 8)),
            .has_calls = query_int(&rows, 21),
        };
    return query_finish(&rows);
}

static struct error *load_failures(sqlite3 *db, struct memory *memory) {
    QUERY(
        rows, db,
        "SELECT f.id, s.device, f.kind, f.time_ns, f.bytes, f.failures, o.stack_id, k.site, o.api,"
        "  f.used_bytes, f.reserved_bytes, d.memory_bytes"
        " FROM memory_failures f JOIN memory_spaces s ON s.id = f.space_id"
        " LEFT JOIN devices d ON d.id = s.device"
        " LEFT JOIN origins o ON o.id = f.origin_id LEFT JOIN stacks k ON k.id = o.stack_id"
        " ORDER BY f.id");
    QUERY(shares, db,
          "SELECT h.stack_id, k.site, h.owner_name, h.kind, x.blocks, x.bytes"
          " FROM memory_failure_holders x JOIN memory_holders h ON h.id = x.holder_id"
          " LEFT JOIN stacks k ON k.id = h.stack_id"
          " WHERE x.failure_id = ? ORDER BY x.bytes DESC");
    while (query_next(&rows)) {
        struct memory_failure *failure = VEC_ADD(&memory->failures);
        *failure = (struct memory_failure){
            .device = (int)query_int_or(&rows, 1, HOST_MEMORY),
            .kind = query_kind(&rows, 2),
            .time_ns = query_amount(&rows, 3),
            .bytes = most(query_int(&rows, 4), 0), /* An absurd request is the evidence. */
            .failures = query_amount(&rows, 5),
            .stack_id = query_int(&rows, 6),
            .site = query_copy(&rows, 7),
            .api = query_copy(&rows, 8),
            .used_bytes = query_amount(&rows, 9),
            .reserved_bytes = query_amount(&rows, 10),
            .capacity_bytes = query_amount(&rows, 11),
        };
        QUERY_RESTART(&shares, DB_INT(query_int(&rows, 0)));
        while (query_next(&shares))
            *VEC_ADD(&failure->holders) = (struct memory_share){
                .stack_id = query_int(&shares, 0),
                .site = query_copy(&shares, 1),
                .owner_name = query_copy(&shares, 2),
                .kind = query_kind(&shares, 3),
                .blocks = query_amount(&shares, 4),
                .bytes = query_amount(&shares, 5),
            };
    }
    TRY(query_finish(&shares));
    return query_finish(&rows);
}

struct error *memory_load(sqlite3 *db, struct memory *memory) {
    TRY(memory_totals_load(db, &memory->totals));
    TRY(load_spaces(db, memory));
    TRY(load_holders(db, memory));
    return load_failures(db, memory);
}

struct error *memory_load_usage(sqlite3 *db, struct memory *memory) {
    QUERY(rows, db,
          "SELECT time_ns, used_bytes, reserved_bytes FROM memory_usage WHERE space_id = ?"
          " ORDER BY rowid");
    VEC_FOREACH (space, &memory->spaces) {
        QUERY_RESTART(&rows, DB_INT(space->id));
        while (query_next(&rows))
            *VEC_ADD(&space->points) = (struct memory_point){
                query_amount(&rows, 0), query_amount(&rows, 1), query_amount(&rows, 2)};
    }
    return query_finish(&rows);
}

void memory_clear(struct memory *memory) {
    VEC_FOREACH (space, &memory->spaces) {
        free(space->name);
        VEC_FREE(&space->points);
    }
    VEC_FOREACH (holder, &memory->holders) {
        free(holder->owner_name);
        free(holder->site);
        free(holder->api);
    }
    VEC_FOREACH (failure, &memory->failures) {
        free(failure->site);
        free(failure->api);
        VEC_FOREACH (share, &failure->holders) {
            free(share->site);
            free(share->owner_name);
        }
        VEC_FREE(&failure->holders);
    }
    VEC_FREE(&memory->spaces);
    VEC_FREE(&memory->holders);
    VEC_FREE(&memory->failures);
}

void memory_space_profile(const struct memory_space *space, int64_t *highs, size_t count) {
    const struct memory_point *points = space->points.items;
    size_t total = space->points.count, next = 0;
    int64_t step_ns = total ? amount(points[total - 1].time_ns - points[0].time_ns) / count + 1 : 0;
    for (size_t i = 0; i < count; i++) {
        highs[i] = next ? points[next - 1].used_bytes : 0;
        for (;
             next < total && points[next].time_ns - points[0].time_ns < (int64_t)(i + 1) * step_ns;
             next++)
            highs[i] = most(highs[i], points[next].used_bytes);
    }
}

bool memory_holder_churns(const struct memory_holder *holder) {
    return holder->has_calls && (holder->allocations - holder->unfreed_blocks) / CHURN_ROUNDS >=
                                    most(most(holder->most_live, holder->processes), 1);
}
