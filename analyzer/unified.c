#include "analyzer/unified.h"

#include "analyzer/amount.h"
#include "analyzer/unified_advice.h"

#define MAX_TOUCHERS 16

void unified_traffic_add(struct unified_traffic *sum, const struct unified_traffic *part) {
#define X(column) amount_add(&sum->column, part->column);
    UNIFIED_TRAFFIC(X)
#undef X
    for (int cause = 0; cause < MIGRATION_CAUSE_COUNT; cause++)
        amount_add(&sum->cause_bytes[cause], part->cause_bytes[cause]);
}

void unified_traffic_count(struct unified_traffic *sum, enum unified_event event,
                           enum direction direction, int64_t value) {
    switch (event) {
    case UNIFIED_CPU_FAULT:
        amount_add(&sum->cpu_faults, value);
        break;
    case UNIFIED_GPU_FAULT:
        amount_add(&sum->gpu_faults, value);
        break;
    case UNIFIED_MIGRATION:
        amount_add(direction == DIRECTION_HTOD   ? &sum->to_device_bytes
                   : direction == DIRECTION_DTOH ? &sum->to_host_bytes
                                                 : &sum->peer_bytes,
                   value);
        break;
    case UNIFIED_THRASHING:
        sum->thrashing_events++;
        break;
    default:
        sum->throttling_events++;
    }
}

bool unified_traffic_bounces(const struct unified_traffic *traffic) {
    return 2 * traffic->bounced_bytes > unified_unasked_bytes(traffic);
}

int64_t unified_unasked_bytes(const struct unified_traffic *traffic) {
    return amount(traffic->to_device_bytes + traffic->to_host_bytes + traffic->peer_bytes -
                  traffic->cause_bytes[CAUSE_USER]);
}

const struct unified_toucher *unified_top_toucher(const struct unified_allocation *allocation,
                                                  enum unified_event side) {
    VEC_FOREACH (toucher, &allocation->touchers)
        if (toucher->side == side)
            return toucher;
    return NULL;
}

/* Reads a whole row of `unified_traffic` that begins at `column`. */
static void read_traffic(const struct query *row, int column, struct unified_traffic *traffic) {
    column += 3;
#define X(name) traffic->name = query_amount(row, column++);
    UNIFIED_TRAFFIC(X)
#undef X
    for (int cause = 0; cause < MIGRATION_CAUSE_COUNT; cause++)
        traffic->cause_bytes[cause] = query_amount(row, column++);
}

struct error *unified_totals_load(sqlite3 *db, struct unified_totals *totals) {
    *totals = (struct unified_totals){0};
    QUERY(row, db,
          "SELECT (SELECT count(*) FROM unified_traffic) - 1, * FROM unified_traffic"
          " WHERE block_id = 0");
    if (query_next(&row)) {
        totals->allocations = query_amount(&row, 0);
        read_traffic(&row, 1, &totals->traffic);
    }
    return query_finish(&row);
}

static void read_touchers(struct query *rows, struct unified_allocation *allocation) {
    QUERY_RESTART(rows, DB_INT(allocation->id), DB_INT(MAX_TOUCHERS));
    while (query_next(rows)) {
        *VEC_ADD(&allocation->touchers) = (struct unified_toucher){
            .side =
                query_word(rows, 0, unified_event_words, UNIFIED_EVENT_COUNT) == UNIFIED_CPU_FAULT
                    ? UNIFIED_CPU_FAULT
                    : UNIFIED_GPU_FAULT,
            .stack_id = query_int(rows, 1),
            .site = query_copy(rows, 2),
            .function_id = query_int(rows, 3),
            .kernel = query_copy(rows, 4),
            .faults = query_amount(rows, 5),
            .write_faults = query_amount(rows, 6),
            .stall_ns = query_amount(rows, 7),
        };
    }
}

struct error *unified_load(sqlite3 *db, struct unified *unified) {
    TRY(unified_totals_load(db, &unified->totals));
    QUERY(rows, db,
          "SELECT b.address, b.bytes, o.stack_id, k.site, b.process_id, b.device, t.*"
          " FROM (SELECT * FROM unified_traffic WHERE block_id > 0"
          "  ORDER BY stall_ns + host_stall_ns DESC, to_device_bytes + to_host_bytes DESC, block_id"
          "  LIMIT ?) t"
          " CROSS JOIN memory_blocks b ON b.id = t.block_id"
          " LEFT JOIN origins o ON o.id = b.origin_id LEFT JOIN stacks k ON k.id = o.stack_id",
          DB_INT(UNIFIED_ALLOCATIONS));
    /* One line has a stack for each instruction that faulted, and for each way to reach it. */
    QUERY(touchers, db,
          "SELECT t.event, t.stack_id, k.site, s.function_id, f.name, total(t.faults) AS faults,"
          "  total(t.write_faults), total(t.stall_ns), max(t.faults)"
          " FROM unified_touchers t LEFT JOIN stacks k ON k.id = t.stack_id"
          " LEFT JOIN launches l ON l.id = t.launch_id LEFT JOIN shapes s ON s.id = l.shape_id"
          " LEFT JOIN functions f ON f.id = s.function_id"
          " WHERE t.block_id = ? GROUP BY t.event, k.site, s.function_id"
          " ORDER BY 8 DESC, 6 DESC LIMIT ?");
    while (query_next(&rows)) {
        struct unified_allocation *allocation = VEC_ADD(&unified->allocations);
        *allocation = (struct unified_allocation){
            .address = query_amount(&rows, 0),
            .bytes = query_amount(&rows, 1),
            .stack_id = query_int(&rows, 2),
            .site = query_copy(&rows, 3),
            .process_id = query_int(&rows, 4),
            .device = (int)query_int(&rows, 5),
            .id = query_int(&rows, 6),
            .first_ns = query_amount(&rows, 7),
            .last_ns = query_amount(&rows, 8),
        };
        read_traffic(&rows, 6, &allocation->traffic);
        read_touchers(&touchers, allocation);
        allocation->advice = unified_advice(allocation);
    }
    TRY(query_finish(&touchers));
    return query_finish(&rows);
}

void unified_clear(struct unified *unified) {
    VEC_FOREACH (allocation, &unified->allocations) {
        VEC_FOREACH (toucher, &allocation->touchers) {
            free(toucher->site);
            free(toucher->kernel);
        }
        VEC_FREE(&allocation->touchers);
        VEC_FREE(&allocation->map);
        free(allocation->site);
        free(allocation->advice);
    }
    VEC_FREE(&unified->allocations);
}
