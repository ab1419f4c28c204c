/* Viewers drop a slice that overlaps another of its lane without nesting in it, and kernels of one
 * stream can. So a track gets as many lanes as it needs. */
#pragma once

#include "analyzer/track_catalog.h"
#include "reports/export/chrome_json.h"

struct lane_set; /* Of one track. */

/* All zeros but for `out` has no lanes. */
struct chrome_lanes {
    FILE *out;
    struct lane_set *sets;
    int count;
};

/* The set holds until `lanes` is cleared, though the track need not. */
struct lane_set *chrome_lanes_of(struct chrome_lanes *lanes, const struct track *track);
void chrome_lanes_clear(struct chrome_lanes *lanes);

/* Takes a place for a slice, and names the lane if it is new. */
struct chrome_lane lane_set_place(struct lane_set *set, int64_t start_ns, int64_t end_ns);
