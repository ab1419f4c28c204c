#include "tests/support/testing.h"

#include <alloca.h>
#include <stdlib.h>

#include "inject/trail_cache.h"

#define FRAME __attribute__((noinline, noipa, no_sanitize("address")))
/* After a call, so that it is no tail call. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

enum { MAX_FRAMES = 64, OWN_FRAMES = 2, PATH_LENGTH = 5, PATHS = 1 << 2 * PATH_LENGTH };
enum { NOT_FOUND = -1 };

static struct trail_cache cache;
static uint32_t places[PATHS];
static bool was_kept;
static int found;

static FRAME void learn(const struct stack_clues *clues, uint32_t id) {
    void *addresses[MAX_FRAMES];
    int count = trail_unwind(addresses, MAX_FRAMES);
    if (!places[id])
        places[id] = trail_cache_add(&cache, clues, addresses + OWN_FRAMES,
                                     (size_t)count - OWN_FRAMES, &(struct last_origin){.id = id});
    was_kept = places[id] && trail_cache_keep(&cache, clues, places[id]);
}

static FRAME void arrive(uint32_t id, uint64_t hint) {
    const char *base = __builtin_frame_address(0);
    struct stack_clues clues = {base, (uintptr_t)base, hint};
    const struct last_origin *last = trail_cache_find(&cache, &clues);
    found = last ? (int)last->id : NOT_FOUND;
    if (!last)
        learn(&clues, id);
    KEEP(base);
}

/* Each pair of bits in a path picks a call. Many paths are equally deep, and differ in one frame.
 */
static void descend(uint32_t path, unsigned left, uint64_t hint);

#define STEP(name, bytes)                                                 \
    static FRAME void name(uint32_t path, unsigned left, uint64_t hint) { \
        char room[bytes];                                                 \
        descend(path, left - 1, hint);                                    \
        KEEP(room);                                                       \
    }
STEP(small, 16)
STEP(small_too, 16)
STEP(large, 3000)
STEP(huge, 700000)

static FRAME void descend(uint32_t path, unsigned left, uint64_t hint) {
    static void (*const steps[])(uint32_t, unsigned, uint64_t) = {small, small_too, large, huge};
    if (left)
        steps[path >> 2 * (left - 1) & 3](path, left, hint);
    else
        arrive(path, hint);
    KEEP(left);
}

/* Returns how many of the later half were found. None may be taken for another. */
static FRAME size_t walk(const uint32_t *paths, size_t count, uint32_t hints) {
    size_t hits = 0;
    for (size_t i = 0; i < count; i++) {
        descend(paths[i], PATH_LENGTH, paths[i] % hints);
        if (found != NOT_FOUND)
            assert_int_equal(found, paths[i]);
        hits += found != NOT_FOUND && i >= count / 2;
    }
    return hits;
}

static void start_afresh(void) {
    trail_cache_clear(&cache);
    memset(places, 0, sizeof places);
    srand48(1);
}

static void a_stack_is_never_taken_for_another(void **state) {
    (void)state;
    static uint32_t paths[20000];
    const uint32_t hints[] = {1, 7, PATHS};
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        start_afresh();
        for (size_t j = 0; j < COUNT_OF(paths); j++)
            paths[j] = (uint32_t)lrand48() % PATHS;
        size_t hits = walk(paths, COUNT_OF(paths), hints[i]);
        assert_in_range(hits, hints[i] == PATHS ? 9000 : 500, 10000);
    }
}

static void a_loop_is_found_in_full(void **state) {
    (void)state;
    enum { LOOP = 60 };
    start_afresh();
    uint32_t paths[8 * LOOP];
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        paths[i] = i < LOOP ? (uint32_t)lrand48() % 40 * 25 : paths[i - LOOP];
    assert_int_equal(walk(paths, COUNT_OF(paths), PATHS), 4 * LOOP);
}

static void so_is_one_whose_stacks_all_give_the_same_clues(void **state) {
    (void)state;
    static const uint32_t loop[] = {0, 1, 4, 5, 16, 17, 20, 21};
    start_afresh();
    uint32_t paths[8 * COUNT_OF(loop)];
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        paths[i] = loop[i % COUNT_OF(loop)];
    assert_int_equal(walk(paths, COUNT_OF(paths), 1), 4 * COUNT_OF(loop));
}

static FRAME void arrive_below(size_t bytes) {
    char *room = alloca(bytes);
    arrive(1, 0);
    KEEP(room);
}

static void a_frame_that_changes_its_size_ends_the_trail(void **state) {
    (void)state;
    static volatile const struct {
        size_t bytes;
        int found;
        bool was_kept;
    } calls[] = {{64, NOT_FOUND, true}, {64, 1, true}, {640, NOT_FOUND}, {64, NOT_FOUND}};
    start_afresh();
    for (volatile size_t i = 0; i < COUNT_OF(calls); i++) {
        arrive_below(calls[i].bytes);
        assert_int_equal(found, calls[i].found);
        assert_int_equal(was_kept, calls[i].was_kept);
    }
}

static void nothing_is_read_beyond_an_address_that_differs(void **state) {
    (void)state;
    const uintptr_t address = 0x7f0000101123, far_words = UINT64_C(1) << 46;
    const uint64_t steps[] = {address << TRAIL_WORD_BITS | 1, far_words << TRAIL_WORD_BITS, 1};
    AUTO_FREE struct trail *trail = must(malloc(sizeof *trail + sizeof steps));
    memcpy(trail->steps, steps, sizeof steps);
    trail->count = 1;
    assert_true(trail_matches((char *)(uintptr_t[]){0, address}, trail));
    trail->count = COUNT_OF(steps);
    for (unsigned bit = 0; bit < 64; bit++)
        assert_false(trail_matches((char *)(uintptr_t[]){0, address ^ UINT64_C(1) << bit}, trail));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_is_never_taken_for_another),
        cmocka_unit_test(a_loop_is_found_in_full),
        cmocka_unit_test(so_is_one_whose_stacks_all_give_the_same_clues),
        cmocka_unit_test(a_frame_that_changes_its_size_ends_the_trail),
        cmocka_unit_test(nothing_is_read_beyond_an_address_that_differs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
