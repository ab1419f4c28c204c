/* Gets the GPU to itself for the holder of the gate. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Waits until no thread is giving a GPU work and all earlier work has finished, and takes in its
 * records. The wait is short, since that work may itself be waiting for the launch that is being
 * held back. After a failure it is not tried again for a while. */
bool quiet_reach(void);

/* Call when the holder has given the GPU work, or has taken the gate anew. */
void quiet_lose(void);

/* Leaves the program alone for a while. */
void quiet_rest(int64_t time_ns);
/* Whether it is too soon after a failure to try again. Any thread may ask. */
bool quiet_is_resting(void);
