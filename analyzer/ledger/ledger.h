/* The books of one memory space, kept while its allocations and frees are replayed in order. */
#pragma once

#include <uthash.h>

#include "analyzer/memory.h"
#include "db/query.h"

struct holding {
    int64_t blocks, bytes;
};

/* A holder: a row of `memory_holders` in the making. */
struct account {
    uint64_t key;
    int64_t stack;
    enum memory_kind kind;
    struct ledger *ledger;
    int64_t id, first_origin;
    int64_t allocations, bytes, most_live;
    struct holding live, unfreed;
    struct holding proven_unfreed; /* In processes that were recorded to their end. */
    double call_ns, exposed_ns;
    /* `at_peak` is taken when `live` first changes after a peak, so a new peak costs nothing. */
    struct holding at_peak;
    int64_t peaks_seen;
    UT_hash_handle hh;
};

struct pool {
    int64_t process, handle, reserved_bytes;
};

struct ledger {
    int64_t id;
    int device;
    char *host;
    struct account *accounts;
    VEC(struct pool) pools;
    int64_t used_bytes, pool_used_bytes, pool_reserved_bytes;
    int64_t peaks, peak_bytes, peak_ns, peak_reserved_bytes;
    int64_t pool_peak_used_bytes, pool_peak_reserved_bytes;
    int64_t step_ns; /* Of the changes within this time, only the highest and the last are kept. */
    struct memory_point highest, last;
    VEC(struct memory_point) points;
};

void ledger_destroy(struct ledger *ledger);

/* A new account has an id of 0. */
struct account *ledger_account(struct ledger *ledger, int64_t stack, enum memory_kind kind);

/* Give these in time order. `blocks` is 1 for an allocation and -1 for a free. */
void account_change(struct account *account, int64_t time_ns, int blocks, int64_t bytes);
void ledger_resize_pool(struct ledger *ledger, int64_t time_ns, struct pool pool);

int64_t ledger_reserved_bytes(const struct ledger *ledger);
struct holding account_at_peak(const struct account *account);

/* Completes `points`. */
void ledger_close(struct ledger *ledger);
