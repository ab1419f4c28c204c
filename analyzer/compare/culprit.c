/* Finds the kernel or the line behind the growth of a total. */
#include "analyzer/compare/comparison.h"

struct culprit comparison_blame(const struct comparison *comparison, const struct kernel_pair *pair,
                                const char *site) {
    return (struct culprit){pair, site, pair && comparison->before->runs && !pair->before};
}

static double kernel_total(const struct profile_kernel *kernel, enum measure measure) {
    return kernel ? profile_kernel_total(kernel, measure).value : 0;
}

static struct culprit kernel_culprit(const struct comparison *comparison, enum measure measure) {
    struct culprit culprit = {0};
    double most = 0;
    VEC_FOREACH (pair, &comparison->kernels) {
        double growth = kernel_total(pair->after, measure) - kernel_total(pair->before, measure);
        if (growth > most) {
            most = growth;
            culprit = comparison_blame(comparison, pair, pair->kernel->site);
        }
    }
    return culprit;
}

/* What one site has of a total, on one side. */
struct entry {
    const char *site;
    int function_length; /* Of the site without its line. */
    long line;
    double amount;
    bool is_new;
};

typedef VEC(struct entry) entry_list;

static void add_entries(entry_list *entries, const struct profile *profile, enum measure measure,
                        bool is_new) {
    VEC_FOREACH (site, &profile->sites) {
        const char *colon = strrchr(site->name, ':') ?: strchr(site->name, '\0');
        if (site->totals[measure].high > 0)
            *VEC_ADD(entries) = (struct entry){site->name, colon - site->name,
                                               *colon ? strtol(colon + 1, NULL, 10) : 0,
                                               site->totals[measure].high, is_new};
    }
}

static int by_function(const struct entry *left, const struct entry *right) {
    return left->function_length - right->function_length
               ?: strncmp(left->site, right->site, left->function_length);
}

static int by_place(const void *a, const void *b) {
    const struct entry *left = a, *right = b;
    return by_function(left, right)
               ?: left->is_new - right->is_new
               ?: (left->line > right->line) - (left->line < right->line);
}

/* Edits move lines, so the sites of one function are aligned by their amounts: those that are
 * alike from its start and from its end are the old ones. Where a new site is like its neighbour,
 * the one that kept its line is the old one. */
static const struct entry *changed_site(const struct entry *old, const struct entry *now,
                                        const struct entry *end) {
    const struct entry *old_end = now;
    while (old < old_end && now < end - 1 && old->line == now->line && old->amount == now->amount)
        old++, now++;
    while (old < old_end && now < end - 1 && old_end[-1].amount == end[-1].amount)
        old_end--, end--;
    while (old < old_end && now < end - 1 && old->amount == now->amount)
        old++, now++;

    const struct entry *best = now;
    double most = -INFINITY;
    bool one_to_one = old_end - old == end - now;
    for (; now < end; now++) {
        double growth = now->amount - (one_to_one ? old++->amount : 0);
        if (growth > most) {
            most = growth;
            best = now;
        }
    }
    return best;
}

static const char *site_culprit(const struct comparison *comparison, enum measure measure) {
    entry_list entries = {0};
    add_entries(&entries, comparison->before, measure, false);
    add_entries(&entries, comparison->after, measure, true);
    VEC_SORT(&entries, by_place);
    const char *site = NULL;
    double most = 0;
    for (size_t first = 0, end; first < entries.count; first = end) {
        const struct entry *items = entries.items;
        size_t first_new = first;
        double growth = 0;
        for (end = first; end < entries.count && !by_function(&items[first], &items[end]); end++) {
            growth += items[end].is_new ? items[end].amount : -items[end].amount;
            first_new += !items[end].is_new;
        }
        if (growth > most) {
            most = growth;
            site = changed_site(&items[first], &items[first_new], &items[end])->site;
        }
    }
    VEC_FREE(&entries);
    return site;
}

struct culprit comparison_culprit(const struct comparison *comparison, enum measure measure) {
    if (measure == MEASURE_LAUNCHES || measure == MEASURE_KERNEL_TIME)
        return kernel_culprit(comparison, measure);
    return (struct culprit){.site = site_culprit(comparison, measure)};
}
