/* Lets a program that has a profiler of its own run on, since CUPTI serves only one. */
#pragma once

/* Call once gpuprof holds CUPTI. From then on the program's attempts to control CUPTI have no
 * effect, and the capture says so. It works only where the library is preloaded. */
void rivals_shut_out(void);
