/* What events refer to by id: origins, streams, threads and range paths. */
#pragma once

#include "common/vocabulary.h"
#include "db/query.h"

struct origin {
    int64_t thread, process, stack, range_path;
    enum api_class api_class;
    bool interpreted; /* Called from Python. */
};

struct stream {
    int64_t process, device;
};

/* Arrays by id. Element 0 is all zeros, and stands for any id that the capture lacks. */
struct actors {
    struct origin *origins;
    struct stream *streams;
    int64_t *thread_processes, *path_parents;
    int64_t origin_count, stream_count, thread_count, path_count, process_count, device_count,
        shape_count;
};

/* Fills a zeroed `actors`. Clear it afterwards, whether or not this fails. */
struct error *actors_load(sqlite3 *db, struct actors *actors);
void actors_clear(struct actors *actors);

/* The index of an id in an array of `count`. */
static inline int64_t actor_index(int64_t id, int64_t count) {
    return id > 0 && id < count ? id : 0;
}

static inline const struct origin *actors_origin(const struct actors *actors, int64_t id) {
    return &actors->origins[actor_index(id, actors->origin_count)];
}

static inline const struct stream *actors_stream(const struct actors *actors, int64_t id) {
    return &actors->streams[actor_index(id, actors->stream_count)];
}
