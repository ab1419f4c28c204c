#include "collector/merge/recount.h"

#include "collector/spool.h"

/* These follow the columns of 10-core.sql. */
struct stream_row {
    int64_t id, process, device;
};

struct launch_row {
    int64_t id, shape, stream, origin, start_ns, duration_ns, latency_ns, call_ns, graph, flags;
};

struct transfer_row {
    int64_t id, stream, origin, start_ns, duration_ns, latency_ns, call_ns, graph, bytes, direction,
        pageable, copies;
};

static int64_t sound_duration(int64_t duration_ns) {
    return duration_ns >= 0 && duration_ns < MAX_TIME_NS ? duration_ns : CELL_NULL;
}

static void recount_stream(struct recount *recount, const int64_t *cells) {
    const struct stream_row *row = (const void *)cells;
    int64_t *device =
        map_intern(&recount->stream_devices, &row->id, sizeof row->id, sizeof *device, NULL);
    *device = row->device;
}

static void recount_launch(struct recount *recount, const int64_t *cells) {
    const struct launch_row *row = (const void *)cells;
    if (row->shape != CELL_NULL)
        totals_add_launch(recount->totals,
                          &(struct launch_event){row->id, row->shape, row->origin, row->start_ns,
                                                 sound_duration(row->duration_ns), row->latency_ns,
                                                 row->graph != CELL_NULL, row->flags != CELL_NULL});
}

static enum direction direction_of(int64_t cell) {
    for (int direction = 1; cell != CELL_NULL && direction < DIRECTION_COUNT; direction++)
        if (strcmp((const char *)(intptr_t)cell, direction_words[direction]) == 0)
            return direction;
    return DIRECTION_NONE;
}

static void recount_transfer(struct recount *recount, const int64_t *cells) {
    const struct transfer_row *row = (const void *)cells;
    const int64_t *device = map_find(&recount->stream_devices, &row->stream, sizeof row->stream);
    totals_add_transfer(recount->totals,
                        &(struct transfer_event){
                            row->origin, device ? *device : CELL_NULL, direction_of(row->direction),
                            row->pageable, row->copies > 0 ? row->copies : 1,
                            row->bytes > 0 ? row->bytes : 0, sound_duration(row->duration_ns)});
}

recount_row *recount_for(const char *table) {
    return strcmp(table, "streams") == 0     ? recount_stream
           : strcmp(table, "launches") == 0  ? recount_launch
           : strcmp(table, "transfers") == 0 ? recount_transfer
                                             : NULL;
}
