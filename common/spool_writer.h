/* Appends records to a spool. Not thread-safe. After a failed write it drops all that follows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/error.h"
#include "common/record.h"

struct spool_writer;

/* Creates a new spool in `directory` and writes its `record_process`. */
struct error *spool_writer_create(const char *directory, int64_t start_ns, bool is_helper,
                                  struct spool_writer **out);
/* The same in two steps. Until it is opened, a writer holds its records in memory. NULL if memory
 * has run out. */
struct spool_writer *spool_writer_create_held(void);
struct error *spool_writer_open(struct spool_writer *writer, const char *directory,
                                int64_t start_ns, bool is_helper);
/* Flushes and closes. */
void spool_writer_destroy(struct spool_writer *writer);
DEFINE_CLEANUP(struct spool_writer *, spool_writer_destroy)

/* Appends a record made of `fixed`, whose header is filled in here, and then `tail`. For a record
 * with a flexible member, `fixed_size` is that member's offset. A tail too long for a record is
 * cut short, and then ends in NUL. Returns the record, which may be changed until the next call. */
void *spool_writer_put(struct spool_writer *writer, enum record_type type, const void *fixed,
                       size_t fixed_size, const void *tail, size_t tail_size);
/* Appends whole records that already have their headers. */
void spool_writer_append(struct spool_writer *writer, const void *records, size_t size);

void spool_writer_fact(struct spool_writer *writer, const char *key, const char *value);
void spool_writer_notice(struct spool_writer *writer, bool makes_incomplete, const char *text);

/* Hands the buffered records to the kernel. Returns 0, or the errno of the first failed write. */
int spool_writer_flush(struct spool_writer *writer);

/* For a forked child: lets go of the file, and so of its lock, without writing. */
void spool_writer_abandon(struct spool_writer *writer);
