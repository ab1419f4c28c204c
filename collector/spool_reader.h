/* Cuts a spool, which may still be growing, into records. */
#pragma once

#include <stdbool.h>

#include "common/error.h"
#include "common/record.h"

struct spool_reader;

struct error *spool_reader_open(const char *path, struct spool_reader **out);
void spool_reader_destroy(struct spool_reader *reader);

/* Reads up to a megabyte more, and returns false if there was none. It ends the life of the
 * records returned so far. */
bool spool_reader_fill(struct spool_reader *reader);
/* The next whole record that has been read, or NULL. Only its size has been checked. */
const struct record_header *spool_reader_next(struct spool_reader *reader);

/* Why reading has stopped for good, or NULL. */
const char *spool_reader_damage(const struct spool_reader *reader);
/* Whether part of a record has been read, and not the rest. */
bool spool_reader_is_torn(const struct spool_reader *reader);

enum spool_writer_state {
    WRITER_PRESENT,
    WRITER_GONE,
    WRITER_UNKNOWN, /* The file system has no locks, or the writer has yet to take its own. */
};

enum spool_writer_state spool_reader_writer(const struct spool_reader *reader);
