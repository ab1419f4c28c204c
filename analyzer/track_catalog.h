/* The tracks of a timeline and the labels of its events, each made when it is first asked for. */
#pragma once

#include <uthash.h>

#include "analyzer/track_sources.h"
#include "common/vec.h"

struct track {
    struct track_key {
        int64_t kind, owner;
    } key;
    int id; /* From 0, in order of making. */
    const char *title;
    bool on_device;
    int64_t group_id; /* Of its device or else of its process; DB_NULL if unknown. */
    char *owner_name; /* Such as "stream 7". NULL if the group itself owns it. */
    UT_hash_handle hh;
};

struct track_label {
    int id; /* From 0, in order of making. */
    const char *name;
    const char *category; /* A word of common/vocabulary.h, or kernel, range or idle. */
    int64_t function_id;  /* For a kernel. */
    bool grouped;         /* It names groups of events. */
    UT_hash_handle hh;
    char text[]; /* Holds `category` and `name`. */
};

struct track_process {
    int64_t id;
    char *name; /* May be NULL. */
};

/* Tracks and labels are walked with `hh.next`. */
struct track_catalog {
    struct track *tracks;
    struct track_label *labels;
    VEC(struct track_process) processes; /* By rank, then in order of starting. */
    struct query find_thread, find_stream;
};

void track_catalog_open(sqlite3 *db, struct track_catalog *catalog);
/* Puts the tracks in the order of drawing, names the processes, and hands over any failure. */
struct error *track_catalog_finish(sqlite3 *db, struct track_catalog *catalog);
void track_catalog_clear(struct track_catalog *catalog);

struct track *track_catalog_track(struct track_catalog *catalog, enum track_kind kind,
                                  int64_t owner);
struct track_label *track_catalog_label(struct track_catalog *catalog, const char *category,
                                        const char *name);
