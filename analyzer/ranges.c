#include "analyzer/ranges.h"

#include "analyzer/amount.h"

/* What nested ranges hand up to those around them. In the order of the query below. */
#define INHERITED(X) \
    X(launches)      \
    X(kernel_ns) X(copies) X(copy_bytes) X(copy_ns) X(memsets) X(memset_ns) X(syncs) X(allocations)

#define NONE SIZE_MAX

/* A node while the tree is in the order of path ids, where parents come before their children. */
struct branch {
    struct range_node node;
    size_t parent, first_child, next_sibling;
    size_t total; /* Its name's place in `ranges.totals`. */
};

typedef VEC(struct branch) tree;

static void inherit(struct range_work *sum, const struct range_work *part) {
#define X(field) amount_add(&sum->field, part->field);
    INHERITED(X)
#undef X
}

static int by_path_id(const void *id, const void *branch) {
    return ORDER(*(const int64_t *)id, ((const struct branch *)branch)->node.path_id);
}

static struct error *read_tree(sqlite3 *db, tree *branches) {
#define X(field) ", w." #field
    QUERY(rows, db,
          "SELECT p.id, p.parent_id, p.name, t.ranges, t.total_ns, w.gpu_span_ns" INHERITED(
              X) " FROM range_paths p"
                 " LEFT JOIN range_totals t ON t.path_id = p.id LEFT JOIN range_work w ON "
                 "w.path_id = p.id"
                 " ORDER BY p.id");
#undef X
    while (query_next(&rows)) {
        struct branch *branch = VEC_ADD(branches);
        int64_t parent_id = query_int(&rows, 1);
        const struct branch *parent =
            bsearch(&parent_id, branches->items, branches->count - 1, sizeof *branch, by_path_id);
        *branch = (struct branch){
            .node = {.path_id = query_int(&rows, 0),
                     .parent_id = parent ? parent_id : 0,
                     .depth = parent ? parent->node.depth + 1 : 0,
                     .name = text_copy(query_text_or(&rows, 2, "")),
                     .work = {query_amount(&rows, 3), query_amount(&rows, 4),
                              query_amount(&rows, 5)}},
            .parent = parent ? (size_t)(parent - branches->items) : NONE,
            .first_child = NONE,
        };
        int column = 6;
#define X(field) branch->node.work.field = query_amount(&rows, column++);
        INHERITED(X)
#undef X
    }
    return query_finish(&rows);
}

static int by_name(const void *left, const void *right) {
    return strcmp((*(struct branch *const *)left)->node.name,
                  (*(struct branch *const *)right)->node.name);
}

static int least_gpu_time_first(const void *left, const void *right) {
    const struct range_node *a = &(*(struct branch *const *)left)->node;
    const struct range_node *b = &(*(struct branch *const *)right)->node;
    return ORDER(a->work.kernel_ns + a->work.copy_ns, b->work.kernel_ns + b->work.copy_ns)
               ?: ORDER(b->path_id, a->path_id);
}

/* Names each branch's total and links it to its siblings. Returns the first root. */
static size_t arrange(tree *branches, struct ranges *ranges) {
    AUTO_FREE struct branch **order = NEW(struct branch *, branches->count);
    for (size_t i = 0; i < branches->count; i++)
        order[i] = &branches->items[i];

    qsort(order, branches->count, sizeof *order, by_name);
    for (size_t i = 0; i < branches->count; i++) {
        if (i == 0 || by_name(&order[i - 1], &order[i]) != 0)
            VEC_ADD(&ranges->totals)->name = order[i]->node.name;
        order[i]->total = ranges->totals.count - 1;
    }

    qsort(order, branches->count, sizeof *order, least_gpu_time_first);
    size_t first_root = NONE;
    for (size_t i = 0; i < branches->count; i++) {
        size_t parent = order[i]->parent;
        size_t *first = parent == NONE ? &first_root : &branches->items[parent].first_child;
        order[i]->next_sibling = *first;
        *first = order[i] - branches->items;
    }
    return first_root;
}

static void add_to_total(struct range_work *total, const struct range_work *work, bool outermost) {
    amount_add(&total->ranges, work->ranges);
    if (!outermost)
        return;
    amount_add(&total->host_ns, work->host_ns);
    amount_add(&total->gpu_span_ns, work->gpu_span_ns);
    inherit(total, work);
}

/* A loop rather than recursion: a program that never pops its ranges nests them without end. */
static void walk(const tree *branches, size_t at, struct ranges *ranges) {
    AUTO_FREE size_t *open_namesakes = NEW(size_t, ranges->totals.count);
    while (at != NONE) {
        const struct branch *branch = &branches->items[at];
        *VEC_ADD(&ranges->nodes) = branch->node;
        add_to_total(&ranges->totals.items[branch->total].work, &branch->node.work,
                     open_namesakes[branch->total]++ == 0);
        at = branch->first_child;
        while (at == NONE && branch) {
            open_namesakes[branch->total]--;
            at = branch->next_sibling;
            branch = branch->parent == NONE ? NULL : &branches->items[branch->parent];
        }
    }
}

struct error *ranges_load(sqlite3 *db, struct ranges *ranges) {
    tree branches = {0};
    struct error *error = read_tree(db, &branches);
    for (size_t i = branches.count; i-- > 0;)
        if (branches.items[i].parent != NONE)
            inherit(&branches.items[branches.items[i].parent].node.work,
                    &branches.items[i].node.work);
    if (branches.count)
        walk(&branches, arrange(&branches, ranges), ranges);
    VEC_FREE(&branches);
    return error;
}

void ranges_clear(struct ranges *ranges) {
    VEC_FOREACH (node, &ranges->nodes)
        free(node->name);
    VEC_FREE(&ranges->nodes);
    VEC_FREE(&ranges->totals);
}
