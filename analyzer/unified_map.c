/* The maps of address against time, for the managed allocations that cost most. */
#include "analyzer/amount.h"
#include "analyzer/unified.h"

typedef struct unified_traffic map[UNIFIED_MAP_COLUMNS][UNIFIED_MAP_ROWS];

static size_t map_count(const struct unified *unified) {
    return least(unified->allocations.count, UNIFIED_MAPS);
}

/* A migration is shared among the rows that it covers. */
static void plot(map cells, const struct unified_allocation *allocation, const struct query *row) {
    int event = query_word(row, 1, unified_event_words, UNIFIED_EVENT_COUNT);
    int direction = query_word(row, 2, direction_words, DIRECTION_COUNT);
    int64_t column_ns =
        amount(allocation->last_ns - allocation->first_ns) / UNIFIED_MAP_COLUMNS + 1;
    int64_t row_bytes = most((allocation->bytes + UNIFIED_MAP_ROWS - 1) / UNIFIED_MAP_ROWS, 1);
    int64_t column = least(amount(query_amount(row, 3) - allocation->first_ns) / column_ns,
                           UNIFIED_MAP_COLUMNS - 1);
    int64_t offset = amount(query_amount(row, 4) - allocation->address);
    int64_t left = query_amount(row, 5);
    for (int64_t step = least(offset / row_bytes, UNIFIED_MAP_ROWS - 1); left; step++) {
        int64_t part = event == UNIFIED_MIGRATION && step < UNIFIED_MAP_ROWS - 1
                           ? least(left, (step + 1) * row_bytes - offset)
                           : left;
        unified_traffic_count(&cells[column][step], event, direction, part);
        offset += part;
        left -= part;
    }
}

static struct error *store_map(sqlite3 *db, int64_t id, map cells) {
    QUERY(insert, db, "INSERT INTO unified_cells VALUES (?, ?, ?, ?, ?, ?, ?)");
    for (int column = 0; column < UNIFIED_MAP_COLUMNS; column++) {
        for (int row = 0; row < UNIFIED_MAP_ROWS; row++) {
            const struct unified_traffic *cell = &cells[column][row];
            int64_t to_device_bytes = cell->to_device_bytes + cell->peer_bytes;
            if (cell->cpu_faults || cell->gpu_faults || to_device_bytes || cell->to_host_bytes)
                QUERY_RUN(&insert, DB_INT(id), DB_INT(column), DB_INT(row),
                          DB_INT(cell->cpu_faults), DB_INT(cell->gpu_faults),
                          DB_INT(to_device_bytes), DB_INT(cell->to_host_bytes));
        }
    }
    return query_finish(&insert);
}

struct error *unified_derive(sqlite3 *db) {
    TRY(db_execute(db, "DELETE FROM unified_cells"));
    CLEANUP(unified_clear) struct unified unified = {0};
    TRY(unified_load(db, &unified));
    size_t count = map_count(&unified);
    AUTO_FREE map *maps = NEW(map, count);
    QUERY(rows, db,
          "SELECT block_id, event, direction, start_ns, address, value FROM unified_events");
    while (query_next(&rows)) {
        int64_t id = query_int(&rows, 0);
        for (size_t i = 0; i < count; i++)
            if (unified.allocations.items[i].id == id)
                plot(maps[i], &unified.allocations.items[i], &rows);
    }
    TRY(query_finish(&rows));
    for (size_t i = 0; i < count; i++)
        TRY(store_map(db, unified.allocations.items[i].id, maps[i]));
    return NULL;
}

struct error *unified_load_maps(sqlite3 *db, struct unified *unified) {
    QUERY(rows, db,
          "SELECT time_step, address_step, cpu_faults, gpu_faults, to_device_bytes, to_host_bytes"
          " FROM unified_cells WHERE block_id = ?");
    for (size_t i = 0; i < map_count(unified); i++) {
        struct unified_allocation *allocation = &unified->allocations.items[i];
        QUERY_RESTART(&rows, DB_INT(allocation->id));
        while (query_next(&rows))
            *VEC_ADD(&allocation->map) = (struct unified_cell){
                .column = least(query_amount(&rows, 0), UNIFIED_MAP_COLUMNS - 1),
                .row = least(query_amount(&rows, 1), UNIFIED_MAP_ROWS - 1),
                .cpu_faults = query_amount(&rows, 2),
                .gpu_faults = query_amount(&rows, 3),
                .to_device_bytes = query_amount(&rows, 4),
                .to_host_bytes = query_amount(&rows, 5),
            };
    }
    return query_finish(&rows);
}
