/* The file itself: the page, then named blocks of data, which page/core/payload.js reads.
 *
 * A block is zlib data in base64, so nothing that a capture holds can be taken for markup. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/cleanup.h"

/* Whole numbers as signed varints. All zeros is an empty column. */
struct number_column {
    unsigned char *bytes;
    size_t size, capacity;
};

void number_column_add(struct number_column *column, int64_t number);

/* How hard a block is packed. */
enum packing {
    PACK_REPEATS, /* Text, and columns that go round a loop. */
    PACK_NOISE,   /* Times, in which a search for repeats costs much and finds nothing. */
};

/* The page comes first. Blocks follow in any order, one at a time. */
void payload_write_page(FILE *out);
void payload_write_json(const char *name, const json_t *value, FILE *out);
void payload_write_column(const char *name, const struct number_column *column,
                          enum packing packing, FILE *out);

/* Whether `in` begins as the page does, up to its title. */
bool payload_begins_page(FILE *in);

/* A block that holds a JSON array, written item by item, since a long one is large as a tree. */
struct list_block;
struct list_block *list_block_open(const char *name, FILE *out);
/* An empty object, which is the list's next item. It holds until the next call. */
json_t *list_block_next(struct list_block *list);
void list_block_close(struct list_block *list);
DEFINE_CLEANUP(struct list_block *, list_block_close)
#define LIST_BLOCK(variable, name, out) \
    CLEANUP(list_block_close_at) struct list_block *variable = list_block_open(name, out)
