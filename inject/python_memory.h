/* Reads CPython's structures, shared by the files behind python.h.
 *
 * A thread's own frames stand still while it is in a CUDA call, and are read in place. Another
 * thread's can be unmapped at any moment, so they are read through the kernel, which fails where a
 * load would crash. Each function here takes the way to read; the direct way compiles to loads. */
#pragma once

#include <string.h>
#include <sys/param.h>

#include "inject/digest.h"
#include "inject/hot.h"
#include "inject/python.h"
#include "inject/python_foreign.h"
#include "inject/python_layout.h"

#define PYTHON_INLINE static inline __attribute__((always_inline))

enum python_access { PYTHON_OWN, PYTHON_FOREIGN };

PYTHON_INLINE void python_read(enum python_access access, uintptr_t address, void *out,
                               size_t size) {
    if (access == PYTHON_OWN)
        memcpy(out, (const void *)address, size);
    else
        python_read_foreign(address, out, size);
}

#define PYTHON_READ(access, type, address)                                  \
    ({                                                                      \
        type read_value_;                                                   \
        python_read((access), (address), &read_value_, sizeof read_value_); \
        read_value_;                                                        \
    })

struct python_copy {
    char bytes[PYTHON_FIELD_BYTES];
};

/* Returns where a structure's fields can be read in place. Another thread's is copied, since one
 * system call for the whole costs no more than one for a field. */
PYTHON_INLINE uintptr_t python_view(enum python_access access, uintptr_t address, size_t size,
                                    struct python_copy *copy) {
    if (access == PYTHON_OWN)
        return address;
    python_read_foreign(address, copy, MIN(size, sizeof *copy));
    return (uintptr_t)copy;
}

PYTHON_INLINE uintptr_t python_view_code(const struct python_layout *layout,
                                         enum python_access access, uintptr_t code,
                                         struct python_copy *copy) {
    return python_view(access, code, layout->code_instructions ?: layout->code_line_table + 8,
                       copy);
}

#define PYTHON_FIELD(type, view, offset) PYTHON_READ(PYTHON_OWN, type, (view) + (offset))

struct python_text {
    uintptr_t start;
    size_t bytes, width; /* The width of a character is 0 if it is no plain string. */
};

PYTHON_INLINE struct python_text python_text_of(const struct python_layout *layout,
                                                enum python_access access, uintptr_t string) {
    uint8_t state = PYTHON_READ(access, uint8_t, string + PYTHON_STRING_STATE);
    size_t width = state >> PYTHON_STATE_WIDTH_SHIFT & PYTHON_STATE_WIDTH_MASK;
    if (!(state & PYTHON_STATE_COMPACT) || width > sizeof(uint32_t))
        width = 0;
    return (struct python_text){
        string + (state & PYTHON_STATE_ASCII ? layout->ascii_text : layout->wide_text),
        width * PYTHON_READ(access, size_t, string + PYTHON_OBJECT_LENGTH), width};
}

/* From the end back. The last read can reach into the object's header, so it is cut to the text. */
PYTHON_INLINE uint64_t python_hash_text(enum python_access access, struct python_text text) {
    enum { MOST_BYTES = 4096, WORD = 8, PIECE = sizeof(struct python_copy) / WORD * WORD };
    struct python_copy copy;
    size_t left = MIN(text.bytes, MOST_BYTES);
    uint64_t mixed = left;
    while (left >= WORD) {
        size_t size = MIN(left / WORD * WORD, PIECE);
        left -= size;
        uintptr_t piece = python_view(access, text.start + left, size, &copy);
        for (; size; size -= WORD)
            mixed = digest_add(mixed, PYTHON_FIELD(uint64_t, piece, size - WORD));
    }
    if (!left)
        return mixed;
    return digest_add(mixed,
                      PYTHON_READ(access, uint64_t, text.start + left - 8) >> 8 * (8 - left));
}

/* Before 3.12 code objects have no serial number, so this samples what sets one apart. */
PYTHON_INLINE uint32_t python_stamp(const struct python_layout *layout, enum python_access access,
                                    uintptr_t view) {
    if (LIKELY(layout->code_version))
        return PYTHON_FIELD(uint32_t, view, layout->code_version);
    uintptr_t file = PYTHON_FIELD(uintptr_t, view, layout->code_file);
    uintptr_t name = PYTHON_FIELD(uintptr_t, view, layout->code_name);
    uintptr_t lines = PYTHON_FIELD(uintptr_t, view, layout->code_line_table);
    uintptr_t lines_length = PYTHON_READ(access, uintptr_t, lines + PYTHON_OBJECT_LENGTH);
    /* For a short table this reaches back into the object's header, which is harmless. */
    uintptr_t lines_end = lines + PYTHON_BYTES_DATA + lines_length;
    const uint64_t samples[] = {
        PYTHON_FIELD(uint32_t, view, layout->code_first_line),
        PYTHON_READ(access, uint64_t, name + PYTHON_STRING_HASH),
        lines_length,
        PYTHON_READ(access, uint64_t, lines_end - 8),
    };
    uint64_t mixed = python_hash_text(access, python_text_of(layout, access, file));
    for (size_t i = 0; i < sizeof samples / sizeof samples[0]; i++)
        mixed = digest_add(mixed, samples[i]);
    return (uint32_t)(mixed >> 32);
}

/* `link` is the thread state's `thread_frame` field. */
PYTHON_INLINE size_t python_walk(const struct python_layout *layout, enum python_access access,
                                 uintptr_t link, struct python_frame *frames, size_t capacity) {
    uintptr_t next = link;
    if (link && layout->has_cframe)
        next = PYTHON_READ(access, uintptr_t, link + layout->cframe_frame);
    size_t count = 0, frame_bytes = MAX(layout->frame_instruction + 8, layout->frame_owner + 1);
    struct python_copy frame_copy, code_copy;
    /* Every other frame can be a marker. The bound also ends a cycle in a stack that moves. */
    for (size_t steps = 2 * capacity; next && count < capacity && steps; steps--) {
        uintptr_t frame = python_view(access, next, frame_bytes, &frame_copy);
        next = PYTHON_FIELD(uintptr_t, frame, layout->frame_previous);
        if (layout->frame_owner &&
            PYTHON_FIELD(char, frame, layout->frame_owner) == PYTHON_OWNED_BY_C_STACK)
            continue;
        uintptr_t code = PYTHON_FIELD(uintptr_t, frame, layout->frame_code);
        uintptr_t view = python_view_code(layout, access, code, &code_copy);
        intptr_t instruction;
        intptr_t first = 0;
        if (LIKELY(layout->code_instructions)) {
            instruction = (intptr_t)(PYTHON_FIELD(uintptr_t, frame, layout->frame_instruction) -
                                     code - layout->code_instructions) /
                          PYTHON_INSTRUCTION_BYTES;
            first = PYTHON_FIELD(int32_t, view, layout->code_first_traceable);
        } else {
            instruction = PYTHON_FIELD(int32_t, frame, layout->frame_instruction);
        }
        if (UNLIKELY(instruction < first)) /* Still being set up, or the interpreter's own. */
            continue;
        frames[count++] =
            (struct python_frame){code, (uint32_t)instruction, python_stamp(layout, access, view)};
    }
    return count;
}

/* False if the frame's code object is no longer there. */
bool python_describe(const struct python_layout *layout, enum python_access access,
                     const struct python_frame *frame, struct python_location *location);
