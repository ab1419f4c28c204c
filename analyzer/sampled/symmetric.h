#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Replaces a symmetric, positive definite matrix of `size` rows by its inverse. Only the lower
 * triangle is read. Returns false, leaving rubbish, if it is not positive definite. */
bool symmetric_invert(double *matrix, size_t size);
