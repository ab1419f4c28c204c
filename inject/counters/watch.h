/* Catches the activity record of the launch that is being counted in a cycle. */
#pragma once

#include "inject/counters/measurement.h"

void watch_begin(uint32_t correlation);
/* Once the launch has finished: gets its record written, and fills in its shape and duration.
 * Returns false if it did not come. It ends the watch. */
bool watch_collect(struct counted_launch *launch);
void watch_cancel(void);

/* From the thread that reads activity records. */
void watch_inspect(struct record_kernel *record);
void watch_record_written(void);
