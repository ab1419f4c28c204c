/* Turns a frame into a file, a function and a line. It calls nothing in Python, whose own functions
 * for this need the interpreter lock or trust the memory that they read. */
#include "inject/python_memory.h"

/* Reads a run of bytes a block at a time. Past the end it gives zeros. */
struct stream {
    enum python_access access;
    uintptr_t next;
    size_t unread, position, filled;
    uint8_t block[256];
};

static bool stream_ended(const struct stream *stream) {
    return stream->position == stream->filled && !stream->unread;
}

static uint8_t stream_byte(struct stream *stream) {
    if (stream_ended(stream))
        return 0;
    if (stream->position == stream->filled) {
        size_t size = stream->unread < sizeof stream->block ? stream->unread : sizeof stream->block;
        python_read(stream->access, stream->next, stream->block, size);
        stream->next += size;
        stream->unread -= size;
        stream->filled = size;
        stream->position = 0;
    }
    return stream->block[stream->position++];
}

static size_t encode_character(uint32_t character, char *out) {
    /* Python holds each byte of a path that is not UTF-8 as a lone surrogate. */
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *out = (char)character;
        return 1;
    }
    size_t size = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        out[i] = (char)(0x80 | (character & 0x3f));
    out[0] = (char)(0xff00 >> size | character);
    return size;
}

/* Cuts a string that does not fit. */
static bool read_string(const struct python_layout *layout, enum python_access access,
                        uintptr_t string, char *out, size_t size) {
    struct python_text where = python_text_of(layout, access, string);
    size_t width = where.width;
    if (!width)
        return false;
    struct stream text = {.access = access, .next = where.start, .unread = where.bytes};
    size_t used = 0;
    while (!stream_ended(&text) && used + sizeof(uint32_t) < size) {
        uint32_t character = 0;
        for (size_t i = 0; i < width; i++)
            character |= (uint32_t)stream_byte(&text) << 8 * i;
        used += encode_character(character, out + used);
    }
    out[used] = '\0';
    return true;
}

/* 3.10: pairs of a length in bytes of code and a change of line. */
static uint32_t line_from_pairs(struct stream *table, uint32_t line, uint64_t instruction) {
    uint64_t end = 0;
    while (!stream_ended(table) && end <= instruction * PYTHON_INSTRUCTION_BYTES) {
        end += stream_byte(table);
        int8_t change = (int8_t)stream_byte(table);
        if (change != INT8_MIN)
            line += (uint32_t)change;
    }
    return line;
}

static uint32_t read_line_change(struct stream *table) {
    uint32_t value = 0;
    uint8_t byte = 0x40;
    for (unsigned shift = 0; byte & 0x40 && shift < 32; shift += 6) {
        byte = stream_byte(table);
        value |= (uint32_t)(byte & 0x3f) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11: entries whose first byte alone has the top bit set. It holds a form and a length in
 * instructions; the columns that follow are of no use here. */
static uint32_t line_from_locations(struct stream *table, uint32_t line, uint64_t instruction) {
    enum { SAME_LINE = 10, TWO_LINES_ON = 12, NO_COLUMNS = 13, LONG_FORM = 14 };
    uint64_t end = 0;
    while (!stream_ended(table) && end <= instruction) {
        uint8_t head = stream_byte(table);
        if (!(head & 0x80))
            continue;
        unsigned form = head >> 3 & 15;
        end += (head & 7) + 1;
        if (form >= SAME_LINE && form <= TWO_LINES_ON)
            line += form - SAME_LINE;
        else if (form == NO_COLUMNS || form == LONG_FORM)
            line += read_line_change(table);
    }
    return line;
}

bool python_describe(const struct python_layout *layout, enum python_access access,
                     const struct python_frame *frame, struct python_location *location) {
    enum { MAX_TABLE_BYTES = 1 << 26 }; /* A longer one is not a line table. */
    struct python_copy copy;
    uintptr_t view = python_view_code(layout, access, frame->code, &copy);
    uintptr_t file = PYTHON_FIELD(uintptr_t, view, layout->code_file);
    uintptr_t name = PYTHON_FIELD(uintptr_t, view, layout->code_name);
    uintptr_t lines = PYTHON_FIELD(uintptr_t, view, layout->code_line_table);
    struct stream table = {
        .access = access,
        .next = lines + PYTHON_BYTES_DATA,
        .unread = PYTHON_READ(access, size_t, lines + PYTHON_OBJECT_LENGTH),
    };
    if (table.unread > MAX_TABLE_BYTES ||
        !read_string(layout, access, file, location->file, sizeof location->file) ||
        !read_string(layout, access, name, location->function, sizeof location->function))
        return false;
    uint32_t first = PYTHON_FIELD(uint32_t, view, layout->code_first_line);
    location->line = layout->code_instructions
                         ? line_from_locations(&table, first, frame->instruction)
                         : line_from_pairs(&table, first, frame->instruction);
    /* Afresh: the code may have been freed while its strings were read. */
    view = python_view_code(layout, access, frame->code, &copy);
    return python_stamp(layout, access, view) == frame->stamp;
}
