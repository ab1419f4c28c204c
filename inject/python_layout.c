#include "inject/python_layout.h"

#include "common/cleanup.h"

// clang-format off
static const struct python_layout layouts[] = {
    {.minor = 10, .thread_next = 8, .thread_id = 256, .thread_frame = 24, .frame_code = 32,
     .frame_previous = 24, .frame_instruction = 96, .code_file = 104, .code_name = 112,
     .code_first_line = 40, .code_line_table = 120, .ascii_text = 48, .wide_text = 72},
    {.minor = 11, .thread_next = 8, .thread_id = 240, .thread_frame = 56, .has_cframe = 1,
     .cframe_frame = 8, .frame_code = 32, .frame_previous = 48, .frame_instruction = 56,
     .code_file = 112, .code_name = 120, .code_first_line = 72, .code_line_table = 136,
     .code_first_traceable = 168, .code_instructions = 184, .ascii_text = 48, .wide_text = 72},
    {.minor = 12, .thread_next = 8, .thread_id = 224, .thread_frame = 56, .has_cframe = 1,
     .cframe_frame = 0, .frame_code = 0, .frame_previous = 8, .frame_instruction = 56,
     .frame_owner = 70, .code_file = 112, .code_name = 120, .code_first_line = 68,
     .code_line_table = 136, .code_version = 92, .code_first_traceable = 176,
     .code_instructions = 192, .ascii_text = 40, .wide_text = 56},
    {.minor = 13, .thread_next = 8, .thread_id = 224, .thread_frame = 72, .frame_code = 0,
     .frame_previous = 8, .frame_instruction = 56, .frame_owner = 70, .code_file = 112,
     .code_name = 120, .code_first_line = 68, .code_line_table = 136, .code_version = 92,
     .code_first_traceable = 184, .code_instructions = 200, .ascii_text = 40, .wide_text = 56},
};
// clang-format on

const struct python_layout *python_layout_find(int major, int minor) {
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (major == 3 && layouts[i].minor == minor)
            return &layouts[i];
    return NULL;
}
