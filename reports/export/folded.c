#include "analyzer/flame.h"
#include "reports/escape.h"
#include "reports/export.h"

typedef VEC(const struct kernel *) kernel_list;

static int by_id(const void *a, const void *b) {
    int64_t left = (*(const struct kernel *const *)a)->id;
    int64_t right = (*(const struct kernel *const *)b)->id;
    return (left > right) - (left < right);
}

static const char *kernel_name(const kernel_list *kernels, int64_t id) {
    const struct kernel *key = &(struct kernel){.id = id};
    const struct kernel **found =
        kernels->count ? bsearch(&key, kernels->items, kernels->count, sizeof key, by_id) : NULL;
    return found ? (*found)->short_name : "unknown";
}

static char *frame_name(const struct call_frame *frame) {
    const char *function = frame->function ?: frame->module ?: "unknown";
    if (!frame->file || !frame->line)
        return text_copy(function);
    return text_format("%s (%s:%s)", function, basename(frame->file),
                       FORMATTED(UNIT_ID, frame->line));
}

/* The format has no escapes, so a name's own semicolons become commas. */
static char *node_name(const struct flame_node *node, const struct stacks *stacks,
                       const kernel_list *kernels) {
    AUTO_FREE char *name =
        node->kind == FLAME_FRAME    ? frame_name(&stacks->frames.items[node->id])
        : node->kind == FLAME_KERNEL ? text_format("[GPU] %s", kernel_name(kernels, node->id))
        : node->id == DIRECTION_NONE ? text_copy("[GPU] memset")
                                     : text_format("[GPU] memcpy %s", direction_words[node->id]);
    char *printable = text_printable(name);
    for (char *at = printable; (at = strchr(at, ';'));)
        *at = ',';
    return printable;
}

static void write_stacks(const struct flame *flame, const struct stacks *stacks,
                         const kernel_list *kernels, FILE *out) {
    VEC(char *) path = {0};
    VEC_FOREACH (node, &flame->nodes) {
        if (node->kind == FLAME_ROOT)
            continue;
        while (path.count && path.count >= (size_t)node->depth)
            free(path.items[--path.count]);
        *VEC_ADD(&path) = node_name(node, stacks, kernels);
        if (node->kind == FLAME_FRAME || node->total_ns == 0)
            continue;
        for (size_t i = 0; i < path.count; i++)
            fprintf(out, "%s%s", i ? ";" : "", path.items[i]);
        fprintf(out, " %.0f\n", node->total_ns);
    }
    VEC_FOREACH (name, &path)
        free(*name);
    VEC_FREE(&path);
}

struct error *export_folded(sqlite3 *db, const struct kernel_set *kernels, FILE *out) {
    CLEANUP(stacks_clear) struct stacks stacks = {0};
    TRY(stacks_load(db, &stacks));
    kernel_list list = {0};
    VEC_FOREACH (kernel, &kernels->kernels)
        *VEC_ADD(&list) = *kernel;
    VEC_SORT(&list, by_id);

    struct flame flame = {0};
    struct error *error = flame_load(db, &stacks, false, &flame);
    if (!error)
        write_stacks(&flame, &stacks, &list, out);
    VEC_FREE(&flame.nodes);
    VEC_FREE(&list);
    return error;
}
