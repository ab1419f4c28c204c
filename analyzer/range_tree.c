/* Hands the work of nested ranges up to those around them, and adds it up by name. */
#include "analyzer/amount.h"
#include "analyzer/ranges.h"

/* The tree is an array in the order of path ids, where parents come before their children. Links
 * are places in it, and place 0 is a root above all. */
struct branch {
    int64_t path_id;
    struct range_work work;
    uint32_t parent, first_child, next_sibling;
    uint32_t name; /* A number that namesakes share, once their total is being made. */
    bool is_seen;  /* It, or one inside it, came inside the window of capture. */
};

struct tree {
    VEC(struct branch) branches;
};

static void tree_clear(struct tree *tree) {
    VEC_FREE(&tree->branches);
}

static int by_path_id(const void *id, const void *branch) {
    return ORDER(*(const int64_t *)id, ((const struct branch *)branch)->path_id);
}

/* The root if there is no such path. */
static struct branch *find_branch(const struct tree *tree, int64_t path_id) {
    return bsearch(&path_id, tree->branches.items + 1, tree->branches.count - 1,
                   sizeof(struct branch), by_path_id)
               ?: tree->branches.items;
}

static struct error *read_branches(sqlite3 *db, struct tree *tree) {
    VEC_ADD(&tree->branches);
#define X(column) ", w." #column
    QUERY(rows, db,
          "SELECT p.id, p.parent_id, t.ranges, t.total_ns - coalesce(held_ns, 0), "
          "w.gpu_span_ns" RANGE_LAUNCHED(
              X) " FROM range_paths p"
                 " LEFT JOIN range_totals t ON t.path_id = p.id LEFT JOIN range_work w ON "
                 "w.path_id = p.id"
                 " ORDER BY p.id");
#undef X
    while (query_next(&rows)) {
        struct branch branch = {query_int(&rows, 0), range_work_read(&rows, 2),
                                find_branch(tree, query_int(&rows, 1)) - tree->branches.items};
        *VEC_ADD(&tree->branches) = branch;
    }
    return query_finish(&rows);
}

static void add_launched(struct range_work *sum, const struct range_work *part) {
#define X(column) amount_add(&sum->column, part->column);
    RANGE_LAUNCHED(X)
#undef X
}

static int least_gpu_time_first(const void *left, const void *right) {
    const struct branch *a = *(struct branch *const *)left, *b = *(struct branch *const *)right;
    return ORDER(a->work.kernel_ns + a->work.copy_ns, b->work.kernel_ns + b->work.copy_ns)
               ?: ORDER(b, a);
}

static bool calls_cuda(const struct range_work *work) {
#define X(column) || work->column
    return false RANGE_LAUNCHED(X);
#undef X
}

static void link_branches(struct tree *tree) {
    struct branch *branches = tree->branches.items;
    size_t count = tree->branches.count - 1;
    AUTO_FREE struct branch **order = NEW(struct branch *, count);
    for (size_t at = count; at > 0; at--) {
        add_launched(&branches[branches[at].parent].work, &branches[at].work);
        branches[at].is_seen |= branches[at].work.ranges || calls_cuda(&branches[at].work);
        branches[branches[at].parent].is_seen |= branches[at].is_seen;
        order[at - 1] = &branches[at];
    }
    qsort(order, count, sizeof *order, least_gpu_time_first);
    for (size_t i = 0; i < count; i++) {
        if (!order[i]->is_seen)
            continue;
        struct branch *parent = &branches[order[i]->parent];
        order[i]->next_sibling = parent->first_child;
        parent->first_child = order[i] - branches;
    }
}

#define PARAMETER(column) ", ?"
#define VALUE(column) , DB_INT(work.column)

/* Work that took no time at all had its times lost, and a range that never ended has none. */
static struct range_work with_unknowns(struct range_work work) {
    if (!work.ranges)
        work.host_ns = work.gpu_span_ns = DB_NULL;
    if (work.launches || work.copies || work.memsets)
        work.gpu_span_ns = work.gpu_span_ns ?: DB_NULL;
    if (work.launches)
        work.kernel_ns = work.kernel_ns ?: DB_NULL;
    if (work.copies)
        work.copy_ns = work.copy_ns ?: DB_NULL;
    if (work.memsets)
        work.memset_ns = work.memset_ns ?: DB_NULL;
    return work;
}

static struct error *store_nodes(sqlite3 *db, const struct tree *tree) {
    QUERY(insert, db, "INSERT INTO range_nodes VALUES (NULL, ?, ?" RANGE_WORK(PARAMETER) ")");
    const struct branch *branches = tree->branches.items;
    uint32_t at = branches[0].first_child;
    for (int listed = 0, depth = 0; at && listed < RANGES_LISTED; listed++) {
        struct range_work work = with_unknowns(branches[at].work);
        QUERY_RUN(&insert, DB_INT(branches[at].path_id), DB_INT(depth) RANGE_WORK(VALUE));
        if (branches[at].first_child) {
            at = branches[at].first_child;
            depth++;
            continue;
        }
        for (; at && !branches[at].next_sibling; depth--)
            at = branches[at].parent;
        at = branches[at].next_sibling;
    }
    return query_finish(&insert);
}

/* Give a name's paths parents first. */
static void add_to_total(struct range_work *total, struct tree *tree, struct branch *branch,
                         uint32_t name) {
    branch->name = name;
    amount_add(&total->ranges, branch->work.ranges);
    for (uint32_t at = branch->parent, depth = 0; at && depth < RANGE_DEPTH_LIMIT;
         at = tree->branches.items[at].parent, depth++)
        if (tree->branches.items[at].name == name)
            return;
    amount_add(&total->host_ns, branch->work.host_ns);
    amount_add(&total->gpu_span_ns, branch->work.gpu_span_ns);
    add_launched(total, &branch->work);
}

static struct error *store_totals(sqlite3 *db, struct tree *tree) {
    QUERY(insert, db, "INSERT INTO range_name_totals VALUES (?" RANGE_WORK(PARAMETER) ")");
    QUERY(rows, db, "SELECT coalesce(name, ''), id FROM range_paths ORDER BY 1, 2");
    bool more = query_next(&rows);
    for (uint32_t number = 1; more; number++) {
        AUTO_FREE char *name = query_copy(&rows, 0);
        struct range_work work = {0};
        for (; more && strcmp(name, query_text(&rows, 0)) == 0; more = query_next(&rows))
            add_to_total(&work, tree, find_branch(tree, query_int(&rows, 1)), number);
        work = with_unknowns(work);
        QUERY_RUN(&insert, DB_TEXT(name) RANGE_WORK(VALUE));
    }
    TRY(query_finish(&rows));
    return query_finish(&insert);
}

struct error *ranges_derive(sqlite3 *db) {
    TRY(db_execute(db, "DELETE FROM range_nodes; DELETE FROM range_name_totals"));
    CLEANUP(tree_clear) struct tree tree = {0};
    TRY(read_branches(db, &tree));
    link_branches(&tree);
    TRY(store_nodes(db, &tree));
    return store_totals(db, &tree);
}
