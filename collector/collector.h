/* Turns a directory of spools into a capture, while they are written or afterwards. */
#pragma once

#include <sys/types.h>

#include "collector/spool.h"

struct collector;

/* `db` is an empty capture inside a transaction. */
struct collector *collector_create(const char *spool_directory, sqlite3 *db,
                                   const struct ingest_options *options);
void collector_destroy(struct collector *collector);
DEFINE_CLEANUP(struct collector *, collector_destroy)

/* Reads a little more of every spool. Returns false if there was nothing to read, and after a
 * failure, such as a full disk, which `collector_finish` reports. */
bool collector_poll(struct collector *collector);
/* A process of the program that is recording now, or 0. */
pid_t collector_recording_process(struct collector *collector);

/* Reads the rest, one spool after another, and completes the capture. Without any polls, the same
 * spools always give the same capture. */
struct error *collector_finish(struct collector *collector);
