/* The fake CUPTI's PM sampling, PC sampling and SASS metrics. These variables set them up:
 *
 *   DOUBLE_SAMPLED              if 1, processes log their kernels in DOUBLE_STATE for a sampler
 *   DOUBLE_OVERFLOW_AT          the decode, counted from 1, that finds the buffer overflowed
 *   DOUBLE_SAMPLE_COST_US       the CPU time that decoding a sample takes (0)
 *   DOUBLE_SOURCE_FILE          the file that line tables name; without it there are none
 *   DOUBLE_FIRST_FUNCTION_ONLY  if 1, SASS metrics count only the first function launched
 *
 * DOUBLE_COUNTER_ERROR is also the result of enabling any of the three. */
#pragma once

#include <stdbool.h>

#pragma GCC visibility push(default)
#include <cupti_pcsampling.h>
#include <cupti_pmsampling.h>
#include <cupti_sass_metrics.h>
#pragma GCC visibility pop

#include "tests/double/cupti/inside.h"

/* pm_sampling.c */
void pm_work_finished(const struct work *work);
/* -1 if the chip lacks it. Metrics of different passes cannot be sampled together. */
int pm_metric_pass(const char *name);
CUptiResult pm_evaluate(CUpti_Profiler_Host_EvaluateToGpuValues_Params *params);

/* source_counts.c */
void source_work_submitted(const struct work *work);
