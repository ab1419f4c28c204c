#include "analyzer/flame.h"
#include "reports/escape.h"
#include "reports/export.h"

static char *frame_name(const struct call_frame *frame) {
    const char *function = frame->function ?: frame->module ?: "unknown";
    if (!frame->file || !frame->line)
        return text_copy(function);
    return text_format("%s (%s:%s)", function, basename(frame->file),
                       FORMATTED(UNIT_ID, frame->line));
}

static char *kernel_name(const struct kernel_set *kernels, int64_t id) {
    AUTO_FREE char *name = kernel_set_short_name(kernels, id, "unknown");
    return text_format("[GPU] %s", name);
}

/* The format has no escapes, so a name's own semicolons become commas. */
static char *node_name(const struct flame_node *node, const struct stacks *stacks,
                       const struct kernel_set *kernels) {
    AUTO_FREE char *name = node->kind == FLAME_FRAME ? frame_name(&stacks->frames.items[node->id])
                           : node->kind == FLAME_KERNEL ? kernel_name(kernels, node->id)
                           : node->id == DIRECTION_NONE
                               ? text_copy("[GPU] memset")
                               : text_format("[GPU] memcpy %s", direction_words[node->id]);
    char *printable = text_printable(name);
    for (char *at = printable; (at = strchr(at, ';'));)
        *at = ',';
    return printable;
}

static void write_stacks(const struct flame *flame, const struct stacks *stacks,
                         const struct kernel_set *kernels, FILE *out) {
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
    struct flame flame = {0};
    struct error *error = flame_load(db, &stacks, false, &flame);
    if (!error)
        write_stacks(&flame, &stacks, kernels, out);
    VEC_FREE(&flame.nodes);
    return error;
}
