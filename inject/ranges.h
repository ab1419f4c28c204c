/* The open NVTX ranges of each thread. */
#pragma once

#include <stdint.h>

/* `domain` is any address that stands for the NVTX domain. Both return the range's depth in that
 * domain, from 0; a pop with nothing to pop gives -1. */
int ranges_push(const void *domain, const char *name);
int ranges_pop(const void *domain);
/* For a thread that exits, whose pushes no other can pop. */
struct thread;
void ranges_pop_all(struct thread *thread);

/* Ranges that need not nest. Until it ends, one covers what the thread that started it launches. */
uint64_t ranges_start(const char *name);
void ranges_end(uint64_t handle);

void ranges_mark(const char *name);

/* Ends all that are open, for the end of the process. */
void ranges_end_all(void);

/* For a process that will never have a spool. */
void ranges_stop(void);
/* For the child of a fork. */
void ranges_forget(void);
