/* Where CPython keeps what a stack walk needs, in 64-bit builds. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Offsets in bytes. A field that a version lacks is 0, unless its comment says otherwise. */
struct python_layout {
    int minor;
    uint16_t thread_next, thread_id;
    uint16_t thread_frame; /* The innermost frame, or with `has_cframe` what holds it. */
    uint16_t has_cframe, cframe_frame;
    uint16_t frame_code, frame_previous; /* Every version has these. */
    uint16_t frame_instruction;          /* An index in 3.10, later a pointer into the code. */
    uint16_t frame_owner;
    uint16_t code_file, code_name, code_first_line, code_line_table;
    uint16_t code_version, code_first_traceable, code_instructions;
    uint16_t ascii_text, wide_text; /* Where a compact string's characters begin. */
};

/* The same in every version. */
enum {
    PYTHON_OBJECT_LENGTH = 16, /* Of a string or of bytes. */
    PYTHON_STRING_HASH = 24,
    PYTHON_STRING_STATE = 32,
    PYTHON_BYTES_DATA = 32,
    PYTHON_STATE_WIDTH_SHIFT = 2,
    PYTHON_STATE_WIDTH_MASK = 7,
    PYTHON_STATE_COMPACT = 1 << 5,
    PYTHON_STATE_ASCII = 1 << 6,
    PYTHON_OWNED_BY_C_STACK = 3, /* A frame that only marks a call from C. */
    PYTHON_INSTRUCTION_BYTES = 2,
    PYTHON_FIELD_BYTES = 200, /* The fields of a frame or a code object lie within this many. */
};

/* NULL for a version that is not in the table. */
const struct python_layout *python_layout_find(int major, int minor);
