#include "inject/origin.h"

#include <dlfcn.h>
#include <limits.h>

#include "inject/lock.h"
#include "inject/modules.h"
#include "inject/python.h"
#include "inject/spool.h"

enum { MAX_NATIVE_FRAMES = 192, MAX_PYTHON_FRAMES = 128 };

/* As a key, it ends after the last native frame; the Python frames are moved up behind that. */
struct raw_stack {
    uint32_t native_count, python_count;
    void *native[MAX_NATIVE_FRAMES];
    struct python_frame room[MAX_PYTHON_FRAMES];
};

struct origin_key {
    uint32_t api, range_path, stack;
};

/* A stack nearly always comes with the origin that it had last time, which saves a look-up. */
struct known_stack {
    struct origin_key last;
    uint32_t origin;
};

static int (*unwind)(void **addresses, int capacity);

/* libunwind is loaded privately: linked, it would replace the program's `_Unwind_*` functions. */
void origin_start(void) {
    Dl_info self = {.dli_fname = ""};
    dladdr(origin_start, &self);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*slibunwind.so.8",
             (int)(basename(self.dli_fname) - self.dli_fname), self.dli_fname);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library || !(unwind = (__typeof__(unwind))dlsym(library, "unw_backtrace")))
        spool_notice(false, "Call stacks and sites are missing: %s. Reinstall gpuprof.", dlerror());
    const char *python_problem = python_start();
    if (python_problem)
        spool_notice(false, "%s", python_problem);
}

static struct python_frame *python_part(struct raw_stack *raw) {
    return (struct python_frame *)((char *)raw + offsetof(struct raw_stack, native) +
                                   raw->native_count * sizeof(void *));
}

static uint32_t define_stack(const struct stack_frame *frames, uint32_t count) {
    return spool_define(RECORD_STACK, &(struct record_stack){.count = count},
                        offsetof(struct record_stack, frames), frames, count * sizeof *frames);
}

static __attribute__((noinline)) uint32_t write_stack(struct raw_stack *raw) {
    struct stack_frame frames[MAX_NATIVE_FRAMES + MAX_PYTHON_FRAMES];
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
        SPOOL_DEFINE(RECORD_ORIGIN, record_origin, .thread = thread->id, .api = key->api,
                     .api_class = api_class, .stack = key->stack, .range_path = key->range_path);
    if ((known = table_add_cached(&thread->origins, key, sizeof *key, sizeof id)))
        *known = id;
    return id;
}

uint32_t origin_here(struct thread *thread, uint32_t api, enum api_class api_class) {
    struct raw_stack raw;
    int native_count = unwind ? unwind(raw.native, MAX_NATIVE_FRAMES) : 0;
    raw.native_count = native_count > 0 ? (uint32_t)native_count : 0;
    void *waiter = NULL;
    raw.python_count =
        (uint32_t)python_frames(python_part(&raw), MAX_PYTHON_FRAMES, thread, &waiter);
    size_t size = (size_t)((char *)(python_part(&raw) + raw.python_count) - (char *)&raw);

    /* Work on an autograd thread belongs to the ranges of the thread that waits for it. */
    struct thread *ranged = waiter && !thread->range_path ? waiter : thread;
    thread->launch.in_chosen_range =
        thread->in_chosen_range || (waiter && ((struct thread *)waiter)->in_chosen_range);
    struct origin_key key = {.api = api, .range_path = ranged->range_path};

    struct known_stack *stack = table_find(&thread->stacks, &raw, size);
    if (stack && stack->last.api == api && stack->last.range_path == key.range_path)
        return stack->origin;
    key.stack = stack ? stack->last.stack : write_stack(&raw);
    uint32_t origin = find_origin(thread, &key, api_class);
    if (stack || (stack = table_add_cached(&thread->stacks, &raw, size, sizeof *stack)))
        *stack = (struct known_stack){key, origin};
    return origin;
}

uint32_t origin_stack_of(uintptr_t program_counter) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct table stacks;
    {
        LOCK(&lock);
        uint32_t *known = table_find(&stacks, &program_counter, sizeof program_counter);
        if (known)
            return *known;
    }
    struct stack_frame frame;
    uint32_t id = define_stack(&frame, modules_locate(program_counter + 1, &frame));
    LOCK(&lock);
    uint32_t *known =
        table_add_cached(&stacks, &program_counter, sizeof program_counter, sizeof id);
    if (known)
        *known = id;
    return id;
}
