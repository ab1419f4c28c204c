#include "inject/origin.h"

#include <dlfcn.h>
#include <limits.h>

#include "inject/digest.h"
#include "inject/hot.h"
#include "inject/lock.h"
#include "inject/modules.h"
#include "inject/python.h"
#include "inject/spool.h"

enum { MAX_NATIVE_FRAMES = 192, MAX_PYTHON_FRAMES = 128 };
/* `unwind_stack` and `origin_here`. */
enum { OWN_FRAMES = 2 };

/* As a key, it ends after the last native frame; the Python frames are moved up behind that. */
struct raw_stack {
    uint32_t native_count, python_count;
    void *native[MAX_NATIVE_FRAMES];
    struct python_frame room[MAX_PYTHON_FRAMES];
};

struct known_stack {
    struct last_origin last;
    bool trail_tried;
    uint32_t trail_place; /* 0 if it has none. */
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

static COLD uint32_t find_origin(struct thread *thread, const struct origin_key *key,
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

static struct last_origin *remember(struct thread *thread, const struct raw_stack *raw,
                                    size_t size) {
    uint32_t id = write_stack(raw);
    size_t bytes_before = thread->stacks.bytes;
    struct known_stack *stack = table_add_cached(&thread->stacks, raw, size, sizeof *stack);
    if (thread->stacks.bytes < bytes_before)
        trail_cache_clear(&thread->trails);
    if (!stack)
        return NULL;
    stack->last.key.stack = id;
    return &stack->last;
}

/* NULL if memory has run out. A trail is looked for only once a stack has come again. */
static COLD struct last_origin *unwind_stack(struct thread *thread, const struct stack_clues *clues,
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
        return remember(thread, &raw, size);
    if (!stack->trail_tried && raw.native_count > OWN_FRAMES)
        stack->trail_place = trail_cache_add(&thread->trails, clues, raw.native + OWN_FRAMES,
                                             raw.native_count - OWN_FRAMES, &stack->last);
    stack->trail_tried = true;
    if (stack->trail_place && !trail_cache_keep(&thread->trails, clues, stack->trail_place))
        stack->trail_place = 0;
    return &stack->last;
}

static COLD void forget_stacks(struct thread *thread) {
    thread->unloads = modules_unloads();
    table_clear(&thread->stacks);
    trail_cache_clear(&thread->trails);
}

/* A thread's descriptor lies at the top of its stack, so this is the same for the same calls in any
 * thread, and one thread's trails serve the next. */
static uintptr_t depth_of(const char *base) {
    return (uintptr_t)__builtin_thread_pointer() - (uintptr_t)base;
}

uint32_t origin_here(struct thread *thread, uint32_t api, enum api_class api_class,
                     const void *hint) {
    if (thread->unloads != modules_unloads())
        forget_stacks(thread);
    struct python_frame python[MAX_PYTHON_FRAMES];
    void *waiter = NULL;
    size_t python_count = python_frames(python, MAX_PYTHON_FRAMES, thread, &waiter);
    const char *base = __builtin_frame_address(0);
    uint64_t digest = digest_add(0, depth_of(base));
    for (size_t i = 0; i < python_count; i++)
        digest = digest_add_pair(digest_add(digest, python[i].code), python[i].instruction,
                                 python[i].stamp);
    struct stack_clues clues = {base, digest, (uintptr_t)hint + api};
    struct last_origin *last = trail_cache_find(&thread->trails, &clues)
                                   ?: unwind_stack(thread, &clues, python, python_count);
    if (!last)
        return find_origin(thread, &(struct origin_key){thread->id, api}, api_class);

    /* Work on an autograd thread belongs to the ranges of the thread that waits for it. */
    const struct thread *waiting = waiter ?: thread;
    thread->launch.in_chosen_range = thread->in_chosen_range | waiting->in_chosen_range;
    uint32_t own_path = thread->range_path, waiters_path = waiting->range_path;
    uint32_t range_path = own_path ?: waiters_path;
    /* Memory is followed outside the window too, where no range's totals should have it. */
    struct origin_key key = {thread->id, api, thread->recording ? range_path : 0, last->key.stack};
    if (key.thread != last->key.thread || key.api != last->key.api ||
        key.range_path != last->key.range_path)
        *last = (struct last_origin){key, find_origin(thread, &key, api_class)};
    return last->id;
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
