#include "tests/collector/script.h"

#include <string.h>

#define PUT_TEXT(script, type, name, tail, ...)                                \
    spool_writer_put((script)->writer, type, &(struct name){{0}, __VA_ARGS__}, \
                     offsetof(struct name, text), tail, strlen(tail) + 1)

struct script script_begin(const char *directory) {
    struct script script = {0};
    if (spool_writer_create(directory, SCRIPT_START_NS, false, &script.writer))
        abort();
    PUT_TEXT(&script, RECORD_DEVICE, record_device, "Test GPU", 0, {1}, 1 << 30, 9, 0, 132);
    PUT_TEXT(&script, RECORD_THREAD, record_thread, "main", 1, 77);
    return script;
}

void script_end(struct script *script) {
    SCRIPT_PUT(script, RECORD_END, record_end, ENDING_EXIT, 0, SCRIPT_START_NS);
    script_cut(script);
}

void script_cut(struct script *script) {
    spool_writer_destroy(TAKE(script->writer));
}

uint32_t script_string(struct script *script, const char *text) {
    PUT_TEXT(script, RECORD_STRING, record_string, text, ++script->strings);
    return script->strings;
}

uint32_t script_module(struct script *script, const char *path) {
    PUT_TEXT(script, RECORD_MODULE, record_module, path, ++script->modules);
    return script->modules;
}

uint32_t script_stack(struct script *script, const struct stack_frame *frames, size_t count) {
    struct record_stack stack = {.id = ++script->stacks, .count = (uint32_t)count};
    spool_writer_put(script->writer, RECORD_STACK, &stack, sizeof stack, frames,
                     count * sizeof *frames);
    return stack.id;
}

uint32_t script_origin(struct script *script, const char *api, enum api_class api_class,
                       uint32_t stack) {
    uint32_t name = script_string(script, api);
    SCRIPT_PUT(script, RECORD_ORIGIN, record_origin, ++script->origins, 1, name, api_class, stack);
    return script->origins;
}

uint32_t script_shape(struct script *script, const char *mangled, uint32_t blocks) {
    struct shape_key key = {script_string(script, mangled), .grid = {blocks, 1, 1},
                            .block = {32, 1, 1}, .carveout_pct = -1};
    SCRIPT_PUT(script, RECORD_SHAPE, record_shape, ++script->shapes, key);
    return script->shapes;
}

struct stack_frame script_python(struct script *script, const char *file, const char *function,
                                 uint32_t line) {
    uint32_t source = script_string(script, file);
    return (struct stack_frame){line, source, script_string(script, function)};
}

void script_call(struct script *script, uint32_t correlation, uint32_t origin, int64_t start_ns,
                 int64_t end_ns) {
    SCRIPT_PUT(script, RECORD_CALL, record_call, correlation, origin, 0, SCRIPT_START_NS + start_ns,
               SCRIPT_START_NS + end_ns);
}

void script_kernel(struct script *script, uint32_t correlation, uint32_t shape, int64_t start_ns,
                   int64_t end_ns) {
    SCRIPT_PUT(script, RECORD_KERNEL, record_kernel, correlation, shape, 7,
               SCRIPT_START_NS + start_ns, SCRIPT_START_NS + end_ns);
}
