#include "analyzer/sweep/events.h"

#include "analyzer/amount.h"
#include "analyzer/heap.h"
#include "common/chunks.h"

/* A key is a time and, in its low bits, the order at that instant. */
enum rank { RANK_CHUNK, RANK_CONTEXT, RANK_CALL, RANK_WORK, RANK_UNIFIED };
#define RANK_BITS 3
#define LATEST_NS (AMOUNT_MAX - 1)

struct source {
    const char *table;
    /* After id, start_ns and duration_ns: the owner, the origin, and what `read` takes. */
    const char *columns;
    void (*read)(sqlite3_value **cells, struct event_row *row, struct track_row *track);
    enum rank rank;
};

struct position {
    int64_t key;
    const struct event_row *row;
};

/* A chunk's events of one kind, sorted. */
struct run {
    struct chunk *chunk;
    size_t count, next;
    struct position positions[CHUNK_ROWS];
};

struct chunk {
    enum track_source source;
    int open_runs;
    struct run starts, calls;
    struct event_row rows[CHUNK_ROWS];
};

struct events {
    struct event_choice choice;
    struct query readers[TRACK_SOURCE_COUNT];
    heap unread; /* The item is the source, and the value the chunk's first id. */
    heap runs;
    struct chunk *filling;
    struct chunk *spent; /* Holds the row of the latest event, and is used again after that. */
    struct error *error;
};

static int64_t cell_or(sqlite3_value *cell, int64_t fallback) {
    int64_t value = sqlite3_value_int64(cell);
    return value || sqlite3_value_type(cell) != SQLITE_NULL ? value : fallback;
}

static int64_t cell_amount(sqlite3_value *cell) {
    return amount(sqlite3_value_int64(cell));
}

/* NULL, and a word that is not among them, are the first. */
static int cell_word(sqlite3_value *cell, const char *const *words, int count) {
    const char *text = (const char *)sqlite3_value_text(cell);
    for (int i = 1; text && i < count; i++)
        if (text[0] == words[i][0] && strcmp(text, words[i]) == 0)
            return i;
    return 0;
}

static void read_call(sqlite3_value **cells, struct event_row *row, struct track_row *track) {
    int64_t latency = cell_or(cells[5], NO_TIME), call = cell_or(cells[6], NO_TIME);
    track->latency_ns = amount(latency);
    track->call_ns = latency == NO_TIME || call < 0 ? NO_TIME : amount(call);
    row->work.call_start_ns =
        latency == NO_TIME ? NO_TIME : amount(row->start_ns - amount(latency));
    row->work.call_end_ns = track->call_ns < 0 ? NO_TIME : row->work.call_start_ns + track->call_ns;
}

static void read_launch(sqlite3_value **cells, struct event_row *row, struct track_row *track) {
    read_call(cells, row, track);
    row->work.shape_id = sqlite3_value_int64(cells[7]);
}

static void read_transfer(sqlite3_value **cells, struct event_row *row, struct track_row *track) {
    read_call(cells, row, track);
    row->work.direction = cell_word(cells[7], direction_words, DIRECTION_COUNT);
    row->work.pageable = sqlite3_value_int64(cells[8]);
    track->bytes = cell_amount(cells[9]);
    track->count = most(cell_amount(cells[10]), 1);
}

static void read_span(sqlite3_value **cells, struct event_row *row, struct track_row *track) {
    (void)track;
    row->span_kind = cell_word(cells[5], span_kind_words, SPAN_KIND_COUNT);
}

static void read_unified(sqlite3_value **cells, struct event_row *row, struct track_row *track) {
    (void)track;
    row->unified.event = cell_word(cells[5], unified_event_words, UNIFIED_EVENT_COUNT);
    row->unified.direction = cell_word(cells[6], direction_words, DIRECTION_COUNT);
    row->unified.cause = cell_word(cells[7], migration_cause_words, MIGRATION_CAUSE_COUNT);
    row->unified.address = cell_amount(cells[8]);
    row->unified.value = cell_amount(cells[9]);
    row->unified.block_id = cell_amount(cells[10]);
    row->unified.device = cell_or(cells[11], -1);
    row->unified.is_write = sqlite3_value_int64(cells[12]);
}

static const struct source sources[TRACK_SOURCE_COUNT] = {
    [TRACK_LAUNCHES] = {"launches", "stream_id, origin_id, latency_ns, call_ns, shape_id",
                        read_launch, RANK_WORK},
    [TRACK_TRANSFERS] = {"transfers",
                         "stream_id, origin_id, latency_ns, call_ns, direction, pageable, bytes,"
                         " copies",
                         read_transfer, RANK_WORK},
    [TRACK_CALLS] = {"calls", "0, origin_id", NULL, RANK_CALL},
    [TRACK_RANGES] = {"range_spans", "thread_id, path_id", NULL, RANK_CONTEXT},
    [TRACK_SPANS] = {"spans", "process_id, 0, kind", read_span, RANK_CONTEXT},
    [TRACK_UNIFIED] = {"unified_events",
                       "process_id, stack_id, event, direction, cause, address, value, block_id,"
                       " device, is_write",
                       read_unified, RANK_UNIFIED},
};

static int64_t key_of(int64_t time_ns, enum rank rank) {
    return least(amount(time_ns), LATEST_NS) << RANK_BITS | rank;
}

/* Queues each chunk of a table under the time of its earliest event. */
static struct error *list_chunks(struct events *events, sqlite3 *db, const struct source *source) {
    AUTO_FREE char *first_sql =
        text_format("SELECT id FROM %s WHERE id >= ? LIMIT 1", source->table);
    /* The collector notes this for launches, the one table that can be too long to scan twice. */
    AUTO_FREE char *earliest_sql = text_format(
        "SELECT coalesce((SELECT earliest_ns FROM launch_chunks WHERE ?3 AND chunk = ?1 / ?2),"
        " (SELECT min(%s) FROM %s WHERE id >= ?1 AND id < ?1 + ?2))",
        source->rank == RANK_WORK ? "start_ns - iif(latency_ns > 0, latency_ns, 0)" : "start_ns",
        source->table);
    QUERY(first, db, first_sql, DB_INT(0));
    QUERY(earliest, db, earliest_sql);
    while (query_next(&first) && query_int(&first, 0) < AMOUNT_MAX) {
        int64_t id = query_int(&first, 0) / CHUNK_ROWS * CHUNK_ROWS;
        QUERY_RESTART(&earliest, DB_INT(id), DB_INT(CHUNK_ROWS),
                      DB_INT(source == &sources[TRACK_LAUNCHES]));
        if (query_next(&earliest))
            heap_push(&events->unread,
                      (struct heap_entry){key_of(query_int(&earliest, 0), RANK_CHUNK),
                                          (void *)source, id});
        QUERY_RESTART(&first, DB_INT(id + CHUNK_ROWS));
    }
    TRY(query_finish(&first));
    return query_finish(&earliest);
}

static void close_run(struct events *events, struct run *run) {
    if (--run->chunk->open_runs == 0) {
        free(events->spent);
        events->spent = run->chunk;
    }
}

static int by_key(const void *left, const void *right) {
    const struct position *a = left, *b = right;
    return ORDER(a->key, b->key) ?: ORDER(a->row, b->row);
}

/* Rows are mostly a few places from where they belong, which suits an insertion sort. */
static void sort_run(struct run *run) {
    size_t moves = 0;
    for (size_t i = 1; i < run->count; i++) {
        struct position moved = run->positions[i];
        size_t at = i;
        for (; at > 0 && run->positions[at - 1].key > moved.key; at--)
            run->positions[at] = run->positions[at - 1];
        run->positions[at] = moved;
        moves += i - at;
        if (moves > 32 * CHUNK_ROWS) {
            qsort(run->positions, run->count, sizeof moved, by_key);
            return;
        }
    }
}

static void open_run(struct events *events, struct chunk *chunk, struct run *run) {
    run->chunk = chunk;
    run->next = 0;
    sort_run(run);
    if (run->count)
        heap_push(&events->runs, (struct heap_entry){run->positions[0].key, run});
    else
        close_run(events, run);
}

/* SQLite calls this as the step of an aggregate, which costs half of what returning rows does. */
static void read_row(sqlite3_context *context, int count, sqlite3_value **cells) {
    (void)count;
    const struct events *events = sqlite3_user_data(context);
    struct chunk *chunk = events->filling;
    const struct source *source = &sources[chunk->source];
    int64_t start = cell_or(cells[1], DB_NULL);
    if (start == DB_NULL)
        return;
    struct track_row track = {.id = sqlite3_value_int64(cells[0]),
                              .owner = sqlite3_value_int64(cells[3]),
                              .origin_id = cell_or(cells[4], -1),
                              .start_ns = amount(start),
                              .duration_ns = cell_amount(cells[2]),
                              .call_ns = NO_TIME,
                              .count = 1};
    struct event_row *row = &chunk->rows[chunk->starts.count];
    *row = (struct event_row){.id = track.id,
                              .start_ns = track.start_ns,
                              .end_ns = amount(track.start_ns + track.duration_ns),
                              .owner = track.owner,
                              .origin = amount(track.origin_id)};
    if (source->read)
        source->read(cells, row, &track);
    if (events->choice.tracks && chunk->source <= TRACK_CALLS)
        track_groups_add(events->choice.tracks, chunk->source, &track);

    chunk->starts.positions[chunk->starts.count++] =
        (struct position){key_of(row->start_ns, source->rank), row};
    if (source->rank == RANK_WORK &&
        (events->choice.graph_calls ? row->work.call_start_ns : row->work.call_end_ns) != NO_TIME)
        chunk->calls.positions[chunk->calls.count++] =
            (struct position){key_of(row->work.call_start_ns, RANK_CALL), row};
}

static void read_chunk(struct events *events, struct heap_entry listed) {
    struct chunk *chunk = TAKE(events->spent) ?: must(malloc(sizeof *chunk));
    chunk->source = (const struct source *)listed.item - sources;
    chunk->open_runs = 2;
    chunk->starts.count = chunk->calls.count = 0;
    events->filling = chunk;
    QUERY_RUN(&events->readers[chunk->source], DB_INT(listed.value));
    events->error = query_finish(&events->readers[chunk->source]);
    open_run(events, chunk, &chunk->starts);
    open_run(events, chunk, &chunk->calls);
}

static void end_rows(sqlite3_context *context) {
    sqlite3_result_null(context);
}

struct events *events_create(sqlite3 *db, struct event_choice choice) {
    struct events *events = NEW(struct events, 1);
    events->choice = choice;
    if (sqlite3_create_function(db, "read_event", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, events, NULL,
                                read_row, end_rows) != SQLITE_OK)
        events->error = db_error(db);
    for (int i = 0; i < TRACK_SOURCE_COUNT && !events->error; i++) {
        if (!(choice.sources & 1U << i))
            continue;
        AUTO_FREE char *sql = text_format("SELECT read_event(id, start_ns, duration_ns, %s) FROM "
                                          "%s WHERE id >= ?1 AND id < ?1 + %d",
                                          sources[i].columns, sources[i].table, CHUNK_ROWS);
        events->readers[i] = query_prepare(db, sql, DB_VALUES());
        events->error = list_chunks(events, db, &sources[i]);
    }
    return events;
}

void events_destroy(struct events *events) {
    if (!events)
        return;
    for (int i = 0; i < TRACK_SOURCE_COUNT; i++)
        query_release(&events->readers[i]);
    VEC_FOREACH (entry, &events->runs)
        close_run(events, entry->item);
    VEC_FREE(&events->runs);
    VEC_FREE(&events->unread);
    error_destroy(events->error);
    free(events->spent);
    free(events);
}

bool events_next(struct events *events, struct event *event) {
    while (!events->error && heap_lowest_key(&events->unread) < heap_lowest_key(&events->runs))
        read_chunk(events, heap_pop(&events->unread));
    if (events->error || !events->runs.count)
        return false;
    struct run *run = events->runs.items[0].item;
    *event = (struct event){run->chunk->source, run == &run->chunk->calls,
                            run->positions[run->next++].row};
    if (run->next < run->count) {
        heap_replace_lowest(&events->runs, (struct heap_entry){run->positions[run->next].key, run});
    } else {
        heap_pop(&events->runs);
        close_run(events, run);
    }
    return true;
}

struct error *events_finish(struct events *events) {
    return TAKE(events->error);
}
