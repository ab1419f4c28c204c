/* Allocations, and the unified-memory events that are tied to them. */
#include "collector/managed_blocks.h"
#include "tests/collector/captures.h"

#define AT(time_ns) (SCRIPT_START_NS + (time_ns))

static void allocate(struct script *script, enum memory_kind kind, uint64_t address, uint64_t bytes,
                     int64_t time_ns) {
    SCRIPT_PUT(script, RECORD_ALLOC, record_alloc, 0, address, bytes, AT(time_ns),
               kind == MEMORY_PINNED ? -1 : 0, kind, address == 0);
}

static void release(struct script *script, enum memory_kind kind, uint64_t address,
                    int64_t time_ns) {
    SCRIPT_PUT(script, RECORD_FREE, record_free, 0, address, AT(time_ns), kind);
}

static void fault(struct script *script, uint64_t address, int64_t time_ns) {
    SCRIPT_PUT(script, RECORD_UNIFIED, record_unified, UNIFIED_GPU_FAULT, 0, 0, 0, AT(time_ns),
               AT(time_ns + 1), address, 1);
}

static void pairs_frees_by_kind_and_address(void **state) {
    (void)state;
    const char *directory = new_directory();
    struct script script = script_begin(directory);
    allocate(&script, MEMORY_DEVICE, 4096, 10, 1);
    allocate(&script, MEMORY_VIRTUAL, 4096, 20, 2);
    allocate(&script, MEMORY_PINNED, 8192, 30, 3);
    release(&script, MEMORY_VIRTUAL, 4096, 4);
    release(&script, MEMORY_DEVICE, 99, 5);
    allocate(&script, MEMORY_DEVICE, 0, 1 << 30, 6);
    script_end(&script);
    AUTO_CLOSE_DB sqlite3 *db = capture_of(directory, NULL);
    assert_rows(db, "SELECT kind, device, bytes, alloc_ns, free_ns FROM allocations",
                "device|0|10|1| virtual|0|20|2|4 pinned||30|3|");
    assert_rows(db, "SELECT bytes, time_ns FROM failed_allocations", "1073741824|6");
}

static void ties_late_faults_to_the_block_of_their_time(void **state) {
    (void)state;
    const char *directory = new_directory();
    struct script script = script_begin(directory);
    allocate(&script, MEMORY_MANAGED, 0x10000, 0x8000, 100);
    release(&script, MEMORY_MANAGED, 0x10000, 200);
    allocate(&script, MEMORY_MANAGED, 0x10000, 0x4000, 300);
    allocate(&script, MEMORY_MANAGED, 0x20200, 16, 310);
    fault(&script, 0x11000, 150);
    fault(&script, 0x11000, 350);
    fault(&script, 0x11000, 205); /* While the free waited for its kernel. */
    fault(&script, 0x20000, 350); /* The page begins before the block. */
    fault(&script, 0x30000, 350);
    script_end(&script);
    AUTO_CLOSE_DB sqlite3 *db = capture_of(directory, NULL);
    assert_rows(db, "SELECT ifnull(allocation_id, '-') FROM page_faults", "1 2 1 3 -");
}

static void finds_every_block_of_a_random_history(void **state) {
    (void)state;
    enum { SLOTS = 16, BLOCKS = 3000 };
    static struct managed_block history[BLOCKS];
    struct managed_block *slots[SLOTS] = {0};
    struct managed_blocks *blocks = managed_blocks_create();
    unsigned seed = 2;
    for (int64_t i = 0; i < BLOCKS; i++) {
        int slot = rand_r(&seed) % SLOTS;
        if (slots[slot]) {
            slots[slot]->free_ns = 10 * i;
            managed_blocks_free(blocks, slots[slot]->address, 10 * i);
        }
        history[i] = (struct managed_block){i + 1, 1000 * slot + rand_r(&seed) % 500,
                                            1 + rand_r(&seed) % 500, 10 * i + 1, 10 * BLOCKS};
        managed_blocks_add(blocks, slots[slot] = &history[i]);
    }
    for (int i = 0; i < 10000; i++) {
        const struct managed_block *block = &history[rand_r(&seed) % BLOCKS];
        int64_t time_ns = block->alloc_ns + rand_r(&seed) % (block->free_ns - block->alloc_ns);
        uint64_t address = block->address + rand_r(&seed) % block->bytes;
        assert_int_equal(managed_blocks_find(blocks, address, 4096, time_ns), block->id);
    }
    managed_blocks_destroy(blocks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_frees_by_kind_and_address),
        cmocka_unit_test(ties_late_faults_to_the_block_of_their_time),
        cmocka_unit_test(finds_every_block_of_a_random_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
