/* Call stacks, and the flame graphs that are made of them. */
#include "analyzer/flame.h"
#include "reports/html/parts.h"

/* A flat list of each node's kind, id, depth, events and time. */
static struct error *put_flame(json_t *list, sqlite3 *db, const struct stacks *stacks,
                               bool user_only) {
    struct flame flame = {0};
    struct error *error = flame_load(db, stacks, user_only, &flame);
    VEC_FOREACH (node, &flame.nodes) {
        APPEND(list, node->kind);
        if (node->kind == FLAME_TRANSFER)
            APPEND(list, direction_words[node->id]);
        else
            APPEND(list, node->id);
        APPEND(list, node->depth);
        APPEND(list, node->events);
        APPEND(list, node->total_ns);
    }
    VEC_FREE(&flame.nodes);
    return error;
}

static void write_frames(const struct stacks *stacks, FILE *out) {
    LIST_BLOCK(list, "frames", out);
    VEC_FOREACH (frame, &stacks->frames) {
        json_t *object = list_block_next(list);
        PUT_MEMBER(object, frame, function);
        PUT_MEMBER(object, frame, file);
        PUT_MEMBER(object, frame, line);
        PUT_MEMBER(object, frame, module);
        PUT_MEMBER(object, frame, is_user);
    }
}

static void write_stacks(const struct stacks *stacks, FILE *out) {
    LIST_BLOCK(list, "stacks", out);
    VEC_FOREACH (stack, &stacks->list) {
        json_t *object = list_block_next(list);
        PUT_MEMBER(object, stack, id);
        PUT_MEMBER(object, stack, site);
        json_t *indexes = put_array(object, "frames");
        VEC_FOREACH (index, &stack->frames)
            APPEND(indexes, *index);
    }
}

struct error *put_stacks(json_t *page, sqlite3 *db, FILE *out) {
    CLEANUP(stacks_clear) struct stacks stacks = {0};
    TRY(stacks_load(db, &stacks));
    write_frames(&stacks, out);
    write_stacks(&stacks, out);
    json_t *flames = put_object(page, "flames");
    TRY(put_flame(put_array(flames, "own"), db, &stacks, true));
    return put_flame(put_array(flames, "all"), db, &stacks, false);
}
