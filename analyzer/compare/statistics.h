/* The statistics of time verdicts. docs/gates.md gives the reasoning. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A row of `shape_blocks`: launches that ran one after another. */
struct time_block {
    double launches, total_ns;
};
#define TIME_BLOCKS_MAX 64

/* One quantity over some runs. All zeros is a missing one. A NAN value with runs is a quantity that
 * does not apply, such as the sectors per store of a kernel that stores nothing. */
struct reading {
    double value;     /* The mean of the runs. */
    double low, high; /* The lowest and the highest run. */
    double spread;    /* The standard deviation between runs. */
    /* What a run itself shows: for a time its standard error, for a sampled metric the half-width
     * of its interval. */
    double error;
    int runs;
};

/* Of one run. */
struct reading reading_of(double value, double error);
bool reading_known(struct reading reading);
double reading_worst(struct reading reading, bool higher_is_better);
struct reading reading_times(struct reading reading, double factor);
/* Takes in the runs of `other`. */
void reading_merge(struct reading *reading, struct reading other);
/* Adds `times` times a part that was measured in the same runs. Parts are taken to move together
 * from run to run, which errs towards a wider spread. */
void reading_add(struct reading *sum, struct reading part, double times);

/* The time of one launch once warm, from 1 to TIME_BLOCKS_MAX blocks in the order in which they
 * ran. Neighbouring launches need not be independent. */
struct reading steady_time(const struct time_block *blocks, size_t count);

/* The plain sum of the times of launches, those in the blocks and any others. `steady` is the
 * blocks'. */
struct reading total_time(double total_ns, double launches, struct reading steady,
                          const struct time_block *blocks, size_t count);

/* New over old, with its interval. */
struct ratio {
    double value, low, high;
};

/* Compares two times above zero. `noise` is the relative standard deviation between runs that no
 * single run can show; the runs' own spread takes its place as they grow in number. The true ratio
 * lies outside the interval with probability `risk`. */
struct ratio time_ratio(struct reading before, struct reading after, double noise, double risk);

/* The risk that one of `tests` comparisons may take, so that all together take FAMILY_RISK. Those
 * with a larger `share` of the time, from 0 to 1, get more of it and so a narrower interval. */
#define FAMILY_RISK 0.01
double shared_risk(size_t tests, double share);

/* The t for which |T| > t has probability `risk`. Odd degrees of freedom are rounded down. */
double student_limit(double risk, size_t freedom);
