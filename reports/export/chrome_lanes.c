#include "reports/export/chrome_lanes.h"

#define MAX_LANES 256
#define REMEMBERED_RANGES 4096
/* A lane that has the number of its process is shown as the main thread. */
#define FIRST_TID 1000

struct lane {
    int tid;
    int64_t end_ns;
};

struct interval {
    int64_t start_ns, end_ns;
};

struct lane_set {
    struct track_key key;
    struct chrome_lanes *lanes;
    int pid;
    char *name;
    VEC(struct lane) list;
    VEC(struct interval) outermost; /* The latest ranges of the first lane, in order. */
    UT_hash_handle hh;
};

struct lane_set *chrome_lanes_of(struct chrome_lanes *lanes, const struct track *track) {
    struct lane_set *set;
    HASH_FIND(hh, lanes->sets, &track->key, sizeof track->key, set);
    if (set)
        return set;
    set = NEW(struct lane_set, 1);
    set->key = track->key;
    set->lanes = lanes;
    set->pid = chrome_pid(track->on_device, track->group_id);
    set->name = track->owner_name ? text_format("%s: %s", track->owner_name, track->title)
                                  : text_copy(track->title);
    HASH_ADD(hh, lanes->sets, key, sizeof set->key, set);
    return set;
}

void chrome_lanes_clear(struct chrome_lanes *lanes) {
    struct lane_set *set = lanes->sets;
    HASH_CLEAR(hh, lanes->sets);
    for (struct lane_set *next; set; set = next) {
        next = set->hh.next;
        free(set->name);
        VEC_FREE(&set->list);
        VEC_FREE(&set->outermost);
        free(set);
    }
}

static void add_lane(struct lane_set *set) {
    struct lane *lane = VEC_ADD(&set->list);
    *lane = (struct lane){FIRST_TID + set->lanes->count++, INT64_MIN};
    AUTO_FREE char *name =
        set->list.count > 1 ? text_format("%s (%zu)", set->name, set->list.count) : NULL;
    int64_t order = (set->key.owner & 0xffff) * TRACK_KIND_COUNT + set->key.kind;
    chrome_name_lane(set->lanes->out, (struct chrome_lane){set->pid, lane->tid}, name ?: set->name,
                     order * MAX_LANES + (int64_t)set->list.count);
}

/* Ranges come in the order of their ends, so one nests if it holds or follows each before it. */
static bool nests(struct lane_set *set, struct interval range) {
    struct interval *known = set->outermost.items;
    size_t count = set->outermost.count;
    while (count && known[count - 1].start_ns >= range.start_ns &&
           known[count - 1].end_ns <= range.end_ns)
        count--;
    if (count && known[count - 1].end_ns > range.start_ns)
        return false;
    if (count == REMEMBERED_RANGES) {
        /* The older half is remembered as a whole. */
        count /= 2;
        known[count].start_ns = known[0].start_ns;
        memmove(known, known + count, count * sizeof *known);
    }
    set->outermost.count = count;
    *VEC_ADD(&set->outermost) = range;
    return true;
}

struct chrome_lane lane_set_place(struct lane_set *set, int64_t start_ns, int64_t end_ns) {
    if (!set->list.count)
        add_lane(set);
    bool is_range = set->key.kind == TRACK_OF_RANGES || set->key.kind == TRACK_OF_PROJECTIONS;
    /* A thread makes one call at a time. */
    if (set->key.kind == TRACK_OF_CALLS ||
        (is_range && nests(set, (struct interval){start_ns, end_ns})))
        return (struct chrome_lane){set->pid, set->list.items[0].tid};

    size_t index = is_range;
    while (index < set->list.count && index < MAX_LANES - 1 &&
           set->list.items[index].end_ns > start_ns)
        index++;
    if (index == set->list.count)
        add_lane(set);
    set->list.items[index].end_ns = end_ns;
    return (struct chrome_lane){set->pid, set->list.items[index].tid};
}
