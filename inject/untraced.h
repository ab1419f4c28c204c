/* Launches that CUPTI does not trace: their shape is asked of the driver, and their record written
 * here. Call these inside the launch's call. */
#pragma once

#include "inject/hot.h"
#include "inject/launch.h"

/* The shape that CUPTI's record would have had. 0 if memory has run out. */
uint32_t untraced_shape(const struct launch *launch);

/* Times are 0 where they are not known. */
COLD void untraced_write(const struct launch *launch, uint32_t shape, int64_t start_ns,
                         int64_t end_ns, uint32_t flags);
