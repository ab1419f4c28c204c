/* Turns CUPTI's activity records into the spool's. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void activity_records_convert(uint8_t *buffer, size_t size);

/* How many kernels outside graphs have been recorded. */
uint64_t activity_records_eager_kernels(void);
