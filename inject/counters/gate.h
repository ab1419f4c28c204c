/* Keeps other threads from giving the GPU work while one thread counts a launch. All of the
 * counters' state, but for the kernels', belongs to the thread that holds the gate. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread;

/* Around a driver call. Passing waits while the gate is held. */
void gate_pass(struct thread *thread);
void gate_leave(struct thread *thread);

/* Fails if another thread still holds it after `patience_ns`. `thread` is the caller, or NULL. */
bool gate_hold(struct thread *thread, int64_t patience_ns);
void gate_release(void);

/* Waits for the calls that had passed before the gate was held. False if one stays too long. */
bool gate_drain(int64_t patience_ns);
