#pragma once

#include "common/spool_writer.h"

struct error *device_spool_create(const char *directory, struct spool_writer **out);
/* Says which GPU the spool's records are about. */
void device_spool_begin(struct spool_writer *spool, const uint8_t uuid[16]);
/* Marks the spool as whole, and closes it. */
void device_spool_end(struct spool_writer *spool);
