#include "analyzer/ledger/store.h"

#include "analyzer/amount.h"
#include "analyzer/libraries.h"

#define FAILURE_HOLDERS 20

static struct error *store_holders(const struct ledger *ledger, sqlite3 *db) {
    QUERY(origin, db,
          "SELECT o.api, o.api_class, k.caching_allocator"
          " FROM origins o LEFT JOIN stacks k ON k.id = o.stack_id WHERE o.id = ?");
    LIBRARY_QUERY(frames, db);
    QUERY(
        insert, db,
        "INSERT INTO memory_holders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    for (const struct account *account = ledger->accounts; account; account = account->hh.next) {
        QUERY_RESTART(&origin, DB_INT(account->first_origin));
        bool known = query_next(&origin);
        const char *pool = known ? query_text(&origin, 2) : NULL;
        const char *library = stack_library(&frames, account->stack);
        /* Memory that no call asked for, such as a module's variables, is CUDA's own. */
        int api_class = known ? query_word(&origin, 1, api_class_words, API_CLASS_COUNT) : -1;
        if (api_class != API_ALLOC && api_class != API_GRAPH_LAUNCH)
            library = library ?: "CUDA";
        enum memory_owner owner = pool ? OWNER_POOL : library ? OWNER_LIBRARY : OWNER_PROGRAM;
        struct holding peak = account_at_peak(account);
        struct holding leaked =
            owner == OWNER_PROGRAM ? account->proven_unfreed : (struct holding){0};
        QUERY_RUN(&insert, DB_INT(account->id), DB_INT(ledger->id),
                  DB_TEXT(memory_kind_words[account->kind]), DB_ID(account->stack),
                  DB_TEXT(known ? query_text(&origin, 0) : NULL), DB_TEXT(memory_owner_keys[owner]),
                  DB_TEXT(pool ?: library), DB_INT(account->allocations), DB_INT(account->bytes),
                  DB_INT(account->most_live), DB_INT(peak.blocks), DB_INT(peak.bytes),
                  DB_INT(account->unfreed.blocks), DB_INT(account->unfreed.bytes),
                  DB_INT(leaked.blocks), DB_INT(leaked.bytes), DB_REAL(round(account->call_ns)),
                  DB_REAL(round(account->exposed_ns)));
    }
    TRY(query_finish(&origin));
    TRY(query_finish(&frames));
    return query_finish(&insert);
}

struct error *ledger_store(struct ledger *ledger, sqlite3 *db) {
    ledger_close(ledger);
    TRY(DB_RUN(db, "INSERT INTO memory_spaces VALUES (?, nullif(?, ?), ?, ?, ?, ?, ?, ?)",
               DB_INT(ledger->id), DB_INT(ledger->device), DB_INT(HOST_MEMORY),
               DB_TEXT(ledger->host), DB_INT(ledger->peak_bytes), DB_INT(ledger->peak_ns),
               DB_INT(ledger->peak_reserved_bytes), DB_INT(ledger->pool_peak_used_bytes),
               DB_INT(ledger->pool_peak_reserved_bytes)));
    QUERY(insert, db, "INSERT INTO memory_usage VALUES (?, ?, ?, ?)");
    VEC_FOREACH (point, &ledger->points)
        QUERY_RUN(&insert, DB_INT(ledger->id), DB_INT(point->time_ns), DB_INT(point->used_bytes),
                  DB_INT(point->reserved_bytes));
    TRY(query_finish(&insert));
    return store_holders(ledger, db);
}

static int most_live_first(const void *left, const void *right) {
    const struct account *a = *(struct account *const *)left, *b = *(struct account *const *)right;
    return ORDER(b->live.bytes, a->live.bytes) ?: ORDER(a->id, b->id);
}

struct error *ledger_store_failure(const struct ledger *ledger, sqlite3 *db, int64_t failure_id,
                                   int64_t failures) {
    TRY(DB_RUN(
        db,
        "INSERT INTO memory_failures SELECT NULL, ?, kind, origin_id, time_ns, bytes, ?, ?, ?"
        " FROM failed_allocations WHERE id = ?",
        DB_INT(ledger->id), DB_INT(failures), DB_INT(ledger->used_bytes),
        DB_INT(ledger_reserved_bytes(ledger)), DB_INT(failure_id)));
    int64_t stored_id = sqlite3_last_insert_rowid(db);

    AUTO_FREE const struct account **live =
        NEW(const struct account *, HASH_COUNT(ledger->accounts));
    size_t count = 0;
    for (const struct account *account = ledger->accounts; account; account = account->hh.next)
        if (account->live.bytes)
            live[count++] = account;
    qsort(live, count, sizeof *live, most_live_first);
    QUERY(insert, db, "INSERT INTO memory_failure_holders VALUES (?, ?, ?, ?)");
    for (size_t i = 0; i < count && i < FAILURE_HOLDERS; i++)
        QUERY_RUN(&insert, DB_INT(stored_id), DB_INT(live[i]->id), DB_INT(live[i]->live.blocks),
                  DB_INT(live[i]->live.bytes));
    return query_finish(&insert);
}
