/* The functions for PM sampling, PC sampling and SASS metrics, without their `cupti` prefix. */
#pragma once

#include <cupti_pcsampling.h>
#include <cupti_pmsampling.h>
#include <cupti_sass_metrics.h>

// clang-format off
#define CUPTI_SAMPLING_FUNCTIONS(X)         \
    X(PmSamplingEnable)                     \
    X(PmSamplingDisable)                    \
    X(PmSamplingSetConfig)                  \
    X(PmSamplingStart)                      \
    X(PmSamplingStop)                       \
    X(PmSamplingDecodeData)                 \
    X(PmSamplingGetCounterAvailability)     \
    X(PmSamplingGetCounterDataSize)         \
    X(PmSamplingCounterDataImageInitialize) \
    X(PmSamplingGetCounterDataInfo)         \
    X(PmSamplingCounterDataGetSampleInfo)   \
    X(PCSamplingEnable)                     \
    X(PCSamplingDisable)                    \
    X(PCSamplingSetConfigurationAttribute)  \
    X(PCSamplingGetNumStallReasons)         \
    X(PCSamplingGetStallReasons)            \
    X(PCSamplingGetData)                    \
    X(SassMetricsGetProperties)             \
    X(SassMetricsSetConfig)                 \
    X(SassMetricsEnable)                    \
    X(SassMetricsDisable)                   \
    X(SassMetricsGetDataProperties)         \
    X(SassMetricsFlushData)                 \
    X(GetCubinCrc)                          \
    X(GetSassToSourceCorrelation)
// clang-format on
