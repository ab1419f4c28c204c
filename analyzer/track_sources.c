#include "analyzer/track_sources.h"

#include "common/vocabulary.h"

const char *const track_source_tables[TRACK_SOURCE_COUNT] = {
#define X(id, table) table,
    TRACK_SOURCES(X)
#undef X
};

const char *const track_kind_keys[TRACK_KIND_COUNT] = {
#define X(id, key, title, owner) key,
    TRACK_KINDS(X)
#undef X
};

int64_t track_bounded(int64_t number) {
    return number > TRACK_NUMBER_LIMIT    ? TRACK_NUMBER_LIMIT
           : number < -TRACK_NUMBER_LIMIT ? -TRACK_NUMBER_LIMIT
                                          : number;
}

/* Every statement begins with these columns. */
enum { ID, START, DURATION, OWNER, REST };

static int64_t number(const struct query *rows, int column) {
    return track_bounded(query_int(rows, column));
}

static int64_t amount(const struct query *rows, int column) {
    int64_t value = number(rows, column);
    return value < 0 ? 0 : value;
}

static void read_origin(const struct query *rows, struct track_row *row) {
    row->origin_id = query_int(rows, REST);
}

static void read_call(const struct query *rows, struct track_row *row) {
    read_origin(rows, row);
    int64_t latency_ns = query_int_or(rows, REST + 1, DB_NULL);
    if (latency_ns == DB_NULL)
        return;
    row->latency_ns = track_bounded(latency_ns);
    row->call_ns = track_bounded(query_int_or(rows, REST + 2, -1));
}

static void read_launch(const struct query *rows, struct track_row *row) {
    read_call(rows, row);
    row->variant = query_int(rows, REST + 3);
}

static void read_transfer(const struct query *rows, struct track_row *row) {
    read_call(rows, row);
    row->variant = query_word(rows, REST + 3, direction_words, DIRECTION_COUNT);
    row->detail = query_int(rows, REST + 4) != 0;
    row->bytes = amount(rows, REST + 5);
    row->count = amount(rows, REST + 6) ?: 1;
}

static void read_range(const struct query *rows, struct track_row *row) {
    row->variant = query_int(rows, REST);
}

static void read_span(const struct query *rows, struct track_row *row) {
    row->variant = query_word(rows, REST, span_kind_words, SPAN_KIND_COUNT);
}

static void read_unified(const struct query *rows, struct track_row *row) {
    row->variant = query_word(rows, REST, unified_event_words, UNIFIED_EVENT_COUNT);
    row->address = amount(rows, REST + 1);
    row->stack_id = query_int(rows, REST + 2);
    if (row->variant == UNIFIED_CPU_FAULT || row->variant == UNIFIED_GPU_FAULT) {
        row->count = amount(rows, REST + 3);
        row->detail = query_int(rows, REST + 4) != 0;
    } else {
        row->bytes = amount(rows, REST + 3);
        int direction = query_word(rows, REST + 5, direction_words, DIRECTION_COUNT);
        int cause = query_word(rows, REST + 6, migration_cause_words, MIGRATION_CAUSE_COUNT);
        row->detail = (direction < 0 ? DIRECTION_NONE : direction) +
                      DIRECTION_COUNT * (cause < 0 ? CAUSE_UNKNOWN : cause);
    }
}

#define TIMED " WHERE id BETWEEN ? AND ? AND start_ns IS NOT NULL AND duration_ns IS NOT NULL"

static const struct {
    const char *sql;
    void (*read)(const struct query *rows, struct track_row *row);
} sources[TRACK_SOURCE_COUNT] = {
    [TRACK_LAUNCHES] = {"SELECT id, start_ns, duration_ns, stream_id, origin_id, latency_ns,"
                        " call_ns, shape_id FROM launches" TIMED,
                        read_launch},
    [TRACK_TRANSFERS] = {"SELECT id, start_ns, duration_ns, stream_id, origin_id, latency_ns,"
                         " call_ns, direction, pageable, bytes, copies FROM transfers" TIMED,
                         read_transfer},
    [TRACK_CALLS] = {"SELECT id, start_ns, duration_ns, 0, origin_id FROM calls" TIMED,
                     read_origin},
    [TRACK_RANGES] = {"SELECT id, start_ns, duration_ns, thread_id, path_id FROM range_spans" TIMED,
                      read_range},
    [TRACK_SPANS] = {"SELECT id, start_ns, duration_ns, process_id, kind FROM spans" TIMED,
                     read_span},
    /* A CPU fault has the stack that faulted; the others take their allocation's. */
    [TRACK_UNIFIED] = {"SELECT e.id, e.start_ns, e.duration_ns,"
                       " iif(event = 'cpu_fault', e.process_id, e.device), event, e.address,"
                       " iif(event = 'cpu_fault', e.stack_id, o.stack_id), value, is_write,"
                       " direction, cause "
                       "FROM unified_events e"
                       " LEFT JOIN memory_blocks b ON b.id = e.block_id"
                       " LEFT JOIN origins o ON o.id = b.origin_id "
                       "WHERE e.id BETWEEN ? AND ? AND e.start_ns IS NOT NULL",
                       read_unified},
    [TRACK_PROJECTIONS] =
        {"SELECT range_id, gpu_start_ns, gpu_end_ns - gpu_start_ns, thread_id, path_id "
         "FROM range_projections JOIN range_spans ON id = range_id "
         "WHERE range_id BETWEEN ? AND ?",
         read_range},
};

const char *track_rows_sql(enum track_source source) {
    return sources[source].sql;
}

bool track_rows_next(struct query *rows, enum track_source source, struct track_row *row) {
    if (!query_next(rows))
        return false;
    *row = (struct track_row){
        .id = query_int(rows, ID),
        .start_ns = number(rows, START),
        .duration_ns = amount(rows, DURATION),
        .owner = query_int(rows, OWNER),
        .latency_ns = DB_NULL,
        .call_ns = -1,
        .count = 1,
    };
    sources[source].read(rows, row);
    return true;
}

enum track_kind track_kind_of(enum track_source source, const struct track_row *row) {
    switch (source) {
    case TRACK_LAUNCHES:
        return TRACK_OF_KERNELS;
    case TRACK_TRANSFERS:
        return TRACK_OF_COPIES;
    case TRACK_CALLS:
        return TRACK_OF_CALLS;
    case TRACK_RANGES:
        return TRACK_OF_RANGES;
    case TRACK_PROJECTIONS:
        return TRACK_OF_PROJECTIONS;
    case TRACK_SPANS:
        return row->variant == SPAN_MODULE_LOAD ? TRACK_OF_LOADS : TRACK_OF_PROFILER;
    default:
        return row->variant == UNIFIED_CPU_FAULT   ? TRACK_OF_CPU_FAULTS
               : row->variant == UNIFIED_GPU_FAULT ? TRACK_OF_GPU_FAULTS
               : row->variant == UNIFIED_MIGRATION ? TRACK_OF_MIGRATIONS
                                                   : TRACK_OF_THRASHING;
    }
}
