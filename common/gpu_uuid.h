#pragma once

#include <stdint.h>
#include <stdio.h>

struct gpu_uuid_text {
    char text[48];
};

/* As nvidia-smi prints it, and as NVML and CUDA_VISIBLE_DEVICES take it. */
static inline struct gpu_uuid_text gpu_uuid_format(const uint8_t uuid[16]) {
    struct gpu_uuid_text out = {"GPU"};
    char *end = out.text + 3;
    for (int i = 0; i < 16; i++)
        end += sprintf(end, "%s%02x", i % 2 == 0 && i != 2 && i <= 10 ? "-" : "", uuid[i]);
    return out;
}
