#include "analyzer/compare/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* The first of this many parts of a run is warm-up. The cut is fixed, not searched for, so that two
 * runs are always compared over the same launches. */
#define WARM_UP_PARTS 5
/* Batches are long enough to be nearly independent, though launches are not. */
#define BATCHES 10
#define FEWEST_BATCHES 5
/* One batch in this many is dropped at each end, so that a stall costs no precision. */
#define TRIM_PARTS 6
/* The scatter assumed for one cold launch, where there are too few to show their own. */
#define LAUNCH_NOISE 0.007
#define LAUNCH_NOISE_NS 800.0
/* The relative scatter assumed for time that the warm time does not explain: warm-up and stalls. */
#define COLD_NOISE 0.4
/* A slow change within a run counts as noise up to this share. Beyond it, it is the program's own,
 * as when a kernel's work grows, and comes again in every run. */
#define DRIFT_NOISE 0.03
/* The course of a run is the median of the blocks within this distance, given enough of them. */
#define COURSE_RADIUS 2
#define FEWEST_COURSE_BLOCKS 16
/* How many runs' worth of evidence the stated noise counts for. */
#define PRIOR_FREEDOM 12

static double square(double x) {
    return x * x;
}

struct reading reading_of(double value, double error) {
    return (struct reading){value, value, value, .error = error, .runs = 1};
}

bool reading_known(struct reading reading) {
    return reading.runs > 0 && !isnan(reading.value);
}

double reading_worst(struct reading reading, bool higher_is_better) {
    return higher_is_better ? reading.low : reading.high;
}

struct reading reading_times(struct reading reading, double factor) {
    return (struct reading){reading.value * factor,  reading.low * factor,   reading.high * factor,
                            reading.spread * factor, reading.error * factor, reading.runs};
}

/* The sum of squares of the runs about their mean. */
static double scatter(struct reading reading) {
    return square(reading.spread) * (reading.runs - 1);
}

void reading_merge(struct reading *reading, struct reading other) {
    if (!reading_known(*reading) && other.runs)
        *reading = other;
    else if (reading_known(other)) {
        int runs = reading->runs + other.runs;
        double share = (double)other.runs / runs, step = other.value - reading->value;
        double squares = scatter(*reading) + scatter(other) + square(step) * reading->runs * share;
        *reading = (struct reading){
            .value = reading->value + step * share,
            .low = fmin(reading->low, other.low),
            .high = fmax(reading->high, other.high),
            .spread = sqrt(squares / (runs - 1)),
            .error = sqrt(square(reading->error) * (1 - share) + square(other.error) * share),
            .runs = runs,
        };
    }
}

void reading_add(struct reading *sum, struct reading part, double times) {
    if (!reading_known(part))
        return;
    part = reading_times(part, times);
    sum->value += part.value;
    sum->low += part.low;
    sum->high += part.high;
    sum->spread += part.spread;
    sum->error = hypot(sum->error, part.error);
    if (!sum->runs || part.runs < sum->runs)
        sum->runs = part.runs;
}

static int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

struct batches {
    double means[TIME_BLOCKS_MAX]; /* Least first. */
    size_t count;
};

/* Of `size` blocks each. Blocks that are left over count as warm-up. */
static struct batches make_batches(const struct time_block *blocks, size_t count, size_t size) {
    struct batches batches = {.count = count / size};
    blocks += count % size;
    for (size_t batch = 0; batch < batches.count; batch++) {
        double launches = 0, total_ns = 0;
        for (size_t i = batch * size; i < (batch + 1) * size; i++) {
            launches += blocks[i].launches;
            total_ns += blocks[i].total_ns;
        }
        batches.means[batch] = total_ns / launches;
    }
    qsort(batches.means, batches.count, sizeof *batches.means, compare_doubles);
    return batches;
}

static double width(const struct batches *batches) {
    return batches->means[batches->count - 1] - batches->means[0];
}

static double mean_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / count;
}

/* With Tukey and McLaughlin's standard error. */
static struct reading trimmed_mean(struct batches batches) {
    double *values = batches.means;
    size_t count = batches.count, cut = count / TRIM_PARTS, kept = count - 2 * cut;
    double mean = mean_of(values + cut, kept);
    if (kept < 2)
        return reading_of(mean, 0);
    /* One high batch is a stall. More may be work that trimming hides in this run alone. */
    double hidden = cut ? mean_of(values, count - 1) - mean : 0;

    for (size_t i = 0; i < count; i++)
        values[i] = fmin(fmax(values[i], values[cut]), values[cut + kept - 1]);
    double center = mean_of(values, count), squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += square(values[i] - center);
    return reading_of(mean, hypot(sqrt(squares / (kept * (kept - 1))), COLD_NOISE * hidden));
}

struct stretch {
    const struct time_block *blocks;
    size_t count;
};

static struct stretch warm_part(const struct time_block *blocks, size_t count) {
    if (count > 2 && blocks[count - 1].launches < blocks[0].launches)
        count--;
    size_t warm_up = count > 1 ? (count + WARM_UP_PARTS - 1) / WARM_UP_PARTS : 0;
    return (struct stretch){blocks + warm_up, count - warm_up};
}

/* A launch's time, were its steps and slopes known to repeat. The error is infinite if they are
 * not.
 */
struct course {
    struct reading time;
    double width;
};

static double level_at(struct stretch run, size_t at) {
    size_t radius = MIN(COURSE_RADIUS, MIN(at, run.count - 1 - at));
    return make_batches(run.blocks + at - radius, 2 * radius + 1, 1).means[radius];
}

static struct course find_course(struct stretch run) {
    struct course unknown = {reading_of(0, INFINITY)};
    if (run.count < FEWEST_COURSE_BLOCKS)
        return unknown;
    double sum = 0, low = INFINITY, high = 0, squares = 0, stall = 0;
    /* At either end, a level would be one block's own. */
    for (size_t i = 0; i < run.count; i++) {
        double level = level_at(run, MIN(MAX(i, 1), run.count - 2));
        double off = square(run.blocks[i].total_ns / run.blocks[i].launches - level);
        sum += level;
        low = fmin(low, level);
        high = fmax(high, level);
        squares += off;
        stall = fmax(stall, off);
    }
    /* One that falls may be a long warm-up, which does not repeat. */
    if (level_at(run, 1) - level_at(run, run.count - 2) > (high - low) / 2)
        return unknown;
    /* Twice the standard error, since the levels follow some of the scatter. */
    double mean = sum / run.count, error = 2 * sqrt(squares - stall) / run.count;
    return (struct course){reading_of(mean, hypot(error, DRIFT_NOISE * mean)), high - low};
}

struct reading steady_time(const struct time_block *blocks, size_t count) {
    struct stretch warm = warm_part(blocks, count);
    struct batches batches = make_batches(warm.blocks, warm.count, warm.count / BATCHES ?: 1);
    /* One shape may do different work in turn, as the layers of a model do. Batches that hold whole
     * rounds then agree far better than chance could make them. */
    double narrowest = width(&batches) / 4;
    for (size_t size = 2; size <= warm.count / FEWEST_BATCHES; size++) {
        struct batches other = make_batches(warm.blocks, warm.count, size);
        if (width(&other) < narrowest) {
            batches = other;
            narrowest = width(&other);
        }
    }
    struct reading time = trimmed_mean(batches);
    if (time.error > DRIFT_NOISE * time.value) {
        /* Another run's batches may lie half a batch further along the course. */
        struct course course = find_course(warm);
        time.error = fmin(time.error, hypot(course.time.error, course.width / BATCHES / 2));
    }
    double launches = warm.count * warm.blocks[0].launches;
    double one_launch = hypot(time.value * LAUNCH_NOISE, LAUNCH_NOISE_NS);
    time.error = hypot(time.error, one_launch / launches);
    return time;
}

static double total_error(double total_ns, double launches, struct reading warm) {
    return hypot(launches * warm.error, COLD_NOISE * (total_ns - launches * warm.value));
}

struct reading total_time(double total_ns, double launches, struct reading steady,
                          const struct time_block *blocks, size_t count) {
    double error = total_error(total_ns, launches, steady);
    if (error > DRIFT_NOISE * total_ns)
        error = fmin(error,
                     total_error(total_ns, launches, find_course(warm_part(blocks, count)).time));
    return reading_of(total_ns, error);
}

static struct ratio pooled_ratio(struct reading before, struct reading after, double noise,
                                 double risk) {
    /* Variances of the logarithm of the ratio. */
    double weight = 1.0 / before.runs + 1.0 / after.runs;
    double expected = square(noise) * weight + square(before.error / before.value) / before.runs +
                      square(after.error / after.value) / after.runs;
    double observed =
        (scatter(before) / square(before.value) + scatter(after) / square(after.value)) * weight;
    size_t freedom = PRIOR_FREEDOM + before.runs + after.runs - 2;
    double variance = (PRIOR_FREEDOM * expected + observed) / freedom;

    double value = after.value / before.value;
    double margin = exp(student_limit(risk, freedom) * sqrt(variance));
    return (struct ratio){value, value / margin, value * margin};
}

static struct reading without_slowest(struct reading reading) {
    int runs = reading.runs - 1;
    double mean = fmax(reading.value - (reading.high - reading.value) / runs, reading.low);
    double squares = scatter(reading) - (reading.high - reading.value) * (reading.high - mean);
    return (struct reading){.value = mean,
                            .spread = runs > 1 ? sqrt(fmax(squares, 0) / (runs - 1)) : 0,
                            .error = reading.error,
                            .runs = runs};
}

struct ratio time_ratio(struct reading before, struct reading after, double noise, double risk) {
    struct ratio ratio = pooled_ratio(before, after, noise, risk);
    /* A slow run widens the interval, but is no reason to doubt that the others are slow. */
    if (after.runs > 1)
        ratio.low = fmax(ratio.low, pooled_ratio(before, without_slowest(after), noise, risk).low);
    return ratio;
}

double shared_risk(size_t tests, double share) {
    return FAMILY_RISK * (1.0 / tests + share) / 2;
}

/* P(|T| < t) for even degrees of freedom, given sine = t / sqrt(freedom + t * t). */
static double student_inside(double sine, size_t freedom) {
    double term = sine, sum = sine;
    for (size_t k = 2; k < freedom; k += 2) {
        term *= (1 - square(sine)) * (k - 1) / k;
        sum += term;
    }
    return sum;
}

double student_limit(double risk, size_t freedom) {
    freedom -= freedom % 2;
    double low = 0, high = 1;
    for (int step = 0; step < 30; step++) {
        double middle = (low + high) / 2;
        if (student_inside(middle, freedom) < 1 - risk)
            low = middle;
        else
            high = middle;
    }
    return low * sqrt(freedom / (1 - square(low)));
}
