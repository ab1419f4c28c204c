#include "analyzer/stall_reasons.h"

#include <string.h>

#include "common/cleanup.h"

/* The last entry also stands for reasons that are not listed. */
static const struct stall_reason reasons[] = {
    {"long_scoreboard", "global memory",
     "The warp waits for a load from global or local memory. The samples land on the line that "
     "first uses the value, which may follow the load.",
     "Coalesce the access, reuse data through shared memory, or start loads earlier."},
    {"short_scoreboard", "shared memory",
     "The warp waits for shared memory, or for a special function such as a square root.",
     "Remove bank conflicts, and keep values that are used again in registers."},
    {"lg_throttle", "global memory queue",
     "The queue of global and local memory instructions is full.",
     "Use fewer, wider accesses such as float4, coalesce them, and remove register spills."},
    {"mio_throttle", "shared memory queue",
     "The queue for shared memory, shuffles and special functions is full.",
     "Remove bank conflicts, and use fewer, wider shared accesses."},
    {"tex_throttle", "texture queue", "The queue of texture and surface instructions is full.",
     "Fetch fewer, wider texels, or use plain global loads."},
    {"math_pipe_throttle", "busy arithmetic unit",
     "The arithmetic unit that the instruction needs is serving other warps.",
     "Do less of this arithmetic, lower its precision, or move it to tensor cores."},
    {"wait", "fixed latency",
     "The instruction needs the result of arithmetic that started a few cycles ago.",
     "Give each thread independent work, by unrolling for one, or run more warps."},
    {"barrier", "barrier",
     "The warp waits at __syncthreads() for the rest of its block. The samples land on the "
     "instruction after the barrier.",
     "Even out the work before the barrier, use fewer barriers, or use smaller blocks."},
    {"membar", "memory fence", "The warp waits for its earlier writes to become visible.",
     "Use fewer fences, or fences of a narrower scope."},
    {"branch_resolving", "branch", "The warp waits to learn where a branch goes.",
     "Unroll short loops, and let all threads of a warp take the same path."},
    {"no_instructions", "instruction fetch", "The next instruction is not in the cache yet.",
     "Unroll and inline less. In a very short kernel, give each launch more work."},
    {"imc_miss", "constant cache", "A kernel argument or constant is not in the cache yet.",
     "Read fewer constants. In a very short kernel, give each launch more work."},
    {"drain", "last stores", "The warp has finished, and waits for its stores to leave.",
     "Coalesce the stores at the end of the kernel."},
    {"gmma", "tensor cores", "The warp waits for a matrix product of its warp group.",
     "Keep several products in flight, and overlap them with loads."},
    {"warpgroup_arrive", "warp group", "The warp waits for the other warps of its warp group.",
     "Even out the work of the four warps before each matrix product."},
    {"sleeping", "sleep", "The warp sleeps or has yielded, often while it polls a barrier.",
     "Shorten the sleep, or speed up what the warp waits for."},
    {"dispatch_stall", "dispatch",
     "The instruction is ready, but is held back, often by a conflict over registers.",
     "Source code has little say in this: look at the other reasons first."},
    {"not_selected", "ready", "The warp could run, but another one was chosen.",
     "Nothing: there are enough warps to hide latency."},
    {"selected", "running", "The warp issued an instruction, so this is no stall.",
     "Only fewer instructions make it shorter."},
    {"misc", "other", "The warp waits for another reason of the hardware.",
     "Look at the other reasons first."},
};

const struct stall_reason *stall_reason_find(const char *key) {
    const struct stall_reason *reason = reasons;
    while (reason < &reasons[COUNT_OF(reasons) - 1] && strcmp(reason->key, key) != 0)
        reason++;
    return reason;
}
