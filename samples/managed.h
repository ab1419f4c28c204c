/* What the managed-memory samples share. */
#pragma once

#include "sample.h"

enum { TO_GPU = 0, TO_HOST = cudaCpuDeviceId };

/* Where cudaMemPrefetchAsync is to move memory. CUDA 13 changed how it is told. */
#if CUDART_VERSION >= 13000
#define DESTINATION(to) \
    {(to) == TO_HOST ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, 0}, 0
#else
#define DESTINATION(to) (to)
#endif
