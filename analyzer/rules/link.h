/* How fast memory can cross between host and GPU. */
#pragma once

#include "analyzer/rules/rule.h"

/* Bytes a nanosecond for large copies of pinned memory: the rate that the capture shows for them,
 * or else that of the PCIe generation that came with the GPU's architecture. */
struct error *link_rate(const struct inquiry *inquiry, int device, double *rate);
