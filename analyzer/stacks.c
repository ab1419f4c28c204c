#include "analyzer/stacks.h"

/* Frames and stacks both begin with their id. */
static int compare_ids(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

#define FIND(vec, id)                                                                             \
    ((vec)->count ? bsearch(&(id), (vec)->items, (vec)->count, sizeof *(vec)->items, compare_ids) \
                  : NULL)

struct call_stack *stacks_find(const struct stacks *stacks, int64_t id) {
    return FIND(&stacks->list, id);
}

struct error *stacks_load(sqlite3 *db, struct stacks *stacks) {
    QUERY(frames, db, "SELECT id, function, file, module, line, is_user FROM frames ORDER BY id");
    while (query_next(&frames))
        *VEC_ADD(&stacks->frames) = (struct call_frame){
            .id = query_int(&frames, 0),
            .function = query_copy(&frames, 1),
            .file = query_copy(&frames, 2),
            .module = query_copy(&frames, 3),
            .line = query_int(&frames, 4),
            .is_user = query_int(&frames, 5) != 0,
        };
    TRY(query_finish(&frames));

    QUERY(sites, db, "SELECT id, site FROM stacks ORDER BY id");
    while (query_next(&sites))
        *VEC_ADD(&stacks->list) =
            (struct call_stack){.id = query_int(&sites, 0), .site = query_copy(&sites, 1)};
    TRY(query_finish(&sites));

    QUERY(links, db, "SELECT stack_id, frame_id FROM stack_frames ORDER BY stack_id, depth");
    while (query_next(&links)) {
        struct call_stack *stack = stacks_find(stacks, query_int(&links, 0));
        int64_t frame_id = query_int(&links, 1);
        const struct call_frame *frame = FIND(&stacks->frames, frame_id);
        if (stack && frame)
            *VEC_ADD(&stack->frames) = frame - stacks->frames.items;
    }
    return query_finish(&links);
}

void stacks_clear(struct stacks *stacks) {
    VEC_FOREACH (frame, &stacks->frames) {
        free(frame->function);
        free(frame->file);
        free(frame->module);
    }
    VEC_FOREACH (stack, &stacks->list) {
        free(stack->site);
        VEC_FREE(&stack->frames);
    }
    VEC_FREE(&stacks->frames);
    VEC_FREE(&stacks->list);
}
