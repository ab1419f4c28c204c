/* Reads memory that another thread may unmap at any moment. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

/* Fills `out` with zeros if the memory cannot be read. Keeps errno. */
void python_read_foreign(uintptr_t address, void *out, size_t size);

/* The reads of a search that is made again and again. Nearly always it makes the same ones, so one
 * system call can make them all beforehand, in the same order. All zeros is an empty one. */
struct python_route {
    struct iovec reads[256];
    size_t count;
    char bytes[16384];
    /* Of the search in progress. */
    size_t next, offset, fetched_bytes;
};

/* In between, this thread's reads follow the route, and where they leave it they become its rest.
 */
void python_route_begin(struct python_route *route);
void python_route_end(void);
