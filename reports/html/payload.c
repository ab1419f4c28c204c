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
    BUFFER_BYTES = 3 * 8192, /* Whole groups of three, so that only the end is padded. */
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

struct packer {
    z_stream stream;
    FILE *out;
    unsigned char bytes[BUFFER_BYTES];
};

static void packer_open(struct packer *packer, const char *name, enum packing packing, FILE *out) {
    packer->stream = (z_stream){.next_out = packer->bytes, .avail_out = BUFFER_BYTES};
    packer->out = out;
    int strategy = packing == PACK_NOISE ? Z_RLE : Z_DEFAULT_STRATEGY;
    int status = deflateInit2(&packer->stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS, 8, strategy);
    must(status == Z_OK ? packer : NULL);
    fprintf(out, "<script type=\"text/plain\" data-block=\"%s\">", name);
}

static void packer_drain(struct packer *packer) {
    char text[BUFFER_BYTES / 3 * 4 + 1];
    size_t size = BUFFER_BYTES - packer->stream.avail_out;
    fwrite(text, 1, b64_ntop(packer->bytes, size, text, sizeof text), packer->out);
    packer->stream.next_out = packer->bytes;
    packer->stream.avail_out = BUFFER_BYTES;
}

static void packer_write(struct packer *packer, const void *data, size_t size) {
    z_stream *stream = &packer->stream;
    for (stream->next_in = data; size > 0; size += stream->avail_in) {
        /* zlib counts in 32 bits. */
        stream->avail_in = MIN(size, UINT32_MAX);
        size -= stream->avail_in;
        deflate(stream, Z_NO_FLUSH);
        if (stream->avail_out == 0)
            packer_drain(packer);
    }
}

static void packer_write_json(struct packer *packer, const json_t *value) {
    AUTO_FREE char *text = must(json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(9)));
    packer_write(packer, text, strlen(text));
}

static void packer_close(struct packer *packer) {
    for (int status = Z_OK; status == Z_OK; packer_drain(packer))
        status = deflate(&packer->stream, Z_FINISH);
    fputs("</script>\n", packer->out);
    deflateEnd(&packer->stream);
}

void payload_write_page(FILE *out) {
    fputs(html_page_head, out);
}

bool payload_begins_page(FILE *in) {
    const char *end = strstr(html_page_head, "</title>");
    for (const char *at = html_page_head; at <= end; at++)
        if (getc(in) != (unsigned char)*at)
            return false;
    return true;
}

void payload_write_json(const char *name, const json_t *value, FILE *out) {
    struct packer packer;
    packer_open(&packer, name, PACK_REPEATS, out);
    packer_write_json(&packer, value);
    packer_close(&packer);
}

void payload_write_column(const char *name, const struct number_column *column,
                          enum packing packing, FILE *out) {
    struct packer packer;
    packer_open(&packer, name, packing, out);
    packer_write(&packer, column->bytes, column->size);
    packer_close(&packer);
}

struct list_block {
    struct packer packer;
    json_t *item; /* The latest, which has yet to be written. */
};

struct list_block *list_block_open(const char *name, FILE *out) {
    struct list_block *list = must(malloc(sizeof *list));
    list->item = NULL;
    packer_open(&list->packer, name, PACK_REPEATS, out);
    packer_write(&list->packer, "[", 1);
    return list;
}

json_t *list_block_next(struct list_block *list) {
    if (!list->item)
        return list->item = must(json_object());
    packer_write_json(&list->packer, list->item);
    packer_write(&list->packer, ",", 1);
    json_object_clear(list->item);
    return list->item;
}

void list_block_close(struct list_block *list) {
    if (list->item)
        packer_write_json(&list->packer, list->item);
    packer_write(&list->packer, "]", 1);
    packer_close(&list->packer);
    json_decref(list->item);
    free(list);
}
