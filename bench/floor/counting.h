/* Uses CUPTI's range profiler on a program's first thousand launches and reads nothing, to leave
 * CUPTI as gpuprof's counters do. Only one thread may launch at a time. */
#pragma once

#include "gpu/cupti.h"

/* For each callback of the driver's domain. */
struct error *counting_call(const CUpti_CallbackData *call);
