#include "collector/summary.h"

#include <inttypes.h>
#include <string.h>

#include "collector/map.h"
#include "common/alloc.h"
#include "db/query.h"

struct summary {
    struct map facts; /* From a key to a string. */
    struct map notices;
    char *incomplete_reason;
    uint64_t losses[LOSS_KIND_COUNT];
};

struct summary *summary_create(void) {
    return NEW(struct summary, 1);
}

void summary_destroy(struct summary *summary) {
    if (!summary)
        return;
    MAP_FOREACH (char *, value, &summary->facts)
        free(*value);
    map_clear(&summary->facts);
    map_clear(&summary->notices);
    free(summary->incomplete_reason);
    free(summary);
}

void summary_set(struct summary *summary, const char *key, const char *value) {
    char **slot = map_intern(&summary->facts, key, strlen(key), sizeof *slot, NULL);
    free(*slot);
    *slot = text_copy(value);
}

void summary_set_number(struct summary *summary, const char *key, int64_t value) {
    AUTO_FREE char *text = text_format("%" PRId64, value);
    summary_set(summary, key, text);
}

const char *summary_get(const struct summary *summary, const char *key) {
    char **slot = map_find(&summary->facts, key, strlen(key));
    return slot ? *slot : NULL;
}

void summary_notice(struct summary *summary, const char *message) {
    map_intern(&summary->notices, message, strlen(message), 0, NULL);
}

void summary_incomplete(struct summary *summary, const char *reason) {
    if (summary->incomplete_reason)
        return;
    size_t length = strlen(reason);
    summary->incomplete_reason =
        must(strndup(reason, length - (length && reason[length - 1] == '.')));
}

void summary_count_loss(struct summary *summary, enum loss_kind kind, uint64_t count) {
    summary->losses[kind] += count;
}

static void settle_losses(struct summary *summary) {
    uint64_t total = 0;
    for (int kind = 0; kind < LOSS_KIND_COUNT; kind++) {
        summary_set_number(summary, loss_kind_words[kind], (int64_t)summary->losses[kind]);
        total += summary->losses[kind];
    }
    summary_set_number(summary, "lost_records", (int64_t)total);
    if (summary->losses[LOSS_DROPPED] || summary->losses[LOSS_INCOMPLETE])
        summary_incomplete(summary, "records were dropped or damaged");
}

struct error *summary_write(struct summary *summary, sqlite3 *db) {
    settle_losses(summary);
    summary_set_number(summary, "complete", !summary->incomplete_reason);
    summary_set(summary, "incomplete_reason", summary->incomplete_reason);
    QUERY(facts, db,
          "INSERT OR REPLACE INTO capture "
          "SELECT ?1, iif(CAST(CAST(?2 AS INTEGER) AS TEXT) = ?2, CAST(?2 AS INTEGER), ?2) "
          "WHERE ?2 IS NOT NULL");
    MAP_FOREACH (char *, value, &summary->facts)
        QUERY_RUN(&facts, DB_TEXT(map_key(value)), DB_TEXT(*value));
    TRY(query_finish(&facts));
    QUERY(notices, db,
          "INSERT OR IGNORE INTO notices SELECT ?1 WHERE ?2 IS NULL OR ?1 NOT IN (?2, ?2 || '.')");
    MAP_FOREACH (void, notice, &summary->notices)
        QUERY_RUN(&notices, DB_TEXT(map_key(notice)), DB_TEXT(summary->incomplete_reason));
    return query_finish(&notices);
}
