/* Turns CUPTI's activity records into the spool's. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void activity_records_convert(uint8_t *buffer, size_t size);
