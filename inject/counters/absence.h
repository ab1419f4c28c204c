/* A cycle that begins in a network's first step takes its layers for the program's loop, and loses
 * its targets when the program moves on. The next cycle waits until they have come round again,
 * which also shows how long the loop is. All of this belongs to the holder of the gate. */
#pragma once

#include "inject/counters/kernel.h"

/* Call as a cycle ends, with the targets that stayed away from it. */
void absence_note(struct variant *const *absent, size_t count);
/* Takes the heaviest variants that the cycle would count. */
bool absence_postpones_cycle(struct variant *const *heaviest, size_t count);
/* The length of the loop that this kernel is launched in, as far as it is known. */
uint64_t absence_loop_gap(const struct kernel *kernel);
