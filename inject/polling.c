#include "inject/polling.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "common/cleanup.h"

/* NVIDIA does not document the encoding. These facts are from Mesa's NAK compiler and from nvcc's
 * output, against which tests/hazards checks them for each architecture. */
typedef unsigned __int128 instruction;

enum opcode {
    CALL_ABSOLUTE = 0x143,
    CALL_RELATIVE = 0x144,
    BRANCH = 0x147,
    BRANCH_INDIRECT = 0x149,
    JUMP = 0x14a,
    JUMP_INDIRECT = 0x14c,
    EXIT = 0x14d,
    RETURN = 0x150,
    BRANCH_UNIFORM_INDIRECT = 0x158,
    JUMP_UNIFORM_INDIRECT = 0x159,
    SLEEP = 0x15d,
    LOAD = 0x180,
    LOAD_GLOBAL = 0x181,
    ATOMIC = 0x18a,
    ATOMIC_SWAP = 0x18b,
    FENCE = 0x192,
    ATOMIC_FLOAT = 0x1a2,
    ATOMIC_FLOAT_GLOBAL = 0x1a3,
    ATOMIC_GLOBAL = 0x1a8,
    ATOMIC_SWAP_GLOBAL = 0x1a9,
};

enum { ALWAYS = 7, NO_REGISTER = 0xff, FORM_IMMEDIATE = 4, MAX_SEARCHES = 256 };

static instruction fetch(struct machine_code code, size_t index) {
    instruction bits;
    memcpy(&bits, code.start + index * sizeof bits, sizeof bits);
    return bits;
}

static size_t length(struct machine_code code) {
    return code.size / sizeof(instruction);
}

static unsigned field(instruction bits, unsigned first, unsigned width) {
    return (unsigned)(bits >> first) & ((1U << width) - 1);
}

static enum opcode opcode_of(instruction bits) {
    return field(bits, 0, 9);
}

static bool has_immediate(instruction bits) {
    return field(bits, 9, 3) == FORM_IMMEDIATE;
}

/* It has two predicates, and a branch can also depend on the warp's having diverged. */
static bool is_unconditional(instruction bits) {
    return has_immediate(bits) && field(bits, 12, 4) == ALWAYS && field(bits, 87, 4) == ALWAYS &&
           !field(bits, 32, 2);
}

/* The offset counts words from the next instruction. */
static size_t target_of(struct machine_code code, size_t index) {
    instruction bits = fetch(code, index);
    int64_t words = (int32_t)(bits >> 34);
    if (code.architecture >= 90)
        words = words * 256 + field(bits, 16, 8);
    return index + 1 + (size_t)(words / 4);
}

static enum polling read_scope(instruction bits, unsigned architecture) {
    static const uint8_t turing[16] = {
        [10] = POLLS_DEVICE, [11] = POLLS_SYSTEM, [14] = POLLS_DEVICE, [15] = POLLS_SYSTEM};
    static const uint8_t later[16] = {
        [7] = POLLS_DEVICE, [8] = POLLS_DEVICE, [10] = POLLS_SYSTEM, [12] = POLLS_SYSTEM};
    /* Not the lighter fences that barriers are made of. */
    static const uint8_t fences[16] = {[2] = POLLS_DEVICE, [3] = POLLS_SYSTEM};
    switch (opcode_of(bits)) {
    case LOAD:
    case LOAD_GLOBAL:
    case ATOMIC:
    case ATOMIC_SWAP:
    case ATOMIC_FLOAT:
    case ATOMIC_FLOAT_GLOBAL:
    case ATOMIC_GLOBAL:
    case ATOMIC_SWAP_GLOBAL:
        if (field(bits, 16, 8) == NO_REGISTER)
            return POLLS_NOTHING;
        return (architecture < 80 ? turing : later)[field(bits, 77, 4)];
    case FENCE:
        return fences[field(bits, 76, 4)];
    default:
        return POLLS_NOTHING;
    }
}

/* Whether control can flow from an instruction back to it. */
static bool comes_again(struct machine_code code, size_t start) {
    size_t count = length(code), waiting = 0;
    AUTO_FREE bool *seen = calloc(count, sizeof *seen);
    AUTO_FREE size_t *targets = malloc((count + 1) * sizeof *targets);
    if (!seen || !targets)
        return true;
    for (targets[waiting++] = start + 1; waiting;) {
        for (size_t at = targets[--waiting]; at < count && !seen[at]; at++) {
            instruction bits = fetch(code, at);
            enum opcode opcode = opcode_of(bits);
            seen[at] = true;
            if (at == start || opcode == BRANCH_INDIRECT || opcode == BRANCH_UNIFORM_INDIRECT ||
                opcode == JUMP || opcode == JUMP_INDIRECT || opcode == JUMP_UNIFORM_INDIRECT)
                return true;
            /* The compiler also leaves loops by calls that never return. */
            if (opcode == BRANCH || (opcode == CALL_RELATIVE && has_immediate(bits)))
                targets[waiting++] = target_of(code, at);
            if ((opcode == BRANCH || opcode == EXIT || opcode == RETURN) && is_unconditional(bits))
                break;
        }
    }
    return false;
}

/* From where on a read counts even outside a loop. Subroutines lie behind a kernel's last exit,
 * unless they have one too. And code that sleeps is a loop that the compiler has unrolled. */
static size_t first_in_doubt(struct machine_code code) {
    size_t last_exit = 0, first_callee = SIZE_MAX;
    for (size_t at = 0; at < length(code); at++) {
        instruction bits = fetch(code, at);
        if (opcode_of(bits) == SLEEP)
            return 0;
        if (opcode_of(bits) == EXIT)
            last_exit = at;
        if (opcode_of(bits) == CALL_RELATIVE && is_unconditional(bits))
            first_callee = MIN(first_callee, target_of(code, at));
    }
    return MIN(last_exit, first_callee);
}

enum polling polling_of(struct machine_code code) {
    enum polling widest = POLLS_NOTHING;
    size_t doubt = first_in_doubt(code), searches = 0;
    for (size_t at = 0; at < length(code); at++) {
        enum polling scope = read_scope(fetch(code, at), code.architecture);
        if (scope > widest && (at >= doubt || ++searches > MAX_SEARCHES || comes_again(code, at)))
            widest = scope;
    }
    return widest;
}

bool polling_calls_out(struct machine_code code) {
    for (size_t at = 0; at < length(code); at++) {
        instruction bits = fetch(code, at);
        if (opcode_of(bits) == CALL_ABSOLUTE ||
            (opcode_of(bits) == CALL_RELATIVE && !has_immediate(bits)))
            return true;
    }
    return false;
}
