/* Copies the rows of one capture after another, giving them new ids and times. */
#pragma once

#include "collector/merge/tables.h"
#include "db/query.h"

struct copier;

/* `db` is an empty capture inside a transaction. */
struct copier *copier_create(sqlite3 *db);
void copier_destroy(struct copier *copier);
DEFINE_CLEANUP(struct copier *, copier_destroy)

/* Copies the tables of `first_part` and of the parts after it. References to other tables become
 * NULL, but for devices: those of the last capture that was copied whole stand for its own. */
struct error *copier_add(struct copier *copier, sqlite3 *input, enum table_part first_part,
                         int64_t shift_ns);
struct error *copier_finish(struct copier *copier);
