#include "analyzer/track_groups.h"

#include <sys/param.h>
#include <uthash.h>

#include "common/alloc.h"

enum {
    STRETCHES = 3,
    STRETCH_ROWS = 100000,
    GROUPS_WANTED = 16384, /* For each table; gaps may make a few times as many. */
    LONG_SHARE = 4096,     /* An event is long if it takes one such part of the run. */
    MOST_LONG_EVENTS = 20000,
    THREAD_CACHE = 4096,
};

/* The group that is growing on one track. */
struct group {
    struct group_key {
        int64_t source, kind, owner;
    } key;
    int64_t rows, start_ns, end_ns, events, total_ns, bytes;
    UT_hash_handle hh;
};

struct table {
    int64_t rows; /* 0 if it is within the limit. */
    int64_t stretch_ids[STRETCHES];
    int64_t long_events;
    bool given;
};

struct track_groups {
    sqlite3 *db;
    int64_t long_ns;
    struct table tables[TRACK_SOURCE_COUNT];
    struct group *open;
    struct group *latest[TRACK_KIND_COUNT];
    struct {
        int64_t origin_id, thread_id;
    } threads[THREAD_CACHE];
    struct query find_thread, insert_group, insert_detail;
};

static void keep_detail(struct track_groups *groups, enum track_source source, int64_t first_id,
                        int64_t last_id) {
    QUERY_RUN(&groups->insert_detail, DB_TEXT(track_source_tables[source]), DB_INT(first_id),
              DB_INT(last_id));
}

static struct error *plan_table(struct track_groups *groups, enum track_source source) {
    /* Projections have the ids of their ranges, and may have yet to be derived. */
    enum track_source counted = source == TRACK_PROJECTIONS ? TRACK_RANGES : source;
    AUTO_FREE char *sql = text_format("SELECT max(id) FROM %s", track_source_tables[counted]);
    int64_t rows;
    TRY(db_read_int(groups->db, sql, &rows));
    if (rows <= TRACK_ROW_LIMIT)
        return NULL;
    struct table *table = &groups->tables[source];
    table->rows = track_bounded(rows);
    for (int i = 0; i < STRETCHES; i++) {
        int64_t first_id = 1 + i * (table->rows - STRETCH_ROWS) / (STRETCHES - 1);
        table->stretch_ids[i] = first_id;
        keep_detail(groups, source, first_id, first_id + STRETCH_ROWS - 1);
    }
    return NULL;
}

struct error *track_groups_create(sqlite3 *db, struct track_groups **out) {
    TRY(db_execute(db, "DELETE FROM track_groups; DELETE FROM track_details"));
    CLEANUP(track_groups_destroy_at) struct track_groups *groups = NEW(struct track_groups, 1);
    groups->db = db;
    groups->find_thread =
        query_prepare(db, "SELECT thread_id FROM origins WHERE id = ?", DB_VALUES());
    groups->insert_group =
        query_prepare(db, "INSERT INTO track_groups VALUES(?, ?, ?, ?, ?, ?, ?, ?)", DB_VALUES());
    groups->insert_detail =
        query_prepare(db, "INSERT INTO track_details VALUES(?, ?, ?)", DB_VALUES());
    int64_t wall_ns;
    TRY(db_read_int(db, "SELECT value FROM capture WHERE key = 'wall_ns'", &wall_ns));
    groups->long_ns = wall_ns > 0 ? track_bounded(wall_ns) / LONG_SHARE : TRACK_NUMBER_LIMIT;
    for (int source = 0; source < TRACK_SOURCE_COUNT; source++)
        TRY(plan_table(groups, source));
    *out = TAKE(groups);
    return NULL;
}

void track_groups_destroy(struct track_groups *groups) {
    if (!groups)
        return;
    struct group *group = groups->open;
    HASH_CLEAR(hh, groups->open);
    for (struct group *next; group; group = next) {
        next = group->hh.next;
        free(group);
    }
    query_release(&groups->find_thread);
    query_release(&groups->insert_group);
    query_release(&groups->insert_detail);
    free(groups);
}

static int64_t thread_of(struct track_groups *groups, int64_t origin_id) {
    __auto_type slot = &groups->threads[(uint64_t)origin_id % THREAD_CACHE];
    if (slot->origin_id != origin_id) {
        QUERY_RESTART(&groups->find_thread, DB_INT(origin_id));
        slot->origin_id = origin_id;
        slot->thread_id = query_next(&groups->find_thread) ? query_int(&groups->find_thread, 0) : 0;
    }
    return slot->thread_id;
}

static struct group *open_group(struct track_groups *groups, struct group_key key) {
    struct group *group = groups->latest[key.kind];
    if (group && group->key.source == key.source && group->key.owner == key.owner)
        return group;
    HASH_FIND(hh, groups->open, &key, sizeof key, group);
    if (!group) {
        group = NEW(struct group, 1);
        group->key = key;
        HASH_ADD(hh, groups->open, key, sizeof key, group);
    }
    return groups->latest[key.kind] = group;
}

static void close_group(struct track_groups *groups, struct group *group) {
    if (group->rows)
        QUERY_RUN(&groups->insert_group, DB_TEXT(track_source_tables[group->key.source]),
                  DB_TEXT(track_kind_keys[group->key.kind]), DB_INT(group->key.owner),
                  DB_INT(group->start_ns), DB_INT(group->end_ns), DB_INT(group->events),
                  DB_INT(group->total_ns), DB_INT(group->bytes));
    group->rows = group->events = group->total_ns = group->bytes = 0;
}

/* A group ends when it is full or at a pause, so that pauses stay in sight. A group that has only
 * just begun ends only at a long pause, which bounds their number. */
static bool ends_before(const struct track_groups *groups, const struct group *group,
                        int64_t start_ns) {
    int64_t full = groups->tables[group->key.source].rows / GROUPS_WANTED;
    int64_t pause_ns = MAX(start_ns - group->end_ns, group->start_ns - start_ns);
    return group->rows >= full || pause_ns > groups->long_ns * (group->rows < full / 4 ? 16 : 1);
}

static void join(struct track_groups *groups, struct group_key key, const struct track_row *row) {
    struct group *group = open_group(groups, key);
    int64_t start_ns = track_bounded(row->start_ns), duration_ns = track_bounded(row->duration_ns);
    if (group->rows && ends_before(groups, group, start_ns))
        close_group(groups, group);
    group->start_ns = group->rows ? MIN(group->start_ns, start_ns) : start_ns;
    group->end_ns = MAX(group->rows ? group->end_ns : start_ns, start_ns + duration_ns);
    group->rows++;
    group->events = track_bounded(group->events + track_bounded(row->count));
    group->total_ns = track_bounded(group->total_ns + duration_ns);
    group->bytes = track_bounded(group->bytes + track_bounded(row->bytes));
}

void track_groups_add(struct track_groups *groups, enum track_source source,
                      const struct track_row *row) {
    struct table *table = &groups->tables[source];
    if (!table->rows)
        return;
    table->given = true;
    for (int i = 0; i < STRETCHES; i++)
        if (row->id >= table->stretch_ids[i] && row->id < table->stretch_ids[i] + STRETCH_ROWS)
            return;
    if (row->duration_ns > groups->long_ns && table->long_events < MOST_LONG_EVENTS) {
        table->long_events++;
        keep_detail(groups, source, row->id, row->id);
        return;
    }
    int64_t owner = source == TRACK_CALLS ? thread_of(groups, row->origin_id) : row->owner;
    join(groups, (struct group_key){source, track_kind_of(source, row), owner}, row);
    if ((source == TRACK_LAUNCHES || source == TRACK_TRANSFERS) && row->call_ns >= 0) {
        struct track_row call = {
            .start_ns = track_bounded(row->start_ns) - track_bounded(row->latency_ns),
            .duration_ns = row->call_ns,
            .count = 1,
        };
        int64_t thread_id = thread_of(groups, row->origin_id);
        join(groups, (struct group_key){source, TRACK_OF_CALLS, thread_id}, &call);
    }
}

static struct error *scan(struct track_groups *groups, enum track_source source) {
    TRACK_ROWS(rows, groups->db, source);
    QUERY_RESTART(&rows, DB_INT(0), DB_INT(INT64_MAX));
    for (struct track_row row; track_rows_next(&rows, source, &row);)
        track_groups_add(groups, source, &row);
    return query_finish(&rows);
}

struct error *track_groups_store(struct track_groups *groups) {
    for (int source = 0; source < TRACK_SOURCE_COUNT; source++)
        if (groups->tables[source].rows && !groups->tables[source].given)
            TRY(scan(groups, source));
    for (struct group *group = groups->open; group; group = group->hh.next)
        close_group(groups, group);
    TRY(query_finish(&groups->find_thread));
    TRY(query_finish(&groups->insert_detail));
    return query_finish(&groups->insert_group);
}
