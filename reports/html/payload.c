#include "reports/html/payload.h"

#include <resolv.h>
#include <string.h>
#include <sys/param.h>
#define ZLIB_CONST
#include <zlib.h>

#include "common/alloc.h"

extern const char html_page_head[];

enum {
    LONGEST_VARINT = 10,
    LINE_BYTES = 3 * 16384, /* Whole groups of three, so that only the last line is padded. */
    INPUT_STEP = 1 << 30,   /* zlib counts in 32 bits. */
};

void number_column_add(struct number_column *column, int64_t number) {
    if (column->size + LONGEST_VARINT > column->capacity) {
        column->capacity = 2 * column->capacity + 1024;
        column->bytes = must(realloc(column->bytes, column->capacity));
    }
    uint64_t rest = number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1;
    unsigned char *end = column->bytes + column->size;
    for (; rest > 127; rest >>= 7)
        *end++ = rest | 128;
    *end++ = rest;
    column->size = end - column->bytes;
}

static void write_line(const unsigned char *bytes, size_t size, FILE *out) {
    char text[LINE_BYTES / 3 * 4 + 1];
    fwrite(text, 1, b64_ntop(bytes, size, text, sizeof text), out);
}

static void write_block(const char *name, const void *data, size_t size, enum packing packing,
                        FILE *out) {
    z_stream stream = {.next_in = data};
    int strategy = packing == PACK_NOISE ? Z_RLE : Z_DEFAULT_STRATEGY;
    int status = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS, 8, strategy);
    must(status == Z_OK ? &stream : NULL);
    fprintf(out, "<script type=\"text/plain\" data-block=\"%s\">", name);
    while (status == Z_OK) {
        unsigned char line[LINE_BYTES];
        stream.next_out = line;
        stream.avail_out = sizeof line;
        while (status == Z_OK && stream.avail_out) {
            size_t rest = size - stream.total_in;
            stream.avail_in = MIN(rest, INPUT_STEP);
            status = deflate(&stream, rest > INPUT_STEP ? Z_NO_FLUSH : Z_FINISH);
        }
        write_line(line, sizeof line - stream.avail_out, out);
    }
    fputs("</script>\n", out);
    deflateEnd(&stream);
}

void payload_write_page(const json_t *report, FILE *out) {
    AUTO_FREE char *text = must(json_dumps(report, JSON_COMPACT | JSON_REAL_PRECISION(9)));
    fputs(html_page_head, out);
    write_block("report", text, strlen(text), PACK_REPEATS, out);
}

void payload_write_column(const char *name, const struct number_column *column,
                          enum packing packing, FILE *out) {
    write_block(name, column->bytes, column->size, packing, out);
}
