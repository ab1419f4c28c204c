#include "inject/python_foreign.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "common/cleanup.h"

static _Thread_local struct python_route *current;

/* Returns how many bytes it read, up to the first that it could not. */
static size_t fetch(const struct iovec *reads, size_t count, void *out, size_t size) {
    int saved_errno = errno;
    ssize_t done = process_vm_readv(getpid(), &(struct iovec){out, size}, 1, reads, count, 0);
    errno = saved_errno;
    return done > 0 ? (size_t)done : 0;
}

void python_route_begin(struct python_route *route) {
    route->fetched_bytes = fetch(route->reads, route->count, route->bytes, sizeof route->bytes);
    route->next = route->offset = 0;
    current = route;
}

void python_route_end(void) {
    current->count = current->next;
    current = NULL;
}

/* Returns the bytes if they were fetched. Those of later reads are then older than this one's, so
 * none is used after the first that was not. */
static const char *follow(struct python_route *route, struct iovec read) {
    size_t start = route->offset, end = start + read.iov_len;
    if (route->next == COUNT_OF(route->reads) || end > sizeof route->bytes) {
        route->fetched_bytes = 0;
        return NULL;
    }
    struct iovec *expected = &route->reads[route->next++];
    bool is_fetched = end <= route->fetched_bytes && expected->iov_base == read.iov_base &&
                      expected->iov_len == read.iov_len;
    *expected = read;
    route->offset = end;
    if (!is_fetched)
        route->fetched_bytes = 0;
    return is_fetched ? route->bytes + start : NULL;
}

void python_read_foreign(uintptr_t address, void *out, size_t size) {
    struct iovec read = {(void *)address, size};
    const char *fetched = current ? follow(current, read) : NULL;
    if (fetched)
        memcpy(out, fetched, size);
    else if (fetch(&read, 1, out, size) != size)
        memset(out, 0, size);
}
