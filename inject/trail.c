#include "inject/trail.h"

/* The compiler's own unwinder, which also tells where frames lie. */
#include <unwind.h>

struct search {
    uintptr_t base;
    void *const *addresses;
    uint32_t *offsets;
    size_t count, found;
};

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *data) {
    struct search *search = data;
    uintptr_t slot = _Unwind_GetCFA(frame) - sizeof(void *);
    if (slot < search->base && !search->found)
        return _URC_NO_REASON;
    if (_Unwind_GetIP(frame) != (uintptr_t)search->addresses[search->found] ||
        slot - search->base > UINT32_MAX)
        return _URC_END_OF_STACK;
    search->offsets[search->found++] = (uint32_t)(slot - search->base);
    return search->found < search->count ? _URC_NO_REASON : _URC_END_OF_STACK;
}

bool trail_find(const char *base, void *const *addresses, size_t count, uint32_t *offsets) {
    struct search search = {(uintptr_t)base, addresses, .count = count};
    search.offsets = offsets;
    _Unwind_Backtrace(visit, &search);
    return search.found == count && trail_matches(base, addresses, count, offsets);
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
