/* What code that turns records into rows may use: the capture being written, and the spool that a
 * record came from.
 *
 * A spool is untrusted. A record that makes no sense is passed to `spool_reject`, which counts it.
 * A failure of the database goes to `ingest_check`, which keeps the first and ends the ingest. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#include "collector/rows.h"
#include "common/record.h"

struct ingest;
struct spool;

/* The capture, inside one transaction. */
sqlite3 *ingest_db(const struct ingest *ingest);
/* Takes ownership of `error`, which may be NULL. */
void ingest_check(struct ingest *ingest, struct error *error);
/* A writer that the ingest owns, flushes and checks. */
struct rows *ingest_rows(struct ingest *ingest, const char *table, const char *columns);

/* Adds a line that every report shows. Repeats are dropped. */
void ingest_notice(struct ingest *ingest, const char *format, ...) PRINTF_LIKE(2);
/* Sets `complete` to 0. The first reason given is the one stored. */
void ingest_incomplete(struct ingest *ingest, const char *format, ...) PRINTF_LIKE(2);
/* The id in `functions` of a kernel, whose row is added if it is new. */
int64_t ingest_function(struct ingest *ingest, const char *mangled);
/* The id in `devices` of the GPU with this UUID, or CELL_NULL if no spool has named it yet. */
int64_t ingest_device(const struct ingest *ingest, const uint8_t uuid[16]);

/* How long the run took. For an extension's `finish`. */
int64_t ingest_wall_ns(const struct ingest *ingest);

/* These turn a spool's values into the capture's, and give CELL_NULL for what it never defined. */
int64_t spool_device(const struct spool *spool, int64_t ordinal);
int64_t spool_shape(const struct spool *spool, uint32_t id);
int64_t spool_time(const struct spool *spool, int64_t time_ns); /* CELL_NULL for 0 or nonsense. */
/* Lasts as long as the ingest. NULL if it was never defined. */
const char *spool_string(const struct spool *spool, uint32_t id);

void spool_reject(struct spool *spool);
/* Whether it lacks its writer's last record. For an extension's `spool_end`. */
bool spool_is_cut_off(const struct spool *spool);

static inline size_t record_size(const struct record_header *header) {
    return (size_t)header->words * 8;
}

/* The string at `offset` in the record, or NULL unless it ends inside the record. */
const char *record_text(const struct record_header *header, size_t offset);

/* The reader of a range of record types that record.h leaves to another header. */
struct ingest_extension {
    void *(*create)(struct ingest *ingest);
    /* The record is aligned and `record_size` bytes long; nothing else has been checked. */
    void (*record)(void *state, struct spool *spool, const struct record_header *header);
    /* May be NULL. Follows the spool's last record, after which the spool is freed. */
    void (*spool_end)(void *state, struct spool *spool);
    /* Runs once all other tables are written, totals included. */
    void (*finish)(void *state);
    void (*destroy)(void *state);
};

extern const struct ingest_extension ingest_source_extension;  /* From RECORD_FIRST_SOURCE. */
extern const struct ingest_extension ingest_sampler_extension; /* From RECORD_FIRST_SAMPLER. */
