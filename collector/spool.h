/* Feeds spools into a new capture. ingest.h is what the readers of records see of this. */
#pragma once

#include "collector/ingest.h"

/* Every time in a spool is below this, so that differences of times cannot overflow. */
#define MAX_TIME_NS (INT64_C(1) << 60)

struct ingest_options {
    const char *sysroot; /* Where to look for the binaries first. May be NULL. */
    /* May be NULL. Called once for each GPU, when a process first makes a context on it. */
    void (*device_in_use)(void *context, const uint8_t uuid[16]);
    /* May be NULL. Called when a process is first seen to have let go of its spool. */
    void (*process_gone)(void *context, int32_t pid, int64_t start_ns);
    void *context;
};

/* `db` is an empty capture inside a transaction. The run begins with the first spool created. */
struct ingest *ingest_create(sqlite3 *db, const struct ingest_options *options);
/* Every spool must have been finished. */
void ingest_destroy(struct ingest *ingest);
bool ingest_has_failed(const struct ingest *ingest);
/* Writes all that waited for the end, and hands over the first failure. */
struct error *ingest_finish(struct ingest *ingest);

/* Why this record cannot be the first of a spool, or NULL. */
const char *spool_refusal(const struct record_header *first);

/* In both of these, `process` has passed `spool_refusal`. */
int64_t spool_start_unix_ns(const struct record_process *process);
struct spool *spool_create(struct ingest *ingest, const struct record_process *process);
/* Takes any bytes that are as long as the header says. */
void spool_read(struct spool *spool, const struct record_header *header);
/* Frees the spool. */
void spool_finish(struct spool *spool, bool is_still_running);
