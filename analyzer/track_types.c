#include "analyzer/track_types.h"

enum { RECENT_BITS = 16, RECENT_TYPES = 1 << RECENT_BITS, PROBES = 8 };

struct type_key {
    int64_t source, owner, origin_id, variant, detail, stack_id;
};

struct known_type {
    struct type_key key;
    struct event_type type;
    bool used;
};

static const char *const direction_names[DIRECTION_COUNT] = {
    [DIRECTION_NONE] = "Memset",         [DIRECTION_HTOD] = "Host to device",
    [DIRECTION_DTOH] = "Device to host", [DIRECTION_DTOD] = "Device to device",
    [DIRECTION_HTOH] = "Host to host",   [DIRECTION_PEER] = "Peer to peer",
};

static const char *const span_names[SPAN_KIND_COUNT] = {
    [SPAN_PROFILER_SETUP] = "Profiler set-up", [SPAN_PROFILER_COUNTING] = "Counting a kernel",
    [SPAN_PROFILER_FLUSH] = "Profiler flush",  [SPAN_MODULE_LOAD] = "Module load",
    [SPAN_NOT_RECORDING] = "Not recording",
};

static const char *const unified_names[UNIFIED_EVENT_COUNT] = {
    [UNIFIED_CPU_FAULT] = "CPU fault",   [UNIFIED_GPU_FAULT] = "GPU fault",
    [UNIFIED_MIGRATION] = "Migration",   [UNIFIED_THRASHING] = "Thrashing",
    [UNIFIED_THROTTLING] = "Throttling",
};

void event_types_open(sqlite3 *db, const struct kernel_set *kernels, struct event_types *types) {
    types->kernels = kernels;
    types->recent = NEW(struct known_type, RECENT_TYPES);
    track_catalog_open(db, &types->catalog);
    types->find_origin = query_prepare(
        db, "SELECT thread_id, api_class, api, stack_id, range_path_id FROM origins WHERE id = ?",
        DB_VALUES());
    types->find_range = query_prepare(db, "SELECT name FROM range_paths WHERE id = ?", DB_VALUES());
}

struct error *event_types_finish(sqlite3 *db, struct event_types *types) {
    TRY(query_finish(&types->find_origin));
    TRY(query_finish(&types->find_range));
    return track_catalog_finish(db, &types->catalog);
}

void event_types_clear(struct event_types *types) {
    free(types->recent);
    track_catalog_clear(&types->catalog);
    query_release(&types->find_origin);
    query_release(&types->find_range);
}

/* The label of "name" or, with a remark, of "name (remark)". */
static int label(struct event_types *types, const char *category, const char *name,
                 const char *remark) {
    AUTO_FREE char *text = remark ? text_format("%s (%s)", name, remark) : NULL;
    return track_catalog_label(&types->catalog, category, text ?: name)->id;
}

static int range_label(struct event_types *types, int64_t path_id) {
    struct query *row = &types->find_range;
    QUERY_RESTART(row, DB_INT(path_id));
    return query_next(row) ? label(types, "range", query_text_or(row, 0, "Unnamed"), NULL) : -1;
}

static void describe_call(struct event_types *types, int64_t origin_id, struct event_type *type) {
    struct query *row = &types->find_origin;
    QUERY_RESTART(row, DB_INT(origin_id));
    if (!query_next(row))
        return;
    type->call_track = track_catalog_track(&types->catalog, TRACK_OF_CALLS, query_int(row, 0))->id;
    type->call_label = label(types, query_text_or(row, 1, ""), query_text_or(row, 2, "Call"), NULL);
    type->stack_id = query_int(row, 3);
    if (!query_is_null(row, 4))
        type->range_label = range_label(types, query_int(row, 4));
}

static int kernel_label(struct event_types *types, int64_t shape_id, struct event_type *type) {
    const struct shape *shape = kernel_set_shape(types->kernels, shape_id);
    if (!shape)
        return -1;
    struct track_label *found =
        track_catalog_label(&types->catalog, "kernel", shape->kernel->short_name);
    found->function_id = shape->kernel->id;
    type->shape_id = shape->id;
    return found->id;
}

static int unified_label(struct event_types *types, enum unified_event event, int64_t detail) {
    enum direction direction = detail % DIRECTION_COUNT;
    if (event == UNIFIED_MIGRATION && direction != DIRECTION_NONE)
        return label(types, direction_words[direction], direction_names[direction],
                     migration_cause_words[detail / DIRECTION_COUNT]);
    return label(types, unified_event_words[event], unified_names[event],
                 event == UNIFIED_GPU_FAULT && detail ? "write" : NULL);
}

/* -1 if the capture does not say. */
static int label_of(struct event_types *types, const struct type_key *key,
                    struct event_type *type) {
    int64_t variant = key->variant;
    if (variant < 0)
        return -1;
    switch (key->source) {
    case TRACK_LAUNCHES:
        return kernel_label(types, variant, type);
    case TRACK_TRANSFERS:
        return label(types, direction_words[variant] ?: "memset", direction_names[variant],
                     key->detail ? "pageable" : NULL);
    case TRACK_CALLS:
        return type->call_label;
    case TRACK_RANGES:
    case TRACK_PROJECTIONS:
        return range_label(types, variant);
    case TRACK_SPANS:
        return label(types, span_kind_words[variant], span_names[variant], NULL);
    default:
        return unified_label(types, variant, key->detail);
    }
}

/* The slot that holds `key`, or else an unused one for it. */
static struct known_type *slot_of(struct event_types *types, const struct type_key *key) {
    const int64_t parts[] = {key->source,  key->owner,  key->origin_id,
                             key->variant, key->detail, key->stack_id};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = (hash + parts[i]) * UINT64_C(0x9e3779b97f4a7c15);
    hash >>= 64 - RECENT_BITS;
    for (int i = 0; i < PROBES; i++) {
        struct known_type *slot = &types->recent[(hash + i) % RECENT_TYPES];
        if (!slot->used || memcmp(&slot->key, key, sizeof *key) == 0)
            return slot;
    }
    struct known_type *slot = &types->recent[(hash + types->count % PROBES) % RECENT_TYPES];
    slot->used = false;
    return slot;
}

static struct event_type *make_type(struct event_types *types, struct known_type *slot,
                                    const struct type_key *key) {
    *slot = (struct known_type){.key = *key, .used = true};
    slot->type = (struct event_type){.id = types->count++,
                                     .call_track = -1,
                                     .call_label = -1,
                                     .range_label = -1,
                                     .stack_id = key->stack_id};
    return &slot->type;
}

const struct event_type *event_type_of_row(struct event_types *types, enum track_source source,
                                           const struct track_row *row) {
    struct type_key key = {source,       row->owner,  row->origin_id,
                           row->variant, row->detail, row->stack_id};
    struct known_type *slot = slot_of(types, &key);
    if (slot->used)
        return &slot->type;
    struct event_type *type = make_type(types, slot, &key);
    if (row->origin_id > 0)
        describe_call(types, row->origin_id, type);
    type->track =
        source == TRACK_CALLS && type->call_track >= 0
            ? type->call_track
            : track_catalog_track(&types->catalog, track_kind_of(source, row), row->owner)->id;
    type->label = label_of(types, &key, type);
    if (type->label < 0)
        type->label = label(types, "", "Unknown", NULL);
    return type;
}

const struct event_type *event_type_on_track(struct event_types *types, const struct track *track,
                                             const struct track_label *of_label, int64_t stack_id) {
    struct type_key key = {.source = TRACK_SOURCE_COUNT,
                           .owner = track->id,
                           .variant = of_label->id,
                           .stack_id = stack_id};
    struct known_type *slot = slot_of(types, &key);
    struct event_type *type = slot->used ? &slot->type : make_type(types, slot, &key);
    type->track = track->id;
    type->label = of_label->id;
    return type;
}
