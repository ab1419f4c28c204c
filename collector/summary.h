/* What is said of a capture as a whole: the rows of `capture` and `notices`. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "common/error.h"
#include "common/vocabulary.h"

struct summary;

struct summary *summary_create(void);
void summary_destroy(struct summary *summary);

/* A later value replaces an earlier one. A whole number is stored as a number. */
void summary_set(struct summary *summary, const char *key, const char *value);
void summary_set_number(struct summary *summary, const char *key, int64_t value);
const char *summary_get(const struct summary *summary, const char *key);

void summary_notice(struct summary *summary, const char *message);
/* The first reason is kept, without a full stop, and is not repeated among the notices. */
void summary_incomplete(struct summary *summary, const char *reason);

void summary_count_loss(struct summary *summary, enum loss_kind kind, uint64_t count);

struct error *summary_write(struct summary *summary, sqlite3 *db);
