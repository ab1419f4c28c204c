/* All of a capture's events in time order, in little memory.
 *
 * Rows are stored only roughly in order, and merged captures one process after another. So each
 * table is cut into chunks of neighbouring rows, and a chunk is read and sorted only when time
 * reaches its earliest row. Memory goes with how many chunks overlap, not with the run's length. */
#pragma once

#include "analyzer/track_groups.h"
#include "common/vocabulary.h"
#include "db/query.h"

#define NO_TIME (-1)

/* A row of any table of events. Times are amounts; ids are 0 for NULL. */
struct event_row {
    int64_t id, start_ns, end_ns;
    /* Launches and transfers: stream_id. Ranges: thread_id. Spans, unified events: process_id. */
    int64_t owner;
    /* Launches, transfers and calls: origin_id. Ranges: path_id. Unified events: stack_id. */
    int64_t origin;
    union {
        struct {
            int64_t call_start_ns; /* NO_TIME if unknown. */
            int64_t call_end_ns;   /* NO_TIME unless the row holds its call. */
            int64_t shape_id;      /* Launches. */
            enum direction direction;
            bool pageable;
        } work;
        struct {
            int64_t address, value, block_id, device;
            uint8_t event, direction, cause;
            bool is_write;
        } unified;
        enum span_kind span_kind;
    };
};

struct event {
    enum track_source source;
    /* A launch or transfer comes twice: at the start of its call, with this set, and at its own. */
    bool is_call;
    const struct event_row *row; /* Holds until the next event. */
};

struct events;

#define EVERY_SOURCE ((1U << TRACK_PROJECTIONS) - 1)

struct event_choice {
    unsigned sources; /* A bit for each `enum track_source`. */
    /* Work whose call is a row of `calls`, as a graph's is, also comes at the start of that call.
     */
    bool graph_calls;
    struct track_groups *tracks; /* If set, is given each launch, transfer and call that is read. */
};

struct events *events_create(sqlite3 *db, struct event_choice choice);
void events_destroy(struct events *events);
DEFINE_CLEANUP(struct events *, events_destroy)

/* False at the end and after a failure. At one instant, ranges and spans come first, then calls,
 * then GPU work, then unified events. No statement is left open, so the caller may write. */
bool events_next(struct events *events, struct event *event);
struct error *events_finish(struct events *events);
