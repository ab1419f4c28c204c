/* Packs the channels into sets of metrics that a chip can sample at once. It needs no GPU. */
#pragma once

#include "common/record_sampler.h"
#include "gpu/metric_set.h"

struct channel_set {
    channel_mask channels;
    struct metric_set *metrics;
    struct {
        int value, factor; /* Indexes of metrics. `factor` is -1 if there is none. */
        bool is_percent;
    } sources[CHANNEL_COUNT];
};

/* Makes the next set of a rotation. It has the channels that every set needs for the timeline, then
 * as many as fit of those not yet `covered`. `*out` is NULL if the chip has no more to give. */
struct error *channel_set_create(const char *chip, const uint8_t *availability,
                                 channel_mask covered, struct channel_set **out);
void channel_set_destroy(struct channel_set *set);
DEFINE_CLEANUP(struct channel_set *, channel_set_destroy)

/* Fills in the amounts of a sample, whose times must be set, from a counter data image. */
struct error *channel_set_read(const struct channel_set *set, const uint8_t *image,
                               size_t image_size, size_t index, struct record_sample *sample);
