/* The file itself: the page, then named blocks of data, which page/core/payload.js reads.
 *
 * A block is zlib data in base64, so nothing that a capture holds can be taken for markup. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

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

/* Writes the page and `report`, its main block. Columns may follow. */
void payload_write_page(const json_t *report, FILE *out);
void payload_write_column(const char *name, const struct number_column *column,
                          enum packing packing, FILE *out);
