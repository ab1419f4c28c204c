#include "analyzer/ledger/ledger.h"

#include "analyzer/amount.h"

void ledger_destroy(struct ledger *ledger) {
    struct account *account = ledger->accounts;
    HASH_CLEAR(hh, ledger->accounts);
    for (struct account *next; account; account = next) {
        next = account->hh.next;
        free(account);
    }
    VEC_FREE(&ledger->pools);
    VEC_FREE(&ledger->points);
    free(ledger->host);
    free(ledger);
}

struct account *ledger_account(struct ledger *ledger, int64_t stack, enum memory_kind kind) {
    uint64_t key = (uint64_t)stack * MEMORY_KIND_COUNT + kind;
    struct account *account;
    HASH_FIND(hh, ledger->accounts, &key, sizeof key, account);
    if (!account) {
        account = NEW(struct account, 1);
        *account = (struct account){.key = key, .stack = stack, .kind = kind, .ledger = ledger};
        HASH_ADD(hh, ledger->accounts, key, sizeof key, account);
    }
    return account;
}

/* A pool's growth may be recorded just after the allocation that needed it. */
static int64_t pools_reserved_bytes(const struct ledger *ledger) {
    return most(ledger->pool_reserved_bytes, ledger->pool_used_bytes);
}

int64_t ledger_reserved_bytes(const struct ledger *ledger) {
    return ledger->used_bytes - ledger->pool_used_bytes + pools_reserved_bytes(ledger);
}

struct holding account_at_peak(const struct account *account) {
    return account->peaks_seen == account->ledger->peaks ? account->at_peak : account->live;
}

void ledger_close(struct ledger *ledger) {
    if (ledger->last.time_ns < 0)
        return;
    if (memcmp(&ledger->highest, &ledger->last, sizeof ledger->last) != 0)
        *VEC_ADD(&ledger->points) = ledger->highest;
    *VEC_ADD(&ledger->points) = ledger->last;
    ledger->last.time_ns = -1;
}

static void note_change(struct ledger *ledger, int64_t time_ns) {
    struct memory_point now = {time_ns, ledger->used_bytes, ledger_reserved_bytes(ledger)};
    if (now.used_bytes > ledger->peak_bytes) {
        ledger->peaks++;
        ledger->peak_bytes = now.used_bytes;
        ledger->peak_ns = time_ns;
    }
    ledger->peak_reserved_bytes = most(ledger->peak_reserved_bytes, now.reserved_bytes);
    ledger->pool_peak_used_bytes = most(ledger->pool_peak_used_bytes, ledger->pool_used_bytes);
    ledger->pool_peak_reserved_bytes =
        most(ledger->pool_peak_reserved_bytes, pools_reserved_bytes(ledger));

    if (time_ns / ledger->step_ns != ledger->last.time_ns / ledger->step_ns)
        ledger_close(ledger);
    if (ledger->last.time_ns < 0 || now.used_bytes >= ledger->highest.used_bytes)
        ledger->highest = now;
    ledger->last = now;
}

void account_change(struct account *account, int64_t time_ns, int blocks, int64_t bytes) {
    struct ledger *ledger = account->ledger;
    account->at_peak = account_at_peak(account);
    account->peaks_seen = ledger->peaks;
    account->live.blocks += blocks;
    account->most_live = most(account->most_live, account->live.blocks);
    amount_add(&account->live.bytes, blocks * bytes);
    amount_add(&ledger->used_bytes, blocks * bytes);
    if (account->kind == MEMORY_POOLED)
        amount_add(&ledger->pool_used_bytes, blocks * bytes);
    note_change(ledger, time_ns);
}

void ledger_resize_pool(struct ledger *ledger, int64_t time_ns, struct pool pool) {
    struct pool *known = NULL;
    VEC_FOREACH (other, &ledger->pools)
        if (other->process == pool.process && other->handle == pool.handle)
            known = other;
    known = known ?: VEC_ADD(&ledger->pools);
    amount_add(&ledger->pool_reserved_bytes, pool.reserved_bytes - known->reserved_bytes);
    *known = pool;
    if (!pool.reserved_bytes)
        *known = ledger->pools.items[--ledger->pools.count];
    note_change(ledger, time_ns);
}
