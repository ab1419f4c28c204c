/* The timeline: its tracks and labels as JSON, and its events as columns, which
 * page/timeline/events.js reads. */
#pragma once

#include "reports/html/parts.h"
#include "reports/html/payload.h"

/* X(name, packing). Times are differences from where the event or call before ended. */
#define EVENT_COLUMNS(X)                                                                    \
    X(type, PACK_REPEATS)                                                                   \
    X(start, PACK_NOISE)                                                                    \
    X(duration, PACK_NOISE)                                                                 \
    X(call_start, PACK_NOISE)                                                               \
    X(call, PACK_NOISE) /* Its duration; -1 if it is an event of its own, -2 if unknown. */ \
    X(gaps, PACK_NOISE) /* The part of a group's duration that is not busy. */              \
    X(count, PACK_NOISE)                                                                    \
    X(bytes, PACK_REPEATS)                                                                  \
    X(address, PACK_NOISE) /* A difference from the one before. */

/* Members of `struct event_type`. */
#define TYPE_COLUMNS(X) \
    X(track) X(label) X(call_track) X(call_label) X(range_label) X(stack_id) X(shape_id)

/* All zeros to begin with. */
struct event_columns {
#define X(name, ...) struct number_column name;
    struct {
        EVENT_COLUMNS(X)
    } events;
    struct {
        TYPE_COLUMNS(X)
    } types;
#undef X
    int64_t rows, end_ns, call_end_ns, address;
};

/* Adds "timeline" to `page`, and fills `columns`. */
struct error *put_timeline(json_t *page, const struct report *report,
                           const struct timeline *timeline, struct event_columns *columns);
void event_columns_write(const struct event_columns *columns, FILE *out);
void event_columns_clear(struct event_columns *columns);
