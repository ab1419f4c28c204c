/* The maps of address against time, for the managed allocations that cost most. */
#include "analyzer/amount.h"
#include "analyzer/unified.h"

typedef struct unified_cell map[UNIFIED_MAP_COLUMNS][UNIFIED_MAP_ROWS];

static void add_to_cell(struct unified_cell *cell, int event, int direction, int64_t value) {
    struct unified_traffic part = {0};
    unified_traffic_count(&part, event, direction, value);
    cell->cpu_faults = amount(cell->cpu_faults + part.cpu_faults);
    cell->gpu_faults = amount(cell->gpu_faults + part.gpu_faults);
    cell->to_device_bytes = amount(cell->to_device_bytes + part.to_device_bytes + part.peer_bytes);
    cell->to_host_bytes = amount(cell->to_host_bytes + part.to_host_bytes);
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
        add_to_cell(&cells[column][step], event, direction, part);
        offset += part;
        left -= part;
    }
}

static struct error *store_map(sqlite3 *db, int64_t id, map cells) {
    QUERY(insert, db, "INSERT INTO unified_cells VALUES (?, ?, ?, ?, ?, ?, ?)");
    for (int column = 0; column < UNIFIED_MAP_COLUMNS; column++) {
        for (int row = 0; row < UNIFIED_MAP_ROWS; row++) {
            const struct unified_cell *cell = &cells[column][row];
            if (cell->cpu_faults || cell->gpu_faults || cell->to_device_bytes ||
                cell->to_host_bytes)
                QUERY_RUN(&insert, DB_INT(id), DB_INT(column), DB_INT(row),
                          DB_INT(cell->cpu_faults), DB_INT(cell->gpu_faults),
                          DB_INT(cell->to_device_bytes), DB_INT(cell->to_host_bytes));
        }
    }
    return query_finish(&insert);
}

struct error *unified_derive(sqlite3 *db) {
    TRY(db_execute(db, "DELETE FROM unified_cells"));
    CLEANUP(unified_clear) struct unified unified = {0};
    TRY(unified_load(db, &unified));
    size_t count = unified.allocations.count;
    AUTO_FREE map *maps = NEW(map, count);
    QUERY(rows, db,
          "SELECT block_id, event, direction, start_ns, address, value FROM unified_events");
    while (query_next(&rows)) {
        int64_t id = query_int(&rows, 0);
        size_t i = 0;
        while (i < count && unified.allocations.items[i].id != id)
            i++;
        if (i < count)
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
    VEC_FOREACH (allocation, &unified->allocations) {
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
