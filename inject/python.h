/* Reads the calling thread's Python stack, for CPython 3.10 to 3.13, without the interpreter lock
 * and without linking to Python. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Equal frames stand for the same line for as long as the process lives. No padding. */
struct python_frame {
    uintptr_t code;
    uint32_t instruction;
    uint32_t stamp; /* Tells apart code objects that have had the same address. */
};

struct python_location {
    char file[1024];
    char function[256];
    uint32_t line;
};

/* Looks for an interpreter in the process. Call once, before the rest. Returns NULL, or a sentence
 * for the user if there is an interpreter whose frames cannot be read. */
const char *python_start(void);

/* Fills `frames`, innermost first, and returns how many. It runs in every launch: it takes no lock
 * that Python or the program can hold, and does not allocate. On one of PyTorch's autograd threads,
 * the thread's own frames are followed by those of the thread that waits in `backward()`, and
 * `*waiter` is the `owner` that this thread last passed; otherwise it is NULL. */
size_t python_frames(struct python_frame *frames, size_t capacity, void *owner, void **waiter);

/* Describes a frame from this thread's last `python_frames`, within the same CUDA call. */
bool python_locate(const struct python_frame *frame, struct python_location *location);
