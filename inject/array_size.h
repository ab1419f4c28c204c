#pragma once

#include <cuda.h>
#include <stdint.h>

/* The bytes of a CUDA array's elements, over `levels` mipmap levels. The driver's padding is not
 * known. Sparse arrays, and those mapped later, hold none. */
uint64_t array_size(const CUDA_ARRAY3D_DESCRIPTOR *array, unsigned levels);
