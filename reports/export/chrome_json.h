/* The events of Chrome's trace format. Text of type `json_text` is ready to be written as it is. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "analyzer/track_sources.h"

typedef char json_text;

/* A row of the viewer: a `tid` in a `pid`. */
struct chrome_lane {
    int pid, tid;
};

/* The `pid` of a GPU, or of a row of `processes`. */
int chrome_pid(bool on_device, int64_t id);

/* Every event but the first, which this writes, begins with a comma. */
void chrome_begin(FILE *out);
/* `incomplete` is why the capture is, or NULL. */
void chrome_end(FILE *out, const char *command, const char *incomplete);

void chrome_name_process(FILE *out, int pid, const char *name);
/* Lanes are drawn by `order`, least first. */
void chrome_name_lane(FILE *out, struct chrome_lane lane, const char *name, int64_t order);

/* What the slices of one kind share. Any argument but the first two may be NULL. The caller frees
 * it. */
json_text *chrome_describe(const char *name, const char *category, const char *site,
                           const char *shape);

/* `amounts` may be NULL. If not, its bytes, count and address are shown. */
void chrome_slice(FILE *out, struct chrome_lane lane, const json_text *description,
                  int64_t start_ns, int64_t duration_ns, const struct track_row *amounts);

/* An arrow between the slices that hold these instants. */
void chrome_flow(FILE *out, int64_t id, struct chrome_lane from, int64_t from_ns,
                 struct chrome_lane to, int64_t to_ns);

void chrome_counter(FILE *out, int pid, const char *name, const char *unit, int64_t time_ns,
                    double value);
