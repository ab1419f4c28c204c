#include "collector/stacks.h"

#include "collector/site.h"

/* A notice names this many binaries, and counts the rest. */
enum { NAMED_BINARIES = 3 };

/* Its key is its locations. */
struct stack {
    uint32_t id;
    size_t count;
};

struct stacks {
    struct ingest *ingest;
    struct symbolizer *symbolizer;
    struct map binaries, native_locations, python_locations, stacks, kernels;
    VEC(struct stack *) by_id;
    struct map frame_ids;
    struct map texts; /* Sites and names, which must last until their rows are flushed. */
    frame_path path;
};

struct stacks *stacks_create(struct ingest *ingest, const char *sysroot) {
    struct stacks *stacks = NEW(struct stacks, 1);
    stacks->ingest = ingest;
    stacks->symbolizer = symbolizer_create(sysroot);
    return stacks;
}

static void clear_locations(struct map *locations) {
    MAP_FOREACH (struct location, location, locations) {
        VEC_FOREACH (frame, &location->frames) {
            free(frame->symbol);
            free(frame->function);
            free(frame->file);
        }
        VEC_FREE(&location->frames);
    }
    map_clear(locations);
}

void stacks_destroy(struct stacks *stacks) {
    if (!stacks)
        return;
    symbolizer_destroy(stacks->symbolizer);
    clear_locations(&stacks->native_locations);
    clear_locations(&stacks->python_locations);
    MAP_FOREACH (struct binary, binary, &stacks->binaries)
        binary_close(binary);
    map_clear(&stacks->binaries);
    map_clear(&stacks->stacks);
    map_clear(&stacks->kernels);
    map_clear(&stacks->frame_ids);
    map_clear(&stacks->texts);
    VEC_FREE(&stacks->by_id);
    VEC_FREE(&stacks->path);
    free(stacks);
}

struct binary *stacks_binary(struct stacks *stacks, const char *path, const uint8_t *build_id,
                             size_t build_id_size) {
    size_t path_size = strlen(path) + 1;
    AUTO_FREE char *key = NEW(char, path_size + build_id_size);
    memcpy(mempcpy(key, path, path_size), build_id, build_id_size);
    bool added;
    struct binary *binary =
        map_intern(&stacks->binaries, key, path_size + build_id_size, sizeof *binary, &added);
    if (added) {
        const char *kept = map_key(binary);
        *binary = (struct binary){kept, basename(kept), (const uint8_t *)kept + path_size,
                                  build_id_size, binary_role_of(kept)};
    }
    return binary;
}

struct location *stacks_native_location(struct stacks *stacks, struct binary *binary,
                                        uint64_t return_address) {
    if (binary->role == ROLE_DRIVER)
        return NULL;
    /* The interpreter's frames only mark a place, so all of them are one. */
    bool is_shown = binary->role != ROLE_INTERPRETER;
    uint64_t key[] = {(uintptr_t)binary, is_shown ? return_address - 1 : 0};
    bool added;
    struct location *location =
        map_intern(&stacks->native_locations, key, sizeof key, sizeof *location, &added);
    if (added) {
        *location = (struct location){binary, key[1]};
        if (is_shown)
            symbolizer_add(stacks->symbolizer, location);
    }
    return location;
}

struct location *stacks_python_location(struct stacks *stacks, const char *file,
                                        const char *function, uint32_t line) {
    AUTO_FREE char *key = text_format("%u\n%s\n%s", line, function, file);
    bool added;
    struct location *location =
        map_intern(&stacks->python_locations, key, strlen(key), sizeof *location, &added);
    if (added) {
        *VEC_ADD(&location->frames) = (struct frame){.function = text_copy(function),
                                                     .file = text_copy(file),
                                                     .line = line,
                                                     .module = "python",
                                                     .role = ROLE_PYTHON};
        symbolizer_add(stacks->symbolizer, location);
    }
    return location;
}

uint32_t stacks_add(struct stacks *stacks, struct location *const *locations, size_t count) {
    struct stack *stack =
        map_intern(&stacks->stacks, locations, count * sizeof *locations, sizeof *stack, NULL);
    if (!stack->id) {
        *VEC_ADD(&stacks->by_id) = stack;
        *stack = (struct stack){(uint32_t)stacks->by_id.count, count};
    }
    return stack->id;
}

void stacks_add_kernel(struct stacks *stacks, const char *signature) {
    map_intern(&stacks->kernels, signature, strlen(signature), 0, NULL);
}

static frame_path *arrange(struct stacks *stacks, const struct stack *stack) {
    site_arrange(map_key(stack), stack->count, &stacks->path);
    return &stacks->path;
}

static const char *keep(struct stacks *stacks, const char *text, size_t length) {
    return map_key(map_intern(&stacks->texts, text, length, 0, NULL));
}

static const char *keep_site(struct stacks *stacks, const struct frame *frame) {
    AUTO_FREE char *site = site_describe(frame);
    return keep(stacks, site, strlen(site));
}

/* Frames that read the same share a row. One without a name is known by its address. */
static int64_t write_frame(struct stacks *stacks, struct rows *rows, struct frame *frame) {
    if (frame->id)
        return frame->id;
    const char *function = frame->function ?: keep_site(stacks, frame);
    bool is_user = frame->rank != SITE_NONE;
    AUTO_FREE char *key = text_format("%d %u\n%s\n%s\n%s", is_user, frame->line, frame->module,
                                      function, frame->file ?: "");
    int64_t *id = map_intern(&stacks->frame_ids, key, strlen(key), sizeof *id, NULL);
    if (!*id) {
        *id = (int64_t)map_count(&stacks->frame_ids);
        ROWS_ADD(rows, *id, cell_text(function), cell_text(frame->file), cell_nonzero(frame->line),
                 cell_text(frame->module), is_user);
    }
    return frame->id = *id;
}

static void notice_binaries(struct stacks *stacks, enum binary_state state, const char *problem) {
    AUTO_FREE char *names = text_copy("");
    size_t count = 0;
    MAP_FOREACH (struct binary, binary, &stacks->binaries) {
        if (binary->state != state || binary->role == ROLE_GENERATED || ++count > NAMED_BINARIES)
            continue;
        AUTO_FREE char *before = names;
        names = text_format("%s%s%s", before, count > 1 ? ", " : "", binary->path);
    }
    if (!count)
        return;
    AUTO_FREE char *others =
        count > NAMED_BINARIES ? text_format(" and %zu more", count - NAMED_BINARIES) : NULL;
    ingest_notice(stacks->ingest, "Frames have no names in binaries that %s: %s%s.", problem, names,
                  others ?: "");
}

void stacks_write(struct stacks *stacks) {
    symbolizer_destroy(TAKE(stacks->symbolizer));
    notice_binaries(stacks, BINARY_MISSING, "could not be read");
    notice_binaries(stacks, BINARY_CHANGED, "have changed since the program loaded them");
    VEC_FOREACH (stack, &stacks->by_id)
        site_disown(arrange(stacks, *stack), &stacks->kernels);

    struct ingest *ingest = stacks->ingest;
    struct rows *rows = ingest_rows(ingest, "stacks", "id, site, site_frame_id, caching_allocator");
    struct rows *links = ingest_rows(ingest, "stack_frames", "stack_id, depth, frame_id");
    struct rows *frames =
        ingest_rows(ingest, "frames", "id, function, file, line, module, is_user");
    VEC_FOREACH (stack, &stacks->by_id) {
        frame_path *path = arrange(stacks, *stack);
        const char *allocator = NULL;
        VEC_FOREACH (frame, path) {
            ROWS_ADD(links, (*stack)->id, frame - path->items, write_frame(stacks, frames, *frame));
            allocator = allocator ?: (*frame)->caching_allocator;
        }
        const struct frame *site = site_choose(path);
        ROWS_ADD(rows, (*stack)->id, cell_text(site ? keep_site(stacks, site) : NULL),
                 site ? site->id : CELL_NULL, cell_text(allocator));
        if (site && !site->file && site->function)
            ingest_notice(ingest, "Sites in %s have no line numbers: compile it with -g.",
                          site->module);
    }
}

const char *stacks_runtime_function(struct stacks *stacks, uint32_t id, enum api_class api_class) {
    if (!id)
        return NULL;
    VEC_FOREACH (frame, arrange(stacks, stacks->by_id.items[id - 1])) {
        const char *name;
        size_t length = frame_runtime_function(*frame, api_class, &name);
        if (length)
            return keep(stacks, name, length);
    }
    return NULL;
}
