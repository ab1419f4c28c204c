/* The functions for PM sampling, PC sampling and SASS metrics, without their `cupti` prefix. */
#pragma once

#define CUPTI_SAMPLING_FUNCTIONS(X)
