#include "analyzer/sweep/traffic.h"

#include <uthash.h>

#include "analyzer/amount.h"
#include "analyzer/heap.h"
#include "analyzer/unified.h"

#define PAGE_BYTES 4096
/* A larger allocation is followed in larger pages. */
#define MAX_PAGES (1 << 22)
/* To the GPU and back again is ordinary use. */
#define ORDINARY_MOVES 2
/* How long after its free an allocation may still have events. */
#define LINGER_NS 1000000000

struct toucher {
    enum unified_event event;
    int64_t stack, launch_id, shape_id, faults, write_faults, stall_ns;
};

struct block {
    int64_t id, address, bytes, first_ns, last_ns;
    struct unified_traffic traffic;
    VEC(struct toucher) touchers;
    size_t latest; /* Of those. */
    int64_t page_bytes;
    uint8_t *moves; /* For each page, how often it moved unasked, until that shows a bounce. */
    UT_hash_handle hh;
};

struct traffic {
    struct block whole;
    struct block *blocks;
    heap expiries;
    struct query lookup, insert, insert_toucher;
};

struct traffic *traffic_create(sqlite3 *db) {
    struct traffic *traffic = NEW(struct traffic, 1);
    traffic->whole.first_ns = AMOUNT_MAX;
    traffic->lookup = query_prepare(
        db, "SELECT address, bytes, free_ns FROM memory_blocks WHERE id = ?", DB_VALUES());
#define X(column) ", ?"
    traffic->insert =
        query_prepare(db,
                      "INSERT OR IGNORE INTO unified_traffic VALUES (?, ?, ?" UNIFIED_TRAFFIC(
                          X) ", ?, ?, ?, ?, ?, ?)",
                      DB_VALUES());
#undef X
    traffic->insert_toucher =
        query_prepare(db, "INSERT INTO unified_touchers VALUES (?, ?, ?, ?, ?, ?, ?)", DB_VALUES());
    return traffic;
}

static void forget(struct traffic *traffic, struct block *block) {
    HASH_DEL(traffic->blocks, block);
    VEC_FREE(&block->touchers);
    free(block->moves);
    free(block);
}

void traffic_destroy(struct traffic *traffic) {
    if (!traffic)
        return;
    VEC_FOREACH (entry, &traffic->expiries)
        forget(traffic, entry->item);
    VEC_FREE(&traffic->expiries);
    query_release(&traffic->lookup);
    query_release(&traffic->insert);
    query_release(&traffic->insert_toucher);
    free(traffic);
}

static void store_block(struct traffic *traffic, const struct block *block) {
#define X(column) DB_INT(block->traffic.column),
#define CAUSE(id, word) DB_INT(block->traffic.cause_bytes[id]),
    query_restart(&traffic->insert,
                  (const struct db_value[]){DB_INT(block->id), DB_INT(block->first_ns),
                                            DB_INT(block->last_ns),
                                            UNIFIED_TRAFFIC(X) MIGRATION_CAUSES(CAUSE){0}});
#undef CAUSE
#undef X
    query_next(&traffic->insert);
    VEC_FOREACH (toucher, &block->touchers)
        QUERY_RUN(&traffic->insert_toucher, DB_INT(block->id),
                  DB_TEXT(unified_event_words[toucher->event]), DB_ID(toucher->stack),
                  DB_ID(toucher->launch_id), DB_INT(toucher->faults), DB_INT(toucher->write_faults),
                  DB_INT(toucher->stall_ns));
}

static void expire_before(struct traffic *traffic, int64_t time_ns) {
    while (heap_lowest_key(&traffic->expiries) < time_ns) {
        struct block *block = heap_pop(&traffic->expiries).item;
        store_block(traffic, block);
        forget(traffic, block);
    }
}

/* NULL if the capture has no such allocation. */
static struct block *find_block(struct traffic *traffic, int64_t id) {
    struct block *block;
    HASH_FIND(hh, traffic->blocks, &id, sizeof id, block);
    if (block || !id)
        return block;
    QUERY_RESTART(&traffic->lookup, DB_INT(id));
    if (!query_next(&traffic->lookup))
        return NULL;
    block = NEW(struct block, 1);
    *block = (struct block){.id = id,
                            .address = query_amount(&traffic->lookup, 0),
                            .bytes = query_amount(&traffic->lookup, 1),
                            .first_ns = AMOUNT_MAX,
                            .page_bytes = PAGE_BYTES};
    while (block->bytes / block->page_bytes > MAX_PAGES)
        block->page_bytes *= 2;
    HASH_ADD(hh, traffic->blocks, id, sizeof id, block);
    int64_t free_ns = amount(query_int_or(&traffic->lookup, 2, AMOUNT_MAX));
    heap_push(&traffic->expiries, (struct heap_entry){free_ns + LINGER_NS, block});
    return block;
}

/* Notes a move of pages, and adds to `change` those of them that have moved too often. */
static void move_pages(struct block *block, const struct event_row *row,
                       struct unified_traffic *change) {
    int64_t base = block->address / block->page_bytes;
    int64_t pages =
        (block->address + block->bytes + block->page_bytes - 1) / block->page_bytes - base;
    if (!block->moves)
        block->moves = NEW(uint8_t, pages);
    /* A page counts as moved with its first byte, so that a large one is not moved piece by piece.
     */
    int64_t first = (row->unified.address + block->page_bytes - 1) / block->page_bytes - base;
    int64_t end =
        (row->unified.address + row->unified.value + block->page_bytes - 1) / block->page_bytes -
        base;
    for (int64_t page = most(first, 0); page < least(end, pages); page++) {
        uint8_t moves = block->moves[page];
        change->bouncing_bytes += moves == ORDINARY_MOVES ? block->page_bytes : 0;
        change->bounced_bytes += moves >= ORDINARY_MOVES ? block->page_bytes : 0;
        block->moves[page] = moves + (moves <= ORDINARY_MOVES);
    }
}

/* The kernels of a graph, or of a dispatching line, share a stack. A loop comes back to them in
 * turn, so the search goes on from the latest. */
static struct toucher *find_toucher(struct block *block, struct toucher wanted) {
    for (size_t i = 0; i < block->touchers.count; i++) {
        struct toucher *toucher = &block->touchers.items[block->latest];
        if (toucher->event == wanted.event && toucher->stack == wanted.stack &&
            toucher->shape_id == wanted.shape_id)
            return toucher;
        block->latest = (block->latest + 1) % block->touchers.count;
    }
    block->latest = block->touchers.count;
    struct toucher *toucher = VEC_ADD(&block->touchers);
    *toucher = wanted;
    return toucher;
}

static void touch(struct block *block, const struct traffic_event *event) {
    const struct event_row *row = event->row;
    struct toucher wanted = {row->unified.event, event->stack, event->launch_id, event->shape_id};
    if (row->unified.event == UNIFIED_CPU_FAULT || row->unified.event == UNIFIED_GPU_FAULT) {
        struct toucher *toucher = find_toucher(block, wanted);
        amount_add(&toucher->faults, row->unified.value);
        amount_add(&toucher->write_faults, row->unified.is_write ? row->unified.value : 0);
        amount_add(&toucher->stall_ns, event->stall_ns);
    } else if (event->stall_ns) {
        wanted.event = UNIFIED_GPU_FAULT;
        amount_add(&find_toucher(block, wanted)->stall_ns, event->stall_ns);
    } else if (event->host_stall_ns) {
        wanted = (struct toucher){UNIFIED_CPU_FAULT, event->host_stack};
        amount_add(&find_toucher(block, wanted)->stall_ns, event->host_stall_ns);
    }
}

static void add_change(struct block *block, const struct event_row *row,
                       const struct unified_traffic *change) {
    block->first_ns = least(block->first_ns, row->start_ns);
    block->last_ns = most(block->last_ns, row->end_ns);
    unified_traffic_add(&block->traffic, change);
}

void traffic_add(struct traffic *traffic, const struct traffic_event *event) {
    const struct event_row *row = event->row;
    expire_before(traffic, row->start_ns);
    struct block *block = find_block(traffic, row->unified.block_id);
    struct unified_traffic change = {.stall_ns = event->stall_ns,
                                     .host_stall_ns = event->host_stall_ns};
    unified_traffic_count(&change, row->unified.event, row->unified.direction, row->unified.value);
    if (row->unified.event == UNIFIED_MIGRATION)
        change.cause_bytes[row->unified.cause] = row->unified.value;
    if (event->launch_id)
        change.gpu_faults_with_kernel = change.gpu_faults;
    if (block) {
        change.faults_with_allocation = change.cpu_faults + change.gpu_faults;
        touch(block, event);
        if (row->unified.event == UNIFIED_MIGRATION && row->unified.cause != CAUSE_USER)
            move_pages(block, row, &change);
        add_change(block, row, &change);
    }
    add_change(&traffic->whole, row, &change);
}

struct error *traffic_store(struct traffic *traffic) {
    expire_before(traffic, INT64_MAX);
    store_block(traffic, &traffic->whole);
    TRY(query_finish(&traffic->lookup));
    TRY(query_finish(&traffic->insert_toucher));
    return query_finish(&traffic->insert);
}
