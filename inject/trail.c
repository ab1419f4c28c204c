#include "inject/trail.h"

/* The compiler's own unwinder, which also tells where frames lie. */
#include <unwind.h>

struct search {
    uintptr_t last_slot;
    void *const *addresses;
    size_t count, found;
    struct trail *trail;
};

static void add_step(struct trail *trail, uint64_t words, uintptr_t address) {
    if (words > UINT16_MAX) {
        trail->steps[trail->count++] = (words - 1) << TRAIL_WORD_BITS;
        words = 1;
    }
    trail->steps[trail->count++] = address << TRAIL_WORD_BITS | words;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *data) {
    struct search *search = data;
    uintptr_t slot = _Unwind_GetCFA(frame) - sizeof(void *), address = _Unwind_GetIP(frame);
    if (slot < search->last_slot + sizeof(void *))
        return search->found ? _URC_END_OF_STACK : _URC_NO_REASON;
    if (address != (uintptr_t)search->addresses[search->found] ||
        slot - search->last_slot > UINT32_MAX)
        return _URC_END_OF_STACK;
    add_step(search->trail, (slot - search->last_slot) / sizeof(void *), address);
    search->last_slot = slot;
    return ++search->found < search->count ? _URC_NO_REASON : _URC_END_OF_STACK;
}

bool trail_find(const char *base, void *const *addresses, size_t count, struct trail *trail) {
    struct search search = {(uintptr_t)base, addresses, count, .trail = trail};
    trail->count = 0;
    _Unwind_Backtrace(visit, &search);
    return search.found == count && trail_matches(base, trail);
}

struct walk {
    void **addresses;
    int count, capacity;
};

static _Unwind_Reason_Code collect(struct _Unwind_Context *frame, void *data) {
    struct walk *walk = data;
    void *address = (void *)_Unwind_GetIP(frame);
    if (!address || walk->count == walk->capacity)
        return _URC_END_OF_STACK;
    if (walk->count >= 0)
        walk->addresses[walk->count] = address;
    walk->count++;
    return _URC_NO_REASON;
}

/* The first frame is this function's own. */
__attribute__((noinline)) int trail_unwind(void **addresses, int capacity) {
    struct walk walk = {addresses, -1, capacity};
    _Unwind_Backtrace(collect, &walk);
    return walk.count;
}
