#include "inject/counters/kernel.h"

#include <strings.h>

#include "inject/counters/plan.h"
#include "inject/foresight.h"
#include "inject/functions.h"
#include "inject/lock.h"
#include "inject/selection.h"
#include "inject/settings.h"
#include "inject/spool.h"
#include "inject/table.h"

enum { FEW_LAUNCHES = 4, MAX_KERNELS = 50000 };

struct kernel_key {
    uint32_t name;
    int32_t device;
    struct launch_size size;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table kernels;
static size_t kernel_count;
/* Every launch of every thread writes it, so nothing shares its cache line. */
static struct { _Alignas(CACHE_LINE) _Atomic uint64_t count; } position;
static _Atomic uint64_t newest_position, launched_kernels;
static atomic_bool any_repeated;
static _Atomic int64_t total_ns;

static bool is_communication(const char *name) {
    static const char *const marks[] = {"nccl",           "nvshmem",      "deep_ep",
                                        "allreduce",      "all_reduce",   "all_gather",
                                        "reduce_scatter", "cross_device", "symmetric_memory"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strcasestr(name, marks[i]))
            return true;
    return false;
}

struct kernel *kernel_find(const char *name, int device, const struct launch_size *size) {
    struct kernel_key key = {functions_find(name).name, device, *size};
    LOCK(&lock);
    struct kernel *kernel = table_find(&kernels, &key, sizeof key);
    if (kernel || kernel_count == MAX_KERNELS ||
        !(kernel = table_add(&kernels, &key, sizeof key, sizeof *kernel)))
        return kernel;
    kernel_count++;
    kernel->size = *size;
    kernel->device = device;
    kernel->plan = settings.like ? plan_for(kernel, name) : NULL;
    kernel->named = selection_has_kernel(name) && (!settings.like || kernel->plan);
    kernel->communicates = is_communication(name);
    kernel->refusal = SKIP_TOO_FEW_LAUNCHES;
    return kernel;
}

void kernel_add_shape(struct kernel *kernel, uint32_t shape) {
    LOCK(&lock);
    if (kernel->shape_count < KERNEL_MAX_SHAPES)
        kernel->shapes[kernel->shape_count++] = shape;
    kernel->reported = SKIP_OFF; /* Which it never is, so it will be written. */
}

uint32_t kernel_launched(struct kernel *kernel) {
    uint32_t ordinal = kernel->launches++;
    uint64_t now = ++position.count, gap = now - kernel->position;
    atomic_store_explicit(&kernel->position, now, memory_order_relaxed);
    if (ordinal == 0) {
        newest_position = now;
        launched_kernels++;
    } else if (gap > kernel->longest_gap && gap <= now) {
        kernel->longest_gap = gap;
    }
    if (ordinal == FEW_LAUNCHES)
        any_repeated = true;
    return ordinal;
}

/* Within one part in `parts`, plus the microsecond or so that counters add to a launch. */
static bool durations_within(int64_t a_ns, int64_t b_ns, int parts) {
    return llabs(a_ns - b_ns) <= (a_ns > b_ns ? a_ns : b_ns) / parts + 1500;
}

bool durations_agree(int64_t a_ns, int64_t b_ns) {
    return durations_within(a_ns, b_ns, 12);
}

bool durations_agree_with_replay(int64_t a_ns, int64_t b_ns) {
    return durations_within(a_ns, b_ns, 5);
}

static struct variant *nearest(struct kernel *kernel, int64_t duration_ns) {
    struct variant *best = NULL;
    for (struct variant *variant = kernel->variants;
         variant < kernel->variants + kernel->variant_count; variant++)
        if (!best ||
            llabs(variant->duration_ns - duration_ns) < llabs(best->duration_ns - duration_ns))
            best = variant;
    return best;
}

/* A duration that came once, or that holds little of the time, is noise or a cold start. */
static bool matters(const struct variant *variant) {
    const struct kernel *kernel = variant->kernel;
    return (variant->launches > 1 && variant->total_ns >= kernel->total_ns / 50) ||
           kernel->history.count == 1;
}

static bool is_wanted(const struct variant *variant) {
    return !variant->settled && matters(variant);
}

/* The same work drifts by a tenth, for one just after the GPU has been idle. That is too far to mix
 * passes, and too near to be worth a second measurement. */
static bool has_measured_neighbour(const struct variant *variant) {
    const struct kernel *kernel = variant->kernel;
    for (const struct variant *other = kernel->variants;
         other < kernel->variants + kernel->variant_count; other++)
        if (other->complete && other->measurement &&
            durations_within(other->duration_ns, variant->duration_ns, 7))
            return true;
    return false;
}

static void review(struct kernel *kernel) {
    bool wanted = false;
    for (struct variant *variant = kernel->variants;
         variant < kernel->variants + kernel->variant_count; variant++) {
        if (is_wanted(variant) && !variant->measurement && has_measured_neighbour(variant))
            variant->complete = variant->settled = true;
        wanted |= is_wanted(variant);
    }
    if (wanted != kernel->wanted)
        kernel->wanted = wanted;
}

/* Once all are taken, the variant with the least time makes room, unless it is being measured. */
static struct variant *new_variant(struct kernel *kernel) {
    if (kernel->variant_count < KERNEL_MAX_VARIANTS)
        return &kernel->variants[kernel->variant_count++];
    struct variant *least = NULL;
    for (struct variant *variant = kernel->variants;
         variant < kernel->variants + KERNEL_MAX_VARIANTS; variant++)
        if (!variant->measurement && !matters(variant) &&
            (!least || variant->total_ns < least->total_ns))
            least = variant;
    if (least) {
        least->total_ns = least->launches = 0;
        least->complete = least->settled = false;
    }
    return least;
}

#define ADD(total, amount) atomic_store_explicit(total, *(total) + (amount), memory_order_relaxed)

void kernel_ran(struct kernel *kernel, int64_t duration_ns) {
    LOCK(&lock);
    struct variant *variant = nearest(kernel, duration_ns);
    if (!variant)
        variant = &kernel->variants[kernel->variant_count++];
    else if (duration_ns && variant->launches == 1 && variant->complete &&
             durations_agree_with_replay(variant->duration_ns, duration_ns))
        variant->total_ns = duration_ns; /* A first launch was replayed; this is its usual time. */
    else if (duration_ns && !durations_agree(variant->duration_ns, duration_ns))
        variant = new_variant(kernel) ?: variant;
    variant->kernel = kernel;
    history_add(&kernel->history, (uint8_t)(variant - kernel->variants));
    if (duration_ns) {
        ADD(&variant->total_ns, duration_ns);
        ADD(&total_ns, duration_ns);
        atomic_store_explicit(&variant->duration_ns, variant->total_ns / ++variant->launches,
                              memory_order_relaxed);
        kernel->total_ns += duration_ns;
        if (duration_ns > kernel->longest_ns && !kernel->times_waited)
            kernel->longest_ns = duration_ns;
    }
    review(kernel);
}

bool kernel_has_unseen(struct kernel *kernel, uint32_t ordinal) {
    LOCK(&lock);
    return kernel->history.count < ordinal;
}

bool kernel_is_steady(struct kernel *kernel) {
    LOCK(&lock);
    size_t count = 0;
    for (size_t i = 0; i < kernel->variant_count; i++)
        count += matters(&kernel->variants[i]);
    return count <= 1;
}

bool kernel_may_block(const struct kernel *kernel) {
    return !kernel->polls && !kernel->times_waited;
}

int64_t kernel_longest_ns(struct kernel *kernel) {
    LOCK(&lock);
    return kernel->longest_ns;
}

uint64_t kernel_recurrence(struct kernel *kernel) {
    LOCK(&lock);
    return kernel->longest_gap * (kernel->history.period ?: 1);
}

struct variant *kernel_wanted_variant(struct kernel *kernel, uint32_t ordinal) {
    LOCK(&lock);
    if (!kernel->history.count)
        return NULL;
    struct variant *variant = &kernel->variants[history_predict(&kernel->history, ordinal)];
    return is_wanted(variant) ? variant : NULL;
}

struct variant *kernel_variant_taking(struct kernel *kernel, int64_t duration_ns) {
    LOCK(&lock);
    struct variant *variant = nearest(kernel, duration_ns);
    return variant && durations_agree(variant->duration_ns, duration_ns) ? variant : NULL;
}

struct measurement *variant_measurement(struct variant *variant) {
    LOCK(&lock);
    return variant->measurement = variant->measurement ?: calloc(1, sizeof(struct measurement));
}

bool variant_share_measurement(struct variant *variant, int64_t duration_ns, double instructions) {
    struct kernel *kernel = variant->kernel;
    LOCK(&lock);
    for (const struct variant *other = kernel->variants;
         other < kernel->variants + kernel->variant_count; other++) {
        if (other->complete && other->measurement &&
            durations_agree(other->measurement->lead.duration_ns, duration_ns) &&
            other->measurement->values[COUNTER_ISSUED].value == instructions) {
            variant->complete = variant->settled = true;
            review(kernel);
            return true;
        }
    }
    return false;
}

void variant_review(struct variant *variant, bool give_up) {
    const struct measurement *measurement = variant->measurement;
    LOCK(&lock);
    bool has_hardware = measurement && !measurement_needs_hardware(measurement);
    variant->complete |= has_hardware && !measurement_needs_patching(measurement);
    variant->settled |=
        variant->complete || give_up || (has_hardware && !kernel_may_block(variant->kernel));
    review(variant->kernel);
}

double variant_share(const struct variant *variant) {
    return total_ns ? (double)variant->total_ns / (double)total_ns : 1;
}

uint64_t kernels_position(void) {
    return position.count;
}

/* Some programs never stop making new shapes, such as servers with inputs of any length. */
bool kernels_are_settled(void) {
    return position.count - newest_position >= launched_kernels ||
           position.count > 20 * launched_kernels;
}

bool kernels_are_all_new(void) {
    return !any_repeated;
}

int64_t kernels_outstanding_ns(void) {
    LOCK(&lock);
    int64_t sum_ns = 0;
    TABLE_FOREACH (struct kernel, kernel, &kernels) {
        uint32_t seen = kernel->history.count, launches = kernel->launches;
        if (seen && launches > seen && !kernel->times_waited)
            sum_ns += kernel->total_ns / seen * (launches - seen);
    }
    return sum_ns;
}

static size_t insert_ranked(struct variant *variant, struct variant **ranked, size_t count,
                            size_t capacity) {
    size_t at = count;
    for (; at > 0 && ranked[at - 1]->total_ns < variant->total_ns; at--)
        if (at < capacity)
            ranked[at] = ranked[at - 1];
    if (at < capacity)
        ranked[at] = variant;
    return count + (count < capacity);
}

size_t kernels_rank(int device, struct variant **ranked, size_t capacity) {
    LOCK(&lock);
    size_t count = 0;
    TABLE_FOREACH (struct kernel, kernel, &kernels) {
        bool has_stopped =
            position.count - kernel->position > 2 * (kernel->longest_gap ?: launched_kernels);
        if (!kernel->wanted || !kernel->chosen_launches || kernel->device != device || has_stopped)
            continue;
        for (size_t i = 0; i < kernel->variant_count; i++)
            if (is_wanted(&kernel->variants[i]))
                count = insert_ranked(&kernel->variants[i], ranked, count, capacity);
    }
    return count;
}

static bool is_complete(const struct kernel *kernel) {
    if (kernel->plan)
        return plan_progress(kernel->plan) == PLAN_COMPLETE;
    bool any = false;
    for (size_t i = 0; i < kernel->variant_count; i++) {
        if (!kernel->variants[i].complete && matters(&kernel->variants[i]))
            return false;
        any |= kernel->variants[i].complete;
    }
    return any;
}

void kernels_report(enum skip_reason (*explain)(const struct kernel *kernel)) {
    LOCK(&lock);
    TABLE_FOREACH (struct kernel, kernel, &kernels) {
        enum skip_reason reason = is_complete(kernel) ? SKIP_REASON_COUNT : explain(kernel);
        for (size_t i = 0; i < kernel->shape_count && reason != kernel->reported; i++)
            SPOOL_PUT(RECORD_SKIP, record_skip, .shape = kernel->shapes[i], .reason = reason);
        kernel->reported = reason;
    }
}
