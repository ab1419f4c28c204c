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

static void addresses_that_agree_in_their_lowest_bits_are_told_apart(void **state) {
    (void)state;
    enum { COUNT = 3 };
    uintptr_t stack[] = {0, 0x7f0000001123, 0, 0x7f0000101123, 0x555500000abc};
    const uint32_t words[COUNT] = {1, 2, 1};
    AUTO_FREE struct trail *trail = must(calloc(1, sizeof *trail + sizeof words));
    for (size_t at = 0; trail->count < COUNT; trail->count++) {
        at += words[trail->count];
        trail->steps[trail->count] =
            words[trail->count] << TRAIL_LOW_BITS | (uint32_t)(stack[at] & TRAIL_LOW_MASK);
        trail->sum = trail_sum(trail->sum, stack[at]);
    }
    assert_true(trail_matches((char *)stack, trail));
    for (unsigned bit = 0; bit < 64; bit++) {
        stack[3] ^= (uintptr_t)1 << bit;
        assert_false(trail_matches((char *)stack, trail));
        stack[3] ^= (uintptr_t)1 << bit;
    }
    uintptr_t swapped[] = {0, stack[3], 0, stack[1], stack[4]};
    assert_false(trail_matches((char *)swapped, trail));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_is_never_taken_for_another),
        cmocka_unit_test(a_loop_is_found_in_full),
        cmocka_unit_test(a_frame_that_changes_its_size_ends_the_trail),
        cmocka_unit_test(addresses_that_agree_in_their_lowest_bits_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
