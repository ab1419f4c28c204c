/* This process's spool. All of it is thread-safe, and none of it calls CUPTI, so it may be used in
 * any callback. NVTX may start before CUDA does: until the spool is opened, records wait in memory.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "common/error.h"
#include "common/record.h"

struct error *spool_open(void);
/* False before opening, in a forked child of a recording process, and after a failed write. */
bool spool_is_open(void);

/* See `spool_writer_put`. */
void spool_put(enum record_type type, const void *fixed, size_t fixed_size, const void *tail,
               size_t tail_size);
#define SPOOL_PUT(type, name, ...) \
    spool_put(type, &(struct name){__VA_ARGS__}, sizeof(struct name), NULL, 0)
#define SPOOL_PUT_TEXT(type, name, string, ...)                                       \
    spool_put(type, &(struct name){__VA_ARGS__}, offsetof(struct name, text), string, \
              strlen(string) + 1)
#define RECORD_HEADER(type, name) \
    { type, sizeof(struct name) / 8 }

/* Like `spool_put`, for a record whose first field is its id. Returns the id that it is given. */
uint32_t spool_define(enum record_type type, const void *fixed, size_t fixed_size, const void *tail,
                      size_t tail_size);
#define SPOOL_DEFINE(type, name, ...) \
    spool_define(type, &(struct name){__VA_ARGS__}, sizeof(struct name), NULL, 0)

/* Appends whole records that already have their headers. */
void spool_append(const void *records, size_t size);

/* The id of a string, written at its first use. 0 for NULL. */
uint32_t spool_string(const char *text);

void spool_fact(const char *key, const char *value);
void spool_notice(bool makes_incomplete, const char *format, ...) PRINTF_LIKE(2);
void spool_loss(enum loss_kind kind, uint64_t count);
/* `thread` is a thread record's id, or 0. */
void spool_span(enum span_kind kind, uint32_t thread, int64_t start_ns, int64_t end_ns);

/* Hands what is buffered to the kernel. Returns 0, or the errno of the write that failed. */
int spool_flush(void);

/* For the child of a fork, which must not write to its parent's spool. Ids start again. */
void spool_forget(void);
