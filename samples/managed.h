/* What the managed-memory samples share. */
#pragma once

#include "sample.h"

/* A macro, so that the prefetch has the caller's line as its site. */
#if CUDART_VERSION >= 13000
#define PREFETCH_TO_GPU(address, bytes) \
    CHECK(cudaMemPrefetchAsync(address, bytes, {cudaMemLocationTypeDevice, 0}, 0))
#else
#define PREFETCH_TO_GPU(address, bytes) CHECK(cudaMemPrefetchAsync(address, bytes, 0))
#endif
