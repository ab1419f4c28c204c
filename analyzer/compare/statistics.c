#include "analyzer/compare/statistics.h"

#include <math.h>
#include <stdlib.h>

/* The first of this many parts of a run is warm-up. The cut is fixed, not searched for, so that two
 * runs are always compared over the same launches. */
#define WARM_UP_PARTS 5
/* Batches are long enough to be nearly independent, though launches are not. */
#define BATCHES 12
/* One batch in this many is dropped at each end, so that a stall costs no precision. */
#define TRIM_PARTS 6
/* The relative scatter assumed for one launch, where there are too few to show their own. */
#define LAUNCH_NOISE 0.03
/* The relative scatter assumed for time that the warm time does not explain: warm-up and stalls. */
#define COLD_NOISE 0.4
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

/* The trimmed mean, with Tukey and McLaughlin's standard error. Reorders and changes `values`. */
static struct reading trimmed_mean(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    size_t cut = count / TRIM_PARTS, kept = count - 2 * cut;
    double mean = 0, clamped_mean = 0, squares = 0;
    for (size_t i = cut; i < cut + kept; i++)
        mean += values[i] / kept;
    for (size_t i = 0; i < count; i++) {
        values[i] = fmin(fmax(values[i], values[cut]), values[cut + kept - 1]);
        clamped_mean += values[i] / count;
    }
    for (size_t i = 0; i < count; i++)
        squares += square(values[i] - clamped_mean);
    return reading_of(mean, kept > 1 ? sqrt(squares / (kept * (kept - 1))) : 0);
}

struct reading steady_time(const struct time_block *blocks, size_t count) {
    size_t warm_up = count > 1 ? (count + WARM_UP_PARTS - 1) / WARM_UP_PARTS : 0;
    blocks += warm_up;
    count -= warm_up;

    size_t batches = count < BATCHES ? count : BATCHES;
    double means[BATCHES], all_launches = 0;
    for (size_t batch = 0; batch < batches; batch++) {
        double launches = 0, total_ns = 0;
        for (size_t i = batch * count / batches; i < (batch + 1) * count / batches; i++) {
            launches += blocks[i].launches;
            total_ns += blocks[i].total_ns;
        }
        means[batch] = total_ns / launches;
        all_launches += launches;
    }
    struct reading time = trimmed_mean(means, batches);
    time.error = hypot(time.error, time.value * LAUNCH_NOISE / all_launches);
    return time;
}

struct reading total_time(double total_ns, double launches, struct reading steady) {
    double cold_ns = total_ns - launches * steady.value;
    return reading_of(total_ns, hypot(launches * steady.error, COLD_NOISE * cold_ns));
}

struct ratio time_ratio(struct reading before, struct reading after, double noise, double risk) {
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
