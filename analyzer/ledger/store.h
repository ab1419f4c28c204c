/* Writes ledgers into the tables of 50-memory.sql. */
#pragma once

#include "analyzer/ledger/ledger.h"

/* Stores the space, its use over time and its holders, and decides who owns each of those. */
struct error *ledger_store(struct ledger *ledger, sqlite3 *db);

/* Stores a row of `failed_allocations` with the ledger as it stands. */
struct error *ledger_store_failure(const struct ledger *ledger, sqlite3 *db, int64_t failure_id,
                                   int64_t failures);
