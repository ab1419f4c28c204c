#include "analyzer/flame.h"

#include <uthash.h>

#include "common/vocabulary.h"

/* Frames further in than this are left out, which bounds the recursion below. */
#define DEEPEST 512

struct branch {
    struct branch_key {
        const struct branch *parent;
        int64_t kind, id;
    } key;
    double events, total_ns;
    VEC(struct branch *) children;
    UT_hash_handle hh;
};

struct tree {
    struct branch root;
    struct branch *index;
    const struct stacks *stacks;
    bool user_only;
};

static struct branch *child(struct tree *tree, struct branch *parent, enum flame_kind kind,
                            int64_t id) {
    struct branch_key key;
    memset(&key, 0, sizeof key);
    key.parent = parent;
    key.kind = kind;
    key.id = id;
    struct branch *branch;
    HASH_FIND(hh, tree->index, &key, sizeof key, branch);
    if (!branch) {
        branch = NEW(struct branch, 1);
        branch->key = key;
        HASH_ADD(hh, tree->index, key, sizeof key, branch);
        *VEC_ADD(&parent->children) = branch;
    }
    return branch;
}

static struct branch *branch_of_stack(struct tree *tree, int64_t stack_id) {
    const struct call_stack *stack = stacks_find(tree->stacks, stack_id);
    struct branch *branch = &tree->root;
    for (size_t i = stack ? stack->frames.count : 0, depth = 0; i-- > 0 && depth < DEEPEST;) {
        size_t frame = stack->frames.items[i];
        if (tree->user_only && !tree->stacks->frames.items[frame].is_user)
            continue;
        branch = child(tree, branch, FLAME_FRAME, (int64_t)frame);
        depth++;
    }
    return branch;
}

/* `sql` gives a stack, what ran, how often and for how long. */
static struct error *add_work(sqlite3 *db, struct tree *tree, enum flame_kind kind,
                              const char *sql) {
    QUERY(rows, db, sql);
    while (query_next(&rows)) {
        int64_t id = kind == FLAME_KERNEL ? query_int(&rows, 1)
                                          : query_word(&rows, 1, direction_words, DIRECTION_COUNT);
        if (id < 0)
            continue;
        struct branch *leaf = child(tree, branch_of_stack(tree, query_int(&rows, 0)), kind, id);
        leaf->events += fmax(query_real(&rows, 2), 0);
        leaf->total_ns += fmax(query_real(&rows, 3), 0);
    }
    return query_finish(&rows);
}

static int by_time(const void *a, const void *b) {
    const struct branch *left = *(struct branch *const *)a, *right = *(struct branch *const *)b;
    if (left->total_ns != right->total_ns)
        return left->total_ns > right->total_ns ? -1 : 1;
    return (left->key.id > right->key.id) - (left->key.id < right->key.id);
}

static void sum_up(struct branch *branch) {
    VEC_FOREACH (below, &branch->children) {
        sum_up(*below);
        branch->events += (*below)->events;
        branch->total_ns += (*below)->total_ns;
    }
    VEC_SORT(&branch->children, by_time);
}

/* Frees what is below `branch` as it goes. */
static void flatten(struct branch *branch, int depth, struct flame *flame) {
    *VEC_ADD(&flame->nodes) = (struct flame_node){branch->key.kind, depth, branch->key.id,
                                                  branch->events, branch->total_ns};
    VEC_FOREACH (below, &branch->children) {
        flatten(*below, depth + 1, flame);
        free(*below);
    }
    VEC_FREE(&branch->children);
}

struct error *flame_load(sqlite3 *db, const struct stacks *stacks, bool user_only,
                         struct flame *flame) {
    struct tree tree = {.stacks = stacks, .user_only = user_only};
    struct error *error =
        add_work(db, &tree, FLAME_KERNEL,
                 "SELECT o.stack_id, s.function_id, total(t.launches), total(t.total_ns) "
                 "FROM launch_totals t JOIN shapes s ON s.id = t.shape_id"
                 " LEFT JOIN origins o ON o.id = t.origin_id "
                 "GROUP BY 1, 2")
            ?: add_work(db, &tree, FLAME_TRANSFER,
                        "SELECT o.stack_id, t.direction, total(t.transfers), total(t.total_ns) "
                        "FROM transfer_totals t LEFT JOIN origins o ON o.id = t.origin_id "
                        "GROUP BY 1, 2");
    HASH_CLEAR(hh, tree.index);
    sum_up(&tree.root);
    flatten(&tree.root, 0, flame);
    return error;
}
