#include "analyzer/track_catalog.h"

enum track_owner { OWNED_BY_THREAD, OWNED_BY_PROCESS, OWNED_BY_STREAM, OWNED_BY_DEVICE };

static const struct {
    const char *title;
    enum track_owner owner;
} kinds[TRACK_KIND_COUNT] = {
#define X(id, key, title, owner) {title, OWNED_BY_##owner},
    TRACK_KINDS(X)
#undef X
};

void track_catalog_open(sqlite3 *db, struct track_catalog *catalog) {
    catalog->find_thread =
        query_prepare(db,
                      "SELECT process_id, coalesce(nullif(name, ''), 'thread') || ' ' || tid "
                      "FROM threads WHERE id = ?",
                      DB_VALUES());
    catalog->find_stream =
        query_prepare(db,
                      "SELECT s.device, 'stream ' || s.stream || iif("
                      "  (SELECT min(id) FROM processes) = (SELECT max(id) FROM processes), '',"
                      "  coalesce(', rank ' || p.rank, ', pid ' || p.pid, '')) "
                      "FROM streams s LEFT JOIN processes p ON p.id = s.process_id WHERE s.id = ?",
                      DB_VALUES());
}

static int compare_tracks(const struct track *a, const struct track *b) {
    enum track_owner owner_a = kinds[a->key.kind].owner, owner_b = kinds[b->key.kind].owner;
    if (owner_a != owner_b)
        return owner_a < owner_b ? -1 : 1;
    if (a->key.owner != b->key.owner)
        return a->key.owner < b->key.owner ? -1 : 1;
    return (int)(a->key.kind - b->key.kind);
}

struct error *track_catalog_finish(sqlite3 *db, struct track_catalog *catalog) {
    HASH_SORT(catalog->tracks, compare_tracks);
    QUERY(rows, db,
          "SELECT id, coalesce('Rank ' || rank || ', process ', 'Process ') || pid ||"
          " coalesce(': ' || substr(command, 1, 200), '') "
          "FROM processes ORDER BY rank, id");
    while (query_next(&rows))
        *VEC_ADD(&catalog->processes) =
            (struct track_process){query_int(&rows, 0), query_copy(&rows, 1)};
    TRY(query_finish(&rows));
    TRY(query_finish(&catalog->find_thread));
    return query_finish(&catalog->find_stream);
}

void track_catalog_clear(struct track_catalog *catalog) {
    struct track *track = catalog->tracks;
    HASH_CLEAR(hh, catalog->tracks);
    for (struct track *next; track; track = next) {
        next = track->hh.next;
        free(track->owner_name);
        free(track);
    }
    struct track_label *label = catalog->labels;
    HASH_CLEAR(hh, catalog->labels);
    for (struct track_label *next; label; label = next) {
        next = label->hh.next;
        free(label);
    }
    VEC_FOREACH (process, &catalog->processes)
        free(process->name);
    VEC_FREE(&catalog->processes);
    query_release(&catalog->find_thread);
    query_release(&catalog->find_stream);
}

static void describe(struct track_catalog *catalog, struct track *track) {
    enum track_owner owner = kinds[track->key.kind].owner;
    track->title = kinds[track->key.kind].title;
    track->on_device = owner == OWNED_BY_STREAM || owner == OWNED_BY_DEVICE;
    track->group_id = track->key.owner;
    if (owner == OWNED_BY_PROCESS || owner == OWNED_BY_DEVICE)
        return;
    struct query *row = owner == OWNED_BY_THREAD ? &catalog->find_thread : &catalog->find_stream;
    QUERY_RESTART(row, DB_INT(track->key.owner));
    bool found = query_next(row);
    track->group_id = found ? query_int_or(row, 0, DB_NULL) : DB_NULL;
    track->owner_name = found ? query_copy(row, 1) : NULL;
}

struct track *track_catalog_track(struct track_catalog *catalog, enum track_kind kind,
                                  int64_t owner) {
    struct track_key key;
    memset(&key, 0, sizeof key);
    key.kind = kind;
    key.owner = owner;
    struct track *track;
    HASH_FIND(hh, catalog->tracks, &key, sizeof key, track);
    if (!track) {
        track = NEW(struct track, 1);
        track->key = key;
        track->id = (int)HASH_COUNT(catalog->tracks);
        describe(catalog, track);
        HASH_ADD(hh, catalog->tracks, key, sizeof key, track);
    }
    return track;
}

struct track_label *track_catalog_label(struct track_catalog *catalog, const char *category,
                                        const char *name) {
    size_t size = strlen(category) + 1 + strlen(name) + 1;
    struct track_label *label = must(calloc(1, sizeof *label + size)), *known;
    char *name_at = stpcpy(label->text, category) + 1;
    stpcpy(name_at, name);
    HASH_FIND(hh, catalog->labels, label->text, size, known);
    if (known) {
        free(label);
        return known;
    }
    label->id = (int)HASH_COUNT(catalog->labels);
    label->category = label->text;
    label->name = name_at;
    HASH_ADD_KEYPTR(hh, catalog->labels, label->text, size, label);
    return label;
}
