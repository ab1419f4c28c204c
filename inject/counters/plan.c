#include "inject/counters/plan.h"

#include <errno.h>
#include <utlist.h>

#include "common/mangled.h"
#include "inject/spool.h"
#include "inject/table.h"

enum { MAX_ORDINALS = 32 };

struct plan_entry {
    struct plan_entry *next;
    struct launch_size size;
    uint32_t ordinals[MAX_ORDINALS];
    size_t count;
    struct variant variant;
};

struct plan_list {
    struct plan_entry *entries;
    char *heir; /* The one kernel that gets a list of NAME_KEY_FUNCTION. */
};

/* By each key of a function's name. */
static struct table lists[NAME_KEY_COUNT];

static void append_copy(struct plan_entry **list, const struct plan_entry *entry,
                        struct kernel *kernel) {
    struct plan_entry *copy = malloc(sizeof *copy);
    if (!copy)
        return;
    *copy = *entry;
    copy->variant.kernel = kernel;
    LL_APPEND(*list, copy);
}

static uint32_t next_number(char **rest) {
    return (uint32_t)strtoul(strtok_r(NULL, " ,\r\n", rest) ?: "0", NULL, 10);
}

static void read_line(char *line) {
    char *rest, *name = strtok_r(line, " \r\n", &rest);
    if (!name)
        return;
    struct plan_entry entry = {0};
    for (int i = 0; i < 3; i++)
        entry.size.grid[i] = next_number(&rest);
    for (int i = 0; i < 3; i++)
        entry.size.block[i] = next_number(&rest);
    entry.size.dynamic_shared_bytes = next_number(&rest);
    while (entry.count < MAX_ORDINALS && rest[strspn(rest, " ,\r\n")])
        entry.ordinals[entry.count++] = next_number(&rest);
    for (enum name_key kind = 0; kind < NAME_KEY_COUNT; kind++) {
        AUTO_FREE char *key = mangled_name_key(name, kind);
        if (!key)
            return;
        struct plan_list *list = table_find(&lists[kind], key, strlen(key))
                                     ?: table_add(&lists[kind], key, strlen(key), sizeof *list);
        /* The instances of a template can be many, and one entry is enough to compare by. */
        if (list && entry.count && !(kind == NAME_KEY_FUNCTION && list->entries))
            append_copy(&list->entries, &entry, NULL);
    }
}

void plan_load(const char *path) {
    CLEANUP(fclose_at) FILE *file = fopen(path, "re");
    if (!file) {
        spool_notice(false, "No kernel was counted: cannot read %s: %s.", path, strerror(errno));
        return;
    }
    AUTO_FREE char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;)
        read_line(line);
}

/* A plan has no budget, and a gate pairs a template's instances only one with one. */
static bool inherits(struct plan_list *list, const char *name) {
    list->heir = list->heir ?: strdup(name);
    return list->heir && strcmp(list->heir, name) == 0;
}

static struct plan_entry *find_entries(const char *name) {
    for (enum name_key kind = 0; kind < NAME_KEY_COUNT; kind++) {
        AUTO_FREE char *key = mangled_name_key(name, kind);
        struct plan_list *list = key ? table_find(&lists[kind], key, strlen(key)) : NULL;
        if (list)
            return kind != NAME_KEY_FUNCTION || inherits(list, name) ? list->entries : NULL;
    }
    return NULL;
}

struct plan_entry *plan_for(struct kernel *kernel, const char *name) {
    struct plan_entry *entries = find_entries(name), *own = NULL, *entry;
    LL_FOREACH (entries, entry)
        if (memcmp(&entry->size, &kernel->size, sizeof entry->size) == 0)
            append_copy(&own, entry, kernel);
    if (entries && !own)
        append_copy(&own, entries, kernel);
    return own;
}

static bool lists_ordinal(const struct plan_entry *entry, uint32_t ordinal) {
    for (size_t i = 0; i < entry->count; i++)
        if (entry->ordinals[i] == ordinal)
            return true;
    return false;
}

static bool continues_at(const struct plan_entry *entry, uint32_t ordinal) {
    uint32_t last = entry->ordinals[entry->count - 1];
    uint32_t stride = entry->count > 1 ? last - entry->ordinals[entry->count - 2] : 1;
    return ordinal > last && (ordinal - last) % (stride ?: 1) == 0;
}

struct variant *plan_variant(struct plan_entry *plan, uint32_t ordinal, bool *at_once) {
    struct plan_entry *entry, *best = NULL;
    LL_FOREACH (plan, entry)
        if (!entry->variant.settled &&
            (lists_ordinal(entry, ordinal) || (!best && continues_at(entry, ordinal))))
            best = entry;
    *at_once = best && best->count == 1;
    return best ? &best->variant : NULL;
}

enum plan_progress plan_progress(const struct plan_entry *plan) {
    enum plan_progress progress = PLAN_COMPLETE;
    for (; plan; plan = plan->next) {
        if (!plan->variant.settled)
            return PLAN_OPEN;
        if (!plan->variant.complete)
            progress = PLAN_GIVEN_UP;
    }
    return progress;
}
