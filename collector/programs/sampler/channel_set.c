#include "collector/programs/sampler/channel_set.h"

#include <math.h>
#include <string.h>

#include "common/alloc.h"

enum { MAX_CHOICES = 5, MAX_METRICS = 2 * CHANNEL_COUNT };
/* With more in the monitor of a pair of SMs, a busy GH100 writes records at 70 to 280 MB/s whatever
 * the interval, and decoding them takes up to a whole core. */
enum { MAX_TPC_COUNTERS = 7 };

#define PERCENT ".avg.pct_of_peak_sustained_elapsed"
/* Hopper and Blackwell fit far more into one pass when asked under their triage names. */
#define TPC "TPC.TriageCompute."

enum need {
    NEED_ALWAYS, /* In every set. */
    NEED_OFTEN,  /* In one set, and in any other that has room: it is a track of the timeline. */
    NEED_ONCE,
};

static const struct {
    enum need need;
    const char *choices[MAX_CHOICES]; /* The first that the chip has and that fits is taken. */
    const char *factor;               /* A ratio to multiply by. */
} recipes[CHANNEL_COUNT] = {
    [CHANNEL_SM_ACTIVE] = {NEED_ALWAYS,
                           {TPC "sm__cycles_active" PERCENT, "sm__cycles_active" PERCENT}},
    /* Not tpc__warps_active_realtime, which reads far too low on GH100. */
    [CHANNEL_WARPS] = {NEED_ALWAYS,
                       {TPC "tpc__warps_active_shader_cs_realtime" PERCENT,
                        "sm__warps_active_realtime" PERCENT, "sm__warps_active" PERCENT}},
    [CHANNEL_DRAM_READ] = {NEED_ALWAYS, {"dram__bytes_read.sum", "dram__bytes_op_read.sum"}},
    [CHANNEL_DRAM_WRITE] = {NEED_ALWAYS, {"dram__bytes_write.sum", "dram__bytes_op_write.sum"}},
    [CHANNEL_L2] = {NEED_ALWAYS, {"lts__t_bytes.sum"}},
    [CHANNEL_PCIE_READ] = {NEED_ALWAYS,
                           {"PCI.TriageCompute.pcie__read_bytes.sum", "pcie__read_bytes.sum"}},
    [CHANNEL_PCIE_WRITE] = {NEED_ALWAYS,
                            {"PCI.TriageCompute.pcie__write_bytes.sum", "pcie__write_bytes.sum"}},
    [CHANNEL_SM_CYCLES] = {NEED_ALWAYS, {"sm__cycles_elapsed.avg"}},
    [CHANNEL_L2_CYCLES] = {NEED_ONCE, {"lts__cycles_elapsed.avg"}},
    [CHANNEL_TENSOR] = {NEED_OFTEN,
                        {TPC "sm__pipe_tensor_cycles_active_realtime" PERCENT,
                         "sm__pipe_tensor_cycles_active_realtime" PERCENT,
                         "sm__pipe_tensor_cycles_active" PERCENT}},
    [CHANNEL_FMA] = {NEED_OFTEN,
                     {"sm__inst_executed_pipe_fma" PERCENT,
                      TPC "sm__pipe_fma_cycles_active_realtime" PERCENT,
                      "sm__inst_executed_pipe_fma_realtime" PERCENT,
                      "sm__pipe_fma_cycles_active" PERCENT,
                      "SM_C.TriageSCG.smsp__inst_executed_pipe_fma" PERCENT}},
    [CHANNEL_FP64] = {NEED_OFTEN,
                      {TPC "sm__pipe_fp64_cycles_active_realtime" PERCENT,
                       "sm__pipe_fp64_cycles_active" PERCENT,
                       "sm__inst_executed_pipe_fp64" PERCENT}},
    [CHANNEL_INSTRUCTIONS] = {NEED_ONCE,
                              {TPC "sm__inst_executed_realtime.sum",
                               "sm__inst_executed_realtime.sum"}},
    [CHANNEL_LOAD_SECTORS] = {NEED_ONCE,
                              {"l1tex__t_sectors.sum"},
                              "l1tex__average_t_sector_pipe_lsu_mem_global_op_ld.ratio"},
    [CHANNEL_LOAD_REQUESTS] = {NEED_ONCE, {"sm__inst_executed_pipe_lsu_mem_lg_cmd_read.sum"}},
    [CHANNEL_BANK_CONFLICTS] = {NEED_ONCE, {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"}},
    [CHANNEL_WAVEFRONTS] = {NEED_ONCE, {"l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"}},
};

static int tpc_counters(const char *const *names, size_t count) {
    int sum = 0;
    for (size_t i = 0; i < count; i++)
        if (strstr(names[i], TPC) || strstr(names[i], "_realtime"))
            sum += strstr(names[i], "tpc__") ? 1 : strstr(names[i], "pipe_fma") ? 4 : 2;
    return sum;
}

/* Adds the metric to the set if the chip has it and the set still needs only one pass. */
static struct error *try_metric(struct channel_set *set, const char *chip,
                                const uint8_t *availability, enum channel channel,
                                const char *metric) {
    const char *names[MAX_METRICS], *factor = recipes[channel].factor;
    size_t before = set->metrics ? set->metrics->count : 0, count = before;
    for (size_t i = 0; i < before; i++)
        names[i] = set->metrics->names[i];
    names[count++] = metric;
    if (factor)
        names[count++] = factor;
    if (tpc_counters(names, count) > MAX_TPC_COUNTERS)
        return NULL;
    CLEANUP(metric_set_destroy_at) struct metric_set *metrics = NULL;
    TRY(metric_set_create(CUPTI_PROFILER_TYPE_PM_SAMPLING, chip, availability, names, count,
                          &metrics));
    if (metrics->count != count || metrics->passes != 1)
        return NULL;
    metric_set_destroy(set->metrics);
    set->metrics = TAKE(metrics);
    set->channels |= 1U << channel;
    set->sources[channel].value = (int)before;
    set->sources[channel].factor = factor ? (int)before + 1 : -1;
    set->sources[channel].is_percent = strstr(metric, PERCENT) != NULL;
    return NULL;
}

static struct error *add_channels(struct channel_set *set, const char *chip,
                                  const uint8_t *availability, channel_mask wanted) {
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        const char *const *choices = recipes[channel].choices;
        for (int i = 0; i < MAX_CHOICES && choices[i] && (wanted & ~set->channels) >> channel & 1;
             i++)
            TRY(try_metric(set, chip, availability, channel, choices[i]));
    }
    return NULL;
}

static channel_mask channels_needed(enum need need) {
    channel_mask mask = 0;
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        mask |= (channel_mask)(recipes[channel].need == need) << channel;
    return mask;
}

struct error *channel_set_create(const char *chip, const uint8_t *availability,
                                 channel_mask covered, struct channel_set **out) {
    CLEANUP(channel_set_destroy_at) struct channel_set *set = NEW(struct channel_set, 1);
    *out = NULL;
    TRY(add_channels(set, chip, availability, channels_needed(NEED_ALWAYS) | ~covered));
    if (!(set->channels & ~covered))
        return NULL;
    TRY(add_channels(set, chip, availability, channels_needed(NEED_OFTEN) & covered));
    *out = TAKE(set);
    return NULL;
}

void channel_set_destroy(struct channel_set *set) {
    if (set)
        metric_set_destroy(set->metrics);
    free(set);
}

struct error *channel_set_read(const struct channel_set *set, const uint8_t *image,
                               size_t image_size, size_t index, struct record_sample *sample) {
    double values[MAX_METRICS];
    TRY(metric_set_evaluate(set->metrics, image, image_size, index, values));
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        double amount = set->channels >> channel & 1 ? values[set->sources[channel].value] : NAN;
        /* A ratio of nothing is not a number. */
        if (amount > 0 && set->sources[channel].factor >= 0)
            amount *= values[set->sources[channel].factor];
        if (set->sources[channel].is_percent)
            amount *= (double)(sample->end_ns - sample->start_ns) / 100;
        sample->amounts[channel] = (float)amount;
    }
    return NULL;
}
