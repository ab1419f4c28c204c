/* What the counters know of each kernel shape: how it is launched, how long it takes, and what has
 * been measured. Activity records feed it from other threads, so it has a lock of its own. */
#pragma once

#include <stdatomic.h>

#include "inject/counters/history.h"
#include "inject/counters/variants.h"
#include "inject/launch.h"

enum { KERNEL_MAX_VARIANTS = 8, KERNEL_MAX_SHAPES = 8 };

struct kernel {
    /* What every launch touches comes first. A position counts the launches of all kernels. */
    _Atomic uint64_t position, longest_gap;
    _Atomic uint32_t launches, chosen_launches;
    bool named; /* --kernel and --like allow it. */
    bool communicates;
    atomic_bool wanted;
    atomic_bool polls;            /* See `hazards_polls`. */
    _Atomic uint32_t rests_until; /* Counts chosen launches. */
    struct plan_entry *plan;
    _Atomic enum skip_reason refusal;

    _Atomic uint32_t tries_in_vain;
    _Atomic uint32_t times_waited; /* Counted launches that did not finish alone. */
    struct launch_size size;
    int device;

    /* Under the lock. */
    struct history history;
    struct variant variants[KERNEL_MAX_VARIANTS];
    size_t variant_count;
    int64_t total_ns, longest_ns;
    uint32_t shapes[KERNEL_MAX_SHAPES];
    size_t shape_count;
    enum skip_reason reported;
};

/* Made at first sight. NULL if memory has run out. */
struct kernel *kernel_find(const char *name, int device, const struct launch_size *size);
void kernel_add_shape(struct kernel *kernel, uint32_t shape);

/* Notes a launch, and returns its ordinal. */
uint32_t kernel_launched(struct kernel *kernel);
/* Notes that a launch has finished. Its duration is 0 if that was lost. */
void kernel_ran(struct kernel *kernel, int64_t duration_ns, bool counted);

/* Whether some launch has yet to be seen finishing. */
bool kernel_has_unseen(struct kernel *kernel, uint32_t ordinal);
/* Whether it shows just one duration, noise aside. */
bool kernel_is_steady(struct kernel *kernel);
/* Whether a launch of it may block, as a patched one does. */
bool kernel_may_block(const struct kernel *kernel);
int64_t kernel_longest_ns(struct kernel *kernel);
/* How many launches, of all kernels, may pass before each of its variants has come again, in a loop
 * known to be at least `least_gap` long. */
uint64_t kernel_recurrence(struct kernel *kernel, uint64_t least_gap);

/* The variant that a launch is likely to be, if that wants measuring; else NULL. */
struct variant *kernel_wanted_variant(struct kernel *kernel, uint32_t ordinal);
/* The variant with this duration, or NULL. */
struct variant *kernel_variant_taking(struct kernel *kernel, int64_t duration_ns);
/* Whether a launch that was expected to be this variant, and took this long when it was counted,
 * can be taken for it all the same. */
bool variant_may_take(struct variant *variant, int64_t duration_ns);
/* Call when such a launch had another duration. */
void variant_missed(struct variant *variant, int64_t duration_ns);

/* NULL if memory has run out. */
struct measurement *variant_measurement(struct variant *variant);
/* Settles it with another variant's measurement, if a replay has shown that to be the same work. */
bool variant_share_measurement(struct variant *variant, int64_t duration_ns, double instructions);
/* Call after its measurement has grown, or with `give_up` to stop trying. */
void variant_review(struct variant *variant, bool give_up);
/* Of all GPU time so far. */
double variant_share(const struct variant *variant);

uint64_t kernels_position(void);
/* Whether new shapes have stopped coming, so that the program is probably in its loop. */
bool kernels_are_settled(void);
/* Whether no shape has been launched more than a few times. */
bool kernels_are_all_new(void);
/* About how long the launches that have not been seen to finish will take. */
int64_t kernels_outstanding_ns(void);
/* The variants that want measuring and are still being launched, most GPU time first.
 * `least_gap` is as for `kernel_recurrence`. */
size_t kernels_rank(int device, uint64_t least_gap, struct variant **ranked, size_t capacity);
typedef enum skip_reason skip_explainer(const struct kernel *kernel);
/* Writes each shape's reason for lacking counters, where that has changed. */
void kernels_report(skip_explainer *explain);
