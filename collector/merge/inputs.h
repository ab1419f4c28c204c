/* The captures to be merged, and how they stand to each other. */
#pragma once

#include "common/vec.h"
#include "db/open.h"

/* How a capture was recorded. Of several runs of one program, the highest gives the timeline.
 * Samples mean nothing beside another run's events, and the source modes disturb a run most. */
enum mode { MODE_MEMORY, MODE_STALLS, MODE_TRACE, MODE_AUTO, MODE_ALL, MODE_SAMPLED };

struct input {
    const char *path;
    char *command, *host; /* Never NULL. */
    char *runs;           /* A line for each run that it holds. Never NULL. */
    int64_t rank;         /* DB_NULL if it has none. */
    int64_t start_unix_ns, wall_ns;
    enum mode mode;
    /* Another run of the same program, whose timeline stands for this one's too. Or NULL. */
    const struct input *base;
    /* What to add to its times. */
    int64_t shift_ns;
};

typedef VEC(struct input) input_list;

/* Fills in all but `shift_ns`, and sorts by rank. */
struct error *inputs_survey(char *const *paths, size_t count, input_list *inputs);
/* A capture that looks like another mode of this one's program, but for its command. Or NULL. */
const struct input *inputs_near_miss(const input_list *inputs, const struct input *input);
void inputs_release(input_list *inputs);

/* Sets `shift_ns`, and gives the time of day at which the merged run begins. */
struct error *inputs_align(input_list *inputs, int64_t *start_unix_ns);
