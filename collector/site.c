#include "collector/site.h"

#include <inttypes.h>

#include "collector/demangle.h"

static enum binary_role role_of(const struct location *location) {
    return location->binary ? location->binary->role : ROLE_PYTHON;
}

static void append(frame_path *path, struct location *location) {
    VEC_FOREACH (frame, &location->frames)
        if (!frame->is_hidden)
            *VEC_ADD(path) = frame;
}

static void drop_thread_start(frame_path *path) {
    while (path->count > 1 && path->items[path->count - 1]->role == ROLE_SYSTEM)
        path->count--;
}

void site_arrange(struct location *const *locations, size_t count, frame_path *path) {
    size_t native_count = 0;
    while (native_count < count && role_of(locations[native_count]) != ROLE_PYTHON)
        native_count++;
    bool has_python = native_count < count;

    path->count = 0;
    size_t next = 0;
    for (; next < native_count; next++) {
        if (role_of(locations[next]) != ROLE_INTERPRETER)
            append(path, locations[next]);
        else if (has_python)
            break;
    }
    drop_thread_start(path);
    for (size_t i = native_count; i < count; i++)
        append(path, locations[i]);
    /* Native frames between the interpreter's have no known place among Python's. Those outside
     * them all are a program that embeds Python. */
    size_t outside = native_count;
    while (outside > next && role_of(locations[outside - 1]) != ROLE_INTERPRETER)
        outside--;
    for (; outside < native_count; outside++)
        if (role_of(locations[outside]) == ROLE_USER)
            append(path, locations[outside]);
}

static bool is_kernel(const struct frame *frame, const struct map *kernels) {
    if (!frame->symbol)
        return false;
    AUTO_FREE char *symbol = must(strndup(frame->symbol, strcspn(frame->symbol, ".")));
    AUTO_FREE char *signature = demangle_signature(symbol);
    return map_find(kernels, signature, strlen(signature)) != NULL;
}

void site_disown(frame_path *path, const struct map *kernels) {
    size_t library_count = 0; /* The frames up to and including the outermost entry. */
    for (size_t i = 0; i < path->count; i++)
        if (path->items[i]->is_library_entry)
            library_count = i + 1;
    for (size_t i = 0; i < path->count; i++) {
        struct frame *frame = path->items[i];
        if (frame->rank == SITE_NONE)
            continue;
        bool is_in_library = i < library_count && frame->rank == SITE_WITHOUT_LINE;
        /* Without the runtime below it, a function that has a kernel's name is the user's own. */
        bool is_host_function = (i && frame_owns_stub(frame, path->items[i - 1])) ||
                                (library_count && is_kernel(frame, kernels));
        if (!is_in_library && !is_host_function)
            return;
        frame->rank = SITE_NONE;
    }
}

const struct frame *site_choose(frame_path *path) {
    const struct frame *best = NULL;
    VEC_FOREACH (frame, path)
        if ((*frame)->rank > (best ? best->rank : SITE_NONE))
            best = *frame;
    return best;
}

char *site_describe(const struct frame *frame) {
    AUTO_FREE char *place = frame->file
                                ? text_format("%s:%u", basename(frame->file), frame->line)
                                : text_format("%s+0x%" PRIx64, frame->module, frame->address);
    return frame->function ? text_format("%s at %s", frame->function, place) : TAKE(place);
}
