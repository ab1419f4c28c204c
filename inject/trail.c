#include "inject/trail.h"

/* The compiler's own unwinder, which also tells where frames lie. */
#include <unwind.h>

struct search {
    uintptr_t last_slot;
    void *const *addresses;
    size_t count;
    struct trail *trail;
};

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *data) {
    struct search *search = data;
    struct trail *trail = search->trail;
    uintptr_t slot = _Unwind_GetCFA(frame) - sizeof(void *), address = _Unwind_GetIP(frame);
    if (slot < search->last_slot && !trail->count)
        return _URC_NO_REASON;
    uintptr_t words = (slot - search->last_slot) / sizeof(void *);
    if (address != (uintptr_t)search->addresses[trail->count] ||
        words > UINT32_MAX >> TRAIL_LOW_BITS)
        return _URC_END_OF_STACK;
    trail->steps[trail->count++] = (uint32_t)(words << TRAIL_LOW_BITS | (address & TRAIL_LOW_MASK));
    trail->sum = trail_sum(trail->sum, address);
    search->last_slot = slot;
    return trail->count < search->count ? _URC_NO_REASON : _URC_END_OF_STACK;
}

bool trail_find(const char *base, void *const *addresses, size_t count, struct trail *trail) {
    trail->sum = trail->count = 0;
    _Unwind_Backtrace(visit, &(struct search){(uintptr_t)base, addresses, count, trail});
    return trail->count == count && trail_matches(base, trail);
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
