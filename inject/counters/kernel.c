#include "inject/counters/kernel.h"

#include <strings.h>
#include <sys/param.h>

#include "inject/counters/plan.h"
#include "inject/functions.h"
#include "inject/hot.h"
#include "inject/lock.h"
#include "inject/selection.h"
#include "inject/settings.h"
#include "inject/spool.h"
#include "inject/table.h"

enum { FEW_LAUNCHES = 4, LONG_HISTORY = 32, MAX_KERNELS = 50000 };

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
    if (UNLIKELY(ordinal == 0)) {
        newest_position = now;
        launched_kernels++;
    } else if (UNLIKELY(gap > kernel->longest_gap && gap <= now)) {
        kernel->longest_gap = gap;
    }
    if (UNLIKELY(ordinal == FEW_LAUNCHES))
        any_repeated = true;
    return ordinal;
}

void kernel_ran(struct kernel *kernel, int64_t duration_ns, bool counted) {
    LOCK(&lock);
    struct variant *variant = variants_add(kernel, duration_ns);
    history_add(&kernel->history, (uint8_t)(variant - kernel->variants));
    if (!counted)
        variant->uncounted_until = kernel->history.count;
    atomic_store_explicit(&total_ns, total_ns + duration_ns, memory_order_relaxed);
    kernel->total_ns += duration_ns;
    if (duration_ns > kernel->longest_ns && !kernel->times_waited)
        kernel->longest_ns = duration_ns;
    variants_review(kernel);
}

bool kernel_has_unseen(struct kernel *kernel, uint32_t ordinal) {
    LOCK(&lock);
    return kernel->history.count < ordinal;
}

bool kernel_is_steady(struct kernel *kernel) {
    LOCK(&lock);
    size_t count = 0;
    VARIANT_FOREACH (variant, kernel)
        count += variant_matters(variant);
    return count <= 1;
}

bool kernel_may_block(const struct kernel *kernel) {
    return !kernel->polls && !kernel->times_waited;
}

int64_t kernel_longest_ns(struct kernel *kernel) {
    LOCK(&lock);
    return kernel->longest_ns;
}

uint64_t kernel_recurrence(struct kernel *kernel, uint64_t least_gap) {
    LOCK(&lock);
    return MAX(kernel->longest_gap * (kernel->history.period ?: 1), least_gap);
}

struct variant *kernel_wanted_variant(struct kernel *kernel, uint32_t ordinal) {
    LOCK(&lock);
    if (!kernel->history.count)
        return NULL;
    struct variant *variant = &kernel->variants[history_predict(&kernel->history, ordinal)];
    return variant_is_wanted(variant) ? variant : NULL;
}

struct variant *kernel_variant_taking(struct kernel *kernel, int64_t duration_ns) {
    LOCK(&lock);
    return variants_find(kernel, duration_ns);
}

/* A kernel that usually runs beside others takes another time alone. But while the history is too
 * short to predict by, any sign of other work means that this launch may have been that. */
bool variant_may_take(struct variant *variant, int64_t duration_ns) {
    struct kernel *kernel = variant->kernel;
    LOCK(&lock);
    const struct variant *taken = variants_find(kernel, duration_ns);
    bool shows_other_work = false;
    VARIANT_FOREACH (other, kernel) {
        bool is_cold_start = other == kernel->variants && other->launches == 1;
        shows_other_work |=
            other != variant && !is_cold_start && (other != taken || other->uncounted_until);
    }
    return !shows_other_work || kernel->history.count >= LONG_HISTORY;
}

void variant_missed(struct variant *variant, int64_t duration_ns) {
    LOCK(&lock);
    variants_note_miss(variant, duration_ns);
    variants_review(variant->kernel);
}

struct measurement *variant_measurement(struct variant *variant) {
    LOCK(&lock);
    return variant->measurement = variant->measurement ?: calloc(1, sizeof(struct measurement));
}

bool variant_share_measurement(struct variant *variant, int64_t duration_ns, double instructions) {
    struct kernel *kernel = variant->kernel;
    LOCK(&lock);
    VARIANT_FOREACH (other, kernel) {
        if (other->measured == MEASURED_FULLY &&
            durations_agree(other->measurement->lead.duration_ns, duration_ns) &&
            other->measurement->values[COUNTER_ISSUED].value == instructions) {
            variant->complete = variant->settled = true;
            variants_review(kernel);
            return true;
        }
    }
    return false;
}

void variant_review(struct variant *variant, bool give_up) {
    const struct measurement *measurement = variant->measurement;
    LOCK(&lock);
    bool has_hardware = measurement && !measurement_needs_hardware(measurement);
    if (has_hardware && !measurement_needs_patching(measurement))
        variant->measured = MEASURED_FULLY;
    else if (measurement && measurement->lead.shape)
        variant->measured = MEASURED_PARTLY;
    variant->complete |= variant->measured == MEASURED_FULLY;
    variant->settled |=
        variant->complete || give_up || (has_hardware && !kernel_may_block(variant->kernel));
    variants_review(variant->kernel);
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

size_t kernels_rank(int device, uint64_t least_gap, struct variant **ranked, size_t capacity) {
    LOCK(&lock);
    size_t count = 0;
    TABLE_FOREACH (struct kernel, kernel, &kernels) {
        uint64_t gap = MAX(kernel->longest_gap ?: launched_kernels, least_gap);
        bool has_stopped = position.count - kernel->position > 2 * gap;
        if (!kernel->wanted || !kernel->chosen_launches || kernel->device != device || has_stopped)
            continue;
        VARIANT_FOREACH (variant, kernel)
            if (variant_is_wanted(variant))
                count = insert_ranked(variant, ranked, count, capacity);
    }
    return count;
}

/* SKIP_REASON_COUNT if it lacks nothing. */
static enum skip_reason reason_for(const struct kernel *kernel, skip_explainer *explain) {
    if (kernel->plan)
        return plan_progress(kernel->plan) == PLAN_COMPLETE ? SKIP_REASON_COUNT : explain(kernel);
    bool any_complete = false, any_drifted = false;
    VARIANT_FOREACH (variant, kernel) {
        any_complete |= variant->complete;
        if (variant->complete || !variant_matters(variant))
            continue;
        if (!variant->drifted)
            return explain(kernel);
        any_drifted = true;
    }
    return any_drifted ? SKIP_DRIFTED : any_complete ? SKIP_REASON_COUNT : explain(kernel);
}

void kernels_report(skip_explainer *explain) {
    LOCK(&lock);
    TABLE_FOREACH (struct kernel, kernel, &kernels) {
        enum skip_reason reason = reason_for(kernel, explain);
        for (size_t i = 0; i < kernel->shape_count && reason != kernel->reported; i++)
            SPOOL_PUT(RECORD_SKIP, record_skip, .shape = kernel->shapes[i], .reason = reason);
        kernel->reported = reason;
    }
}
