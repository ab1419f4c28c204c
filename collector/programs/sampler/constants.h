#pragma once

#include "common/spool_writer.h"
#include "gpu/metric_set.h"

/* Writes those of the device's peaks that one sample of an image can give. */
void constants_write(struct spool_writer *spool, const struct metric_set *set, const uint8_t *image,
                     size_t image_size, size_t index);
