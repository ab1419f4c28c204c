#include "inject/origin.h"

#include <dlfcn.h>
#include <limits.h>

#include "inject/lock.h"
#include "inject/modules.h"
#include "inject/python.h"
#include "inject/spool.h"
#include "inject/trail.h"

enum { MAX_NATIVE_FRAMES = 192, MAX_PYTHON_FRAMES = 128 };
/* `unwind_stack` and `origin_here`. */
enum { OWN_FRAMES = 2 };

/* As a key, it ends after the last native frame; the Python frames are moved up behind that. */
struct raw_stack {
    uint32_t native_count, python_count;
    void *native[MAX_NATIVE_FRAMES];
    struct python_frame room[MAX_PYTHON_FRAMES];
};

struct origin_key {
    uint32_t thread, api, range_path, stack;
};

/* A stack nearly always comes with the origin that it had last time, which saves a look-up. */
struct known_stack {
    struct origin_key last;
    uint32_t origin;
    const struct raw_stack *raw;
    enum { TRAIL_UNTRIED, TRAIL_FOUND, TRAIL_NONE } trail;
    uintptr_t depth;
    struct needs next;
    uint32_t offsets[]; /* The trail, from the frame that called `origin_here`. */
};

static int (*unwind)(void **addresses, int capacity);

/* libunwind is loaded privately: linked, it would replace the program's `_Unwind_*` functions. */
void origin_start(void) {
    const char *self = modules_own_path();
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*slibunwind.so.8", (int)(basename(self) - self), self);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library || !(unwind = (__typeof__(unwind))dlsym(library, "unw_backtrace")))
        spool_notice(false, "Call stacks and sites are missing: %s. Reinstall gpuprof.", dlerror());
    const char *python_problem = python_start();
    if (python_problem)
        spool_notice(false, "%s", python_problem);
}

static struct python_frame *python_part(const struct raw_stack *raw) {
    return (struct python_frame *)((char *)raw + offsetof(struct raw_stack, native) +
                                   raw->native_count * sizeof(void *));
}

static uint32_t define_stack(const struct stack_frame *frames, uint32_t count) {
    return spool_define(RECORD_STACK, &(struct record_stack){.count = count},
                        offsetof(struct record_stack, frames), frames, count * sizeof *frames);
}

static __attribute__((noinline)) uint32_t write_stack(const struct raw_stack *raw) {
    /* Not on the stack, which may be a small one. */
    AUTO_FREE struct stack_frame *frames =
        calloc(MAX_NATIVE_FRAMES + MAX_PYTHON_FRAMES, sizeof *frames);
    if (!frames)
        return 0;
    uint32_t count = 0;
    for (size_t i = 0; i < raw->native_count; i++)
        count += modules_locate((uintptr_t)raw->native[i], &frames[count]);
    struct python_location location;
    for (size_t i = 0; i < raw->python_count; i++)
        if (python_locate(&python_part(raw)[i], &location))
            frames[count++] = (struct stack_frame){location.line, spool_string(location.file),
                                                   spool_string(location.function)};
    return define_stack(frames, count);
}

static uint32_t find_origin(struct thread *thread, const struct origin_key *key,
                            enum api_class api_class) {
    uint32_t *known = table_find(&thread->origins, key, sizeof *key);
    if (known)
        return *known;
    uint32_t id =
        SPOOL_DEFINE(RECORD_ORIGIN, record_origin, .thread = key->thread, .api = key->api,
                     .api_class = api_class, .stack = key->stack, .range_path = key->range_path);
    if ((known = table_add_cached(&thread->origins, key, sizeof *key, sizeof id)))
        *known = id;
    return id;
}

static void forget_pointers_to_stacks(struct thread *thread) {
    memset(thread->likely_stacks, 0, sizeof thread->likely_stacks);
    thread->foresight = (struct foresight){0};
}

static struct known_stack *remember(struct thread *thread, const struct raw_stack *raw, size_t size,
                                    uint32_t id) {
    size_t bytes_before = thread->stacks.bytes;
    struct known_stack *stack = table_add_cached(
        &thread->stacks, raw, size, sizeof *stack + raw->native_count * sizeof *stack->offsets);
    if (thread->stacks.bytes < bytes_before)
        forget_pointers_to_stacks(thread);
    if (stack) {
        stack->last.stack = id;
        stack->raw = table_key(stack);
    }
    return stack;
}

/* A thread's descriptor lies at the top of its stack, so this is the same for the same calls in any
 * thread, and one thread's trails serve the next. */
static uintptr_t depth_of(const char *base) {
    return (uintptr_t)__builtin_thread_pointer() - (uintptr_t)base;
}

/* NULL if memory has run out. A trail is looked for only once a stack has come again. */
static __attribute__((noinline)) struct known_stack *unwind_stack(struct thread *thread,
                                                                  const char *base,
                                                                  const struct python_frame *python,
                                                                  size_t python_count) {
    struct raw_stack raw;
    /* libunwind never forgets a frame's layout, and would apply it to the next library there. */
    __typeof__(unwind) walk = thread->unloads ? trail_unwind : unwind;
    int native_count = walk ? walk(raw.native, MAX_NATIVE_FRAMES) : 0;
    raw.native_count = native_count > 0 ? (uint32_t)native_count : 0;
    raw.python_count = (uint32_t)python_count;
    memcpy(python_part(&raw), python, python_count * sizeof *python);
    size_t size = (size_t)((char *)(python_part(&raw) + python_count) - (char *)&raw);
    struct known_stack *stack = table_find(&thread->stacks, &raw, size);
    if (!stack)
        return remember(thread, &raw, size, write_stack(&raw));
    if (stack->trail == TRAIL_UNTRIED ||
        (stack->trail == TRAIL_FOUND && stack->depth != depth_of(base))) {
        bool found = stack->trail == TRAIL_UNTRIED && raw.native_count > OWN_FRAMES &&
                     trail_find(base, raw.native + OWN_FRAMES, raw.native_count - OWN_FRAMES,
                                stack->offsets);
        stack->trail = found ? TRAIL_FOUND : TRAIL_NONE;
        stack->depth = depth_of(base);
    }
    return stack;
}

static bool is_current(const struct known_stack *stack, const char *base,
                       const struct python_frame *python, size_t python_count) {
    if (!stack || stack->depth != depth_of(base) || stack->trail != TRAIL_FOUND)
        return false;
    const struct raw_stack *raw = stack->raw;
    return raw->python_count == python_count &&
           (!python_count ||
            memcmp(python_part(raw), python, python_count * sizeof *python) == 0) &&
           trail_matches(base, raw->native + OWN_FRAMES, raw->native_count - OWN_FRAMES,
                         stack->offsets);
}

uint32_t origin_here(struct thread *thread, uint32_t api, enum api_class api_class,
                     const void *hint) {
    if (thread->unloads != modules_unloads()) {
        thread->unloads = modules_unloads();
        table_clear(&thread->stacks);
        forget_pointers_to_stacks(thread);
    }
    struct python_frame python[MAX_PYTHON_FRAMES];
    void *waiter = NULL;
    size_t python_count = python_frames(python, MAX_PYTHON_FRAMES, thread, &waiter);
    const char *base = __builtin_frame_address(0);
    uint64_t hash = depth_of(base) + (uintptr_t)hint + api;
    for (size_t i = 0; i < python_count; i++)
        hash = hash * 31 + python[i].code + python[i].instruction;
    struct known_stack **likely =
        thread->likely_stacks[(hash * UINT64_C(0x9e3779b97f4a7c15) >> 40) % THREAD_LIKELY_STACKS];
    struct known_stack *stack = likely[0];
    if (!is_current(stack, base, python, python_count)) {
        stack = is_current(likely[1], base, python, python_count)
                    ? likely[1]
                    : unwind_stack(thread, base, python, python_count);
        if (!stack)
            return find_origin(thread, &(struct origin_key){thread->id, api}, api_class);
        likely[1] = likely[0];
        likely[0] = stack;
    }
    foresight_note(&thread->foresight, NEED_STACK_SLOT, likely, likely + 2);
    foresight_note(&thread->foresight, NEED_STACK, stack, python_part(stack->raw) + python_count);
    thread->foresight.after_this = &stack->next;

    /* Work on an autograd thread belongs to the ranges of the thread that waits for it. */
    const struct thread *waiting = waiter ?: thread;
    thread->launch.in_chosen_range = thread->in_chosen_range || waiting->in_chosen_range;
    uint32_t range_path = thread->range_path ?: waiting->range_path;
    /* Memory is followed outside the window too, where no range's totals should have it. */
    struct origin_key key = {thread->id, api, thread->recording ? range_path : 0,
                             stack->last.stack};
    if (memcmp(&key, &stack->last, sizeof key) != 0) {
        stack->origin = find_origin(thread, &key, api_class);
        stack->last = key;
    }
    return stack->origin;
}

uint32_t origin_stack_of(uintptr_t program_counter) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct table stacks;
    uint64_t key[] = {program_counter, modules_unloads()};
    {
        LOCK(&lock);
        uint32_t *known = table_find(&stacks, key, sizeof key);
        if (known)
            return *known;
    }
    struct stack_frame frame;
    uint32_t id = define_stack(&frame, modules_locate(program_counter + 1, &frame));
    LOCK(&lock);
    uint32_t *known = table_add_cached(&stacks, key, sizeof key, sizeof id);
    if (known)
        *known = id;
    return id;
}
