/* Finds the same kernels, and the same shapes, in two builds. */
#include "analyzer/compare/comparison.h"

/* A kernel that has no partner yet. */
struct candidate {
    char *key;
    const struct profile_kernel *kernel;
    bool is_new;
};

typedef VEC(struct candidate) candidate_list;

static char *mangled_key(const struct profile_kernel *kernel) {
    return text_copy(kernel->mangled);
}

/* The mangled name of a function that is private to its file changes from build to build. */
static char *signature_key(const struct profile_kernel *kernel) {
    return text_copy(kernel->name);
}

static char *parameterless_key(const struct profile_kernel *kernel) {
    char *key = text_copy(kernel->name);
    size_t length = strlen(key);
    for (int depth = 0; length && (depth || key[length - 1] == ')');) {
        length--;
        depth += (key[length] == ')') - (key[length] == '(');
        if (!depth)
            break;
    }
    key[length] = '\0';
    return key;
}

static char *untemplated_key(const struct profile_kernel *kernel) {
    return profile_kernel_base_name(kernel);
}

static int by_key(const void *a, const void *b) {
    const struct candidate *left = a, *right = b;
    return strcmp(left->key, right->key) ?: left->is_new - right->is_new;
}

static void add_pair(struct comparison *comparison, const struct profile_kernel *before,
                     const struct profile_kernel *after) {
    *VEC_ADD(&comparison->kernels) =
        (struct kernel_pair){.before = before, .after = after, .kernel = after ?: before};
}

/* Pairs the candidates whose key one of each side has, and no other. Leaves the rest. */
static void pair_by_key(struct comparison *comparison, candidate_list *list,
                        char *(*key_of)(const struct profile_kernel *kernel)) {
    VEC_FOREACH (candidate, list)
        candidate->key = key_of(candidate->kernel);
    VEC_SORT(list, by_key);
    struct candidate *items = list->items;
    size_t kept = 0;
    for (size_t first = 0, end; first < list->count; first = end) {
        for (end = first + 1; end < list->count && !strcmp(items[first].key, items[end].key);)
            end++;
        bool paired = end - first == 2 && items[first].is_new != items[first + 1].is_new;
        if (paired)
            add_pair(comparison, items[first].kernel, items[first + 1].kernel);
        for (size_t i = first; i < end; i++) {
            free(TAKE(items[i].key));
            if (!paired)
                items[kept++] = items[i];
        }
    }
    list->count = kept;
}

typedef VEC(const struct profile_shape *) shape_list;

static double threads_in_all(const struct profile_shape *shape) {
    double threads = shape->launches.value;
    for (int i = 0; i < 3; i++)
        threads *= (double)shape->key.grid[i] * shape->key.block[i];
    return threads;
}

static int by_threads(const void *a, const void *b) {
    const struct profile_shape *left = *(const struct profile_shape *const *)a;
    const struct profile_shape *right = *(const struct profile_shape *const *)b;
    double difference = threads_in_all(left) - threads_in_all(right);
    return (difference > 0) - (difference < 0) ?: launch_key_compare(left, right);
}

static void add_shapes(struct kernel_pair *pair, const struct profile_shape *before,
                       const struct profile_shape *after, double scale) {
    *VEC_ADD(&pair->shapes) = (struct shape_pair){before, after, scale};
}

/* One shape replaces one. Several replace as many if, in order of size, they run as often. */
static bool plainly_replaced(const shape_list *gone, const shape_list *fresh) {
    if (gone->count != fresh->count)
        return false;
    for (size_t i = 0; gone->count > 1 && i < gone->count; i++)
        if (gone->items[i]->launches.value != fresh->items[i]->launches.value)
            return false;
    return true;
}

static void pair_leftovers(struct kernel_pair *pair, shape_list *gone, shape_list *fresh) {
    VEC_SORT(gone, by_threads);
    VEC_SORT(fresh, by_threads);
    if (plainly_replaced(gone, fresh)) {
        for (size_t i = 0; i < gone->count; i++)
            add_shapes(pair, gone->items[i], fresh->items[i],
                       gone->items[i]->launches.value / fresh->items[i]->launches.value);
        return;
    }
    VEC_FOREACH (shape, gone)
        add_shapes(pair, *shape, NULL, 1);
    VEC_FOREACH (shape, fresh)
        add_shapes(pair, NULL, *shape, 1);
}

static void pair_shapes(struct kernel_pair *pair) {
    size_t old_count = pair->before ? pair->before->shapes.count : 0;
    size_t new_count = pair->after ? pair->after->shapes.count : 0;
    shape_list gone = {0}, fresh = {0};
    for (size_t i = 0, j = 0; i < old_count || j < new_count;) {
        const struct profile_shape *before = i < old_count ? &pair->before->shapes.items[i] : NULL;
        const struct profile_shape *after = j < new_count ? &pair->after->shapes.items[j] : NULL;
        int order = !before ? 1 : !after ? -1 : launch_key_compare(before, after);
        if (order < 0)
            *VEC_ADD(&gone) = before;
        else if (order > 0)
            *VEC_ADD(&fresh) = after;
        else
            add_shapes(pair, before, after, 1);
        i += order <= 0;
        j += order >= 0;
    }
    pair->reshaped = pair->before && pair->after && (gone.count || fresh.count);
    pair_leftovers(pair, &gone, &fresh);
    VEC_FREE(&gone);
    VEC_FREE(&fresh);
}

void comparison_match(struct comparison *comparison) {
    candidate_list list = {0};
    VEC_FOREACH (kernel, &comparison->before->kernels)
        *VEC_ADD(&list) = (struct candidate){.kernel = kernel};
    VEC_FOREACH (kernel, &comparison->after->kernels)
        *VEC_ADD(&list) = (struct candidate){.kernel = kernel, .is_new = true};
    pair_by_key(comparison, &list, mangled_key);
    pair_by_key(comparison, &list, signature_key);
    pair_by_key(comparison, &list, parameterless_key);
    pair_by_key(comparison, &list, untemplated_key);
    VEC_FOREACH (single, &list)
        add_pair(comparison, single->is_new ? NULL : single->kernel,
                 single->is_new ? single->kernel : NULL);
    VEC_FREE(&list);
    VEC_FOREACH (pair, &comparison->kernels)
        pair_shapes(pair);
}
