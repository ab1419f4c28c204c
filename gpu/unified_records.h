#pragma once

#include "common/error.h"

/* Turns on CUPTI's records of page faults and migrations. That works only as the first context is
 * created. */
struct error *unified_records_start(void);
