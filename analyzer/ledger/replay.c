/* Replays allocations, frees, pool sizes and failures in time order, into one ledger a space. */
#include "analyzer/amount.h"
#include "analyzer/heap.h"
#include "analyzer/ledger/store.h"
#include "analyzer/sweep/actors.h"

/* Use over time is cut into this many steps, unless there are fewer allocations than that. */
#define USAGE_STEPS 2048
/* More GPUs than this share their steps. */
#define DETAILED_DEVICES 8
#define MAX_FAILURES 100

struct process {
    bool recorded_to_end;
    struct ledger *host_ledger;
};

/* The mean of an origin's calls. */
struct call_cost {
    double call_ns, exposed_ns;
    /* Not yet charged to a block. Outside the window of capture, blocks have no calls. */
    int64_t calls;
};

struct replay {
    sqlite3 *db;
    struct actors actors;
    struct process *processes;
    struct call_cost *costs;
    struct ledger **device_ledgers;
    VEC(struct ledger *) ledgers;
    heap frees; /* The item is the account, and the value the bytes. */
    int64_t step_ns, accounts;
};

static void replay_clear(struct replay *replay) {
    VEC_FOREACH (ledger, &replay->ledgers)
        ledger_destroy(*ledger);
    VEC_FREE(&replay->ledgers);
    VEC_FREE(&replay->frees);
    free(replay->device_ledgers);
    free(replay->costs);
    free(replay->processes);
    actors_clear(&replay->actors);
}

static struct ledger *add_ledger(struct replay *replay, int device, const char *host) {
    struct ledger *ledger = NEW(struct ledger, 1);
    *VEC_ADD(&replay->ledgers) = ledger;
    *ledger = (struct ledger){.id = replay->ledgers.count,
                              .device = device,
                              .host = text_copy(host),
                              .step_ns = replay->step_ns,
                              .last.time_ns = -1};
    return ledger;
}

static struct error *choose_step(struct replay *replay) {
    QUERY(row, replay->db,
          "SELECT count(*), max(coalesce(free_ns, alloc_ns)) - min(alloc_ns) FROM memory_blocks");
    replay->step_ns = 1;
    if (query_next(&row) && query_int(&row, 0) > USAGE_STEPS)
        replay->step_ns +=
            query_amount(&row, 1) / most(USAGE_STEPS * DETAILED_DEVICES /
                                             most(replay->actors.device_count, DETAILED_DEVICES),
                                         1);
    return query_finish(&row);
}

static struct error *load_processes(struct replay *replay) {
    replay->processes = NEW(struct process, replay->actors.process_count);
    replay->processes[0].host_ledger = add_ledger(replay, HOST_MEMORY, NULL);
    struct ledger *ledger = NULL;
    QUERY(rows, replay->db,
          "SELECT id, coalesce(host, ''), ending IN (?, ?)"
          "  AND (SELECT value FROM capture WHERE key = 'complete') + 0 = 1"
          " FROM processes WHERE id > 0 ORDER BY 2",
          DB_TEXT(ending_words[ENDING_EXIT]), DB_TEXT(ending_words[ENDING_EXEC]));
    while (query_next(&rows)) {
        if (!ledger || strcmp(ledger->host, query_text(&rows, 1)) != 0)
            ledger = add_ledger(replay, HOST_MEMORY, query_text(&rows, 1));
        replay->processes[query_int(&rows, 0)] = (struct process){query_int(&rows, 2), ledger};
    }
    return query_finish(&rows);
}

/* A process that gave the GPU no work left it idle in every call. For one whose work has no times,
 * as under `--source memory`, that is unknown. */
static struct error *load_costs(struct replay *replay) {
    replay->costs = NEW(struct call_cost, replay->actors.origin_count);
    QUERY(
        rows, replay->db,
        "WITH work AS ("
        "  SELECT process_id, total(total_ns) AS work_ns FROM ("
        "    SELECT origin_id, total_ns FROM launch_totals"
        "    UNION ALL SELECT origin_id, total_ns FROM transfer_totals)"
        "  JOIN origins o ON o.id = origin_id JOIN threads t ON t.id = o.thread_id"
        "  GROUP BY process_id)"
        " SELECT c.origin_id, 1.0 * c.total_ns / c.calls,"
        "  1.0 * iif(work_ns IS NULL, c.total_ns, x.exposed_ns * (work_ns > 0)) / c.calls, c.calls"
        " FROM call_totals c JOIN origins o ON o.id = c.origin_id"
        " JOIN threads t ON t.id = o.thread_id LEFT JOIN work USING (process_id)"
        " LEFT JOIN (SELECT origin_id, max(exposed_ns) AS exposed_ns FROM origin_times"
        "  WHERE exposed_ns GROUP BY origin_id) x ON x.origin_id = c.origin_id"
        " WHERE o.api_class IN (?, ?)",
        DB_TEXT(api_class_words[API_ALLOC]), DB_TEXT(api_class_words[API_FREE]));
    while (query_next(&rows)) {
        int64_t origin = actor_index(query_int(&rows, 0), replay->actors.origin_count);
        if (origin)
            replay->costs[origin] =
                (struct call_cost){fmax(query_real(&rows, 1), 0), fmax(query_real(&rows, 2), 0),
                                   query_amount(&rows, 3)};
    }
    return query_finish(&rows);
}

/* Each query below begins with these columns. */
enum { COLUMN_TIME, COLUMN_PROCESS, COLUMN_DEVICE };

static struct process *process_of(const struct replay *replay, const struct query *row) {
    int64_t id = actor_index(query_int(row, COLUMN_PROCESS), replay->actors.process_count);
    return replay->processes[id].host_ledger ? &replay->processes[id] : &replay->processes[0];
}

static struct ledger *ledger_of(struct replay *replay, const struct query *row) {
    if (query_is_null(row, COLUMN_DEVICE))
        return process_of(replay, row)->host_ledger;
    int64_t device = actor_index(query_int(row, COLUMN_DEVICE), replay->actors.device_count);
    if (!replay->device_ledgers[device])
        replay->device_ledgers[device] = add_ledger(replay, device, NULL);
    return replay->device_ledgers[device];
}

static void hold(struct holding *holding, int64_t bytes) {
    holding->blocks++;
    amount_add(&holding->bytes, bytes);
}

static void charge(const struct replay *replay, struct account *account, int64_t origin) {
    struct call_cost *cost = &replay->costs[actor_index(origin, replay->actors.origin_count)];
    if (!cost->calls)
        return;
    cost->calls--;
    account->call_ns += cost->call_ns;
    account->exposed_ns += cost->exposed_ns;
}

/* What a process never freed goes when it ends. One that outlasts all others' allocations keeps
 * it, so that the last point of use over time shows what was left. */
static const char select_blocks[] =
    "SELECT alloc_ns, process_id, device, kind, bytes, origin_id, free_origin_id,"
    "  coalesce(free_ns, (SELECT end_ns FROM processes p WHERE p.id = process_id"
    "   AND end_ns < (SELECT max(alloc_ns) FROM memory_blocks)))"
    " FROM memory_blocks ORDER BY alloc_ns, id";

static struct error *add_block(struct replay *replay, const struct query *row) {
    int64_t time_ns = query_amount(row, COLUMN_TIME), bytes = query_amount(row, 4);
    int64_t origin = query_int(row, 5), free_origin = query_int(row, 6);
    struct account *account =
        ledger_account(ledger_of(replay, row), actors_origin(&replay->actors, origin)->stack,
                       most(query_word(row, 3, memory_kind_words, MEMORY_KIND_COUNT), 0));
    if (!account->id) {
        account->id = ++replay->accounts;
        account->first_origin = origin;
    }
    account->allocations++;
    amount_add(&account->bytes, bytes);
    account_change(account, time_ns, 1, bytes);
    charge(replay, account, origin);
    charge(replay, account, free_origin);
    if (!query_is_null(row, 7))
        heap_push(&replay->frees,
                  (struct heap_entry){most(query_amount(row, 7), time_ns), account, bytes});
    if (!free_origin) {
        hold(&account->unfreed, bytes);
        if (process_of(replay, row)->recorded_to_end)
            hold(&account->proven_unfreed, bytes);
    }
    return NULL;
}

/* A process's pools go with it too. */
static const char select_pools[] =
    "SELECT time_ns, process_id, device, pool, reserved_bytes FROM pool_sizes"
    " UNION ALL"
    " SELECT DISTINCT end_ns, process_id, device, pool, 0"
    " FROM pool_sizes JOIN processes p ON p.id = process_id"
    " WHERE end_ns < (SELECT max(alloc_ns) FROM memory_blocks)"
    " ORDER BY 1";

static struct error *add_pool_size(struct replay *replay, const struct query *row) {
    ledger_resize_pool(
        ledger_of(replay, row), query_amount(row, COLUMN_TIME),
        (struct pool){query_int(row, COLUMN_PROCESS), query_int(row, 3), query_amount(row, 4)});
    return NULL;
}

static const char select_failures[] =
    "SELECT min(f.time_ns), f.process_id, f.device, f.id, count(*)"
    " FROM failed_allocations f LEFT JOIN origins o ON o.id = f.origin_id"
    " GROUP BY o.stack_id, f.device ORDER BY 1 LIMIT ?";

static struct error *add_failure(struct replay *replay, const struct query *row) {
    return ledger_store_failure(ledger_of(replay, row), replay->db, query_int(row, 3),
                                query_int(row, 4));
}

static void free_until(struct replay *replay, int64_t time_ns) {
    while (heap_lowest_key(&replay->frees) <= time_ns) {
        struct heap_entry freed = heap_pop(&replay->frees);
        account_change(freed.item, freed.key, -1, freed.value);
    }
}

static int64_t next_time(struct query *rows) {
    return query_next(rows) ? query_amount(rows, COLUMN_TIME) : INT64_MAX;
}

static struct error *replay_all(struct replay *replay) {
    QUERY(pools, replay->db, select_pools);
    QUERY(blocks, replay->db, select_blocks);
    QUERY(failures, replay->db, select_failures, DB_INT(MAX_FAILURES));
    struct feed {
        struct query *rows;
        struct error *(*add)(struct replay *replay, const struct query *row);
        int64_t time_ns;
    } feeds[] = {{&pools, add_pool_size, next_time(&pools)},
                 {&blocks, add_block, next_time(&blocks)},
                 {&failures, add_failure, next_time(&failures)}};
    for (;;) {
        struct feed *first = feeds;
        for (size_t i = 1; i < COUNT_OF(feeds); i++)
            first = feeds[i].time_ns < first->time_ns ? &feeds[i] : first;
        free_until(replay, least(first->time_ns, AMOUNT_MAX));
        if (first->time_ns == INT64_MAX)
            break;
        TRY(first->add(replay, first->rows));
        first->time_ns = next_time(first->rows);
    }
    for (size_t i = 0; i < COUNT_OF(feeds); i++)
        TRY(query_finish(feeds[i].rows));
    return NULL;
}

struct error *memory_derive(sqlite3 *db) {
    TRY(db_execute(db, "DELETE FROM memory_spaces; DELETE FROM memory_usage;"
                       "DELETE FROM memory_holders; DELETE FROM memory_failures;"
                       "DELETE FROM memory_failure_holders"));
    CLEANUP(replay_clear) struct replay replay = {.db = db};
    TRY(actors_load(db, &replay.actors));
    TRY(choose_step(&replay));
    replay.device_ledgers = NEW(struct ledger *, replay.actors.device_count);
    TRY(load_processes(&replay));
    TRY(load_costs(&replay));
    TRY(replay_all(&replay));
    VEC_FOREACH (ledger, &replay.ledgers)
        TRY(ledger_store(*ledger, db));
    return db_execute(db,
                      "DELETE FROM memory_spaces WHERE device IS NULL AND NOT peak_reserved_bytes"
                      " AND id NOT IN (SELECT space_id FROM memory_failures)");
}
