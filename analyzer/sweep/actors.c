#include "analyzer/sweep/actors.h"

#include "analyzer/amount.h"
#include "common/alloc.h"

/* Ids are dense, so a table this much sparser than that is damaged. */
#define MAX_IDS_PER_ROW 1024

static struct error *count_ids(sqlite3 *db, const char *table, int64_t *count) {
    AUTO_FREE char *sql = text_format("SELECT max(id), count(*) FROM %s", table);
    QUERY(row, db, sql);
    if (!query_next(&row))
        return query_finish(&row);
    *count = query_amount(&row, 0) + 1;
    if (*count / MAX_IDS_PER_ROW > query_amount(&row, 1))
        return error_create(ERROR_INPUT, "the capture is damaged: %s has ids out of range", table);
    return query_finish(&row);
}

static struct error *load_origins(sqlite3 *db, struct actors *actors) {
    actors->origins = NEW(struct origin, actors->origin_count);
    QUERY(rows, db,
          "SELECT id, thread_id, stack_id, range_path_id, api_class, stack_id IN ("
          "  SELECT stack_id FROM stack_frames"
          "  WHERE frame_id IN (SELECT id FROM frames WHERE module = 'python'))"
          " FROM origins WHERE id > 0");
    while (query_next(&rows)) {
        int64_t thread = actor_index(query_int(&rows, 1), actors->thread_count);
        actors->origins[query_int(&rows, 0)] = (struct origin){
            .thread = thread,
            .process = actors->thread_processes[thread],
            .stack = query_amount(&rows, 2),
            .range_path = actor_index(query_int(&rows, 3), actors->path_count),
            .api_class = most(query_word(&rows, 4, api_class_words, API_CLASS_COUNT), 0),
            .interpreted = query_int(&rows, 5),
        };
    }
    return query_finish(&rows);
}

static struct error *load_streams(sqlite3 *db, struct actors *actors) {
    actors->streams = NEW(struct stream, actors->stream_count);
    QUERY(rows, db, "SELECT id, process_id, device FROM streams WHERE id > 0");
    while (query_next(&rows))
        actors->streams[query_int(&rows, 0)] =
            (struct stream){actor_index(query_int(&rows, 1), actors->process_count),
                            actor_index(query_int(&rows, 2), actors->device_count)};
    return query_finish(&rows);
}

/* Reads rows of an id below `count` and another id below `target_count`. */
static struct error *load_links(sqlite3 *db, const char *sql, int64_t count, int64_t target_count,
                                int64_t **links) {
    *links = NEW(int64_t, count);
    QUERY(rows, db, sql);
    while (query_next(&rows))
        (*links)[query_int(&rows, 0)] = actor_index(query_int(&rows, 1), target_count);
    return query_finish(&rows);
}

struct error *actors_load(sqlite3 *db, struct actors *actors) {
    TRY(count_ids(db, "origins", &actors->origin_count));
    TRY(count_ids(db, "streams", &actors->stream_count));
    TRY(count_ids(db, "threads", &actors->thread_count));
    TRY(count_ids(db, "range_paths", &actors->path_count));
    TRY(count_ids(db, "processes", &actors->process_count));
    TRY(count_ids(db, "devices", &actors->device_count));
    TRY(count_ids(db, "shapes", &actors->shape_count));
    TRY(load_links(db, "SELECT id, process_id FROM threads WHERE id > 0", actors->thread_count,
                   actors->process_count, &actors->thread_processes));
    TRY(load_links(db, "SELECT id, parent_id FROM range_paths WHERE id > 0 AND parent_id < id",
                   actors->path_count, actors->path_count, &actors->path_parents));
    TRY(load_streams(db, actors));
    return load_origins(db, actors);
}

void actors_clear(struct actors *actors) {
    free(actors->origins);
    free(actors->streams);
    free(actors->thread_processes);
    free(actors->path_parents);
}
