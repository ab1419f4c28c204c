#include "analyzer/sampled/runs.h"

#include <uthash.h>

#include "common/clock.h"

#define MAX_GAP_NS NS_PER_MS

struct known_run {
    uint64_t signature;
    size_t index;
    UT_hash_handle hh;
};

struct joiner {
    struct evidence *evidence;
    run_list *runs;
    struct known_run *known;
    /* The open run, whose work is an entry of the evidence that grows in place. */
    struct work *work;
    struct run run;
    uint64_t signature;
};

static void close_run(struct joiner *joiner) {
    struct work *work = TAKE(joiner->work);
    if (!work || joiner->run.kernels == 1)
        return;
    struct known_run *known;
    HASH_FIND(hh, joiner->known, &joiner->signature, sizeof joiner->signature, known);
    if (!known) {
        known = NEW(struct known_run, 1);
        *known = (struct known_run){joiner->signature, joiner->runs->count};
        HASH_ADD(hh, joiner->known, signature, sizeof known->signature, known);
        struct run *run = VEC_ADD(joiner->runs);
        *run = joiner->run;
        run->kernel_ns = 0;
        run->class_index = (int32_t)joiner->evidence->classes.count;
        VEC_ADD(&joiner->evidence->classes)->uses_sms = true;
    }
    struct run *run = &joiner->runs->items[known->index];
    run->kernel_ns += joiner->run.kernel_ns;
    work->class_index = run->class_index;
}

static void extend_run(struct joiner *joiner, const struct work *work, int64_t shape_id) {
    joiner->run.last_shape_id = shape_id;
    joiner->run.kernels++;
    joiner->run.kernel_ns += (double)(work->end_ns - work->start_ns);
    /* FNV's prime: the signature need only tell different sequences apart. */
    joiner->signature = (joiner->signature ^ (uint64_t)shape_id) * UINT64_C(0x100000001b3);
    if (work->end_ns > joiner->work->end_ns)
        joiner->work->end_ns = work->end_ns;
}

/* A run ends where its first kernel comes again, so that each round of a loop is one pass. */
static bool continues_run(const struct joiner *joiner, const struct work *work, int64_t shape_id) {
    return joiner->work && work->range_path == joiner->run.range_path &&
           shape_id != joiner->run.first_shape_id &&
           work->start_ns - joiner->work->end_ns < MAX_GAP_NS;
}

void runs_join(struct evidence *evidence, const bool *unresolved, run_list *runs) {
    struct joiner joiner = {evidence, runs};
    struct work *kept = evidence->works.items;
    VEC_FOREACH (item, &evidence->works) {
        struct work work = *item;
        int64_t shape_id = evidence->classes.items[work.class_index].shape_id;
        bool joins = shape_id && unresolved[work.class_index];
        if (!joins || !continues_run(&joiner, &work, shape_id)) {
            if (shape_id)
                close_run(&joiner);
            *kept++ = work;
        }
        if (joins && !joiner.work) {
            joiner.work = kept - 1;
            joiner.run = (struct run){.range_path = work.range_path, .first_shape_id = shape_id};
            joiner.signature = (uint64_t)work.range_path << 32;
        }
        if (joins)
            extend_run(&joiner, &work, shape_id);
    }
    close_run(&joiner);
    evidence->works.count = (size_t)(kept - evidence->works.items);
    evidence_survey(evidence);

    struct known_run *known = joiner.known;
    HASH_CLEAR(hh, joiner.known);
    for (struct known_run *next; known; known = next) {
        next = known->hh.next;
        free(known);
    }
}
