#include "reports/compare/phrases.h"

#include "analyzer/kernels.h"

static struct label step_phrase(double value) {
    struct label label;
    double pct = fabs(value - 1) < 0.0005 ? 0 : 100 * (value - 1);
    if (value >= 10)
        snprintf(label.text, sizeof label.text, "×%.20s", FORMATTED(UNIT_NUMBER, value));
    else
        snprintf(label.text, sizeof label.text, "%+.*f%%", fabs(pct) >= 99.95 ? 0 : 1, pct);
    return label;
}

struct label ratio_phrase(struct ratio ratio) {
    struct label label = {""};
    if (isfinite(ratio.low + ratio.high))
        snprintf(label.text, sizeof label.text, "%.22s (%.22s to %.22s)",
                 step_phrase(ratio.value).text, step_phrase(ratio.low).text,
                 step_phrase(ratio.high).text);
    else if (isfinite(ratio.value))
        label = step_phrase(ratio.value);
    return label;
}

struct label value_phrase(enum measure measure, double value, double other) {
    enum unit unit = measure_info(measure).unit;
    struct label label = unit_format(unit, value);
    if (value == other || unit == UNIT_NS || strcmp(label.text, FORMATTED(unit, other)) != 0)
        return label;
    if (unit == UNIT_BYTES)
        snprintf(label.text, sizeof label.text, "%.30s B", FORMATTED(UNIT_COUNT, value));
    else
        snprintf(label.text, sizeof label.text, "%.6g%s", value, unit == UNIT_PERCENT ? "%" : "");
    return label;
}

struct label values_phrase(const struct change *change) {
    struct label label;
    snprintf(label.text, sizeof label.text, "%.36s → %.36s",
             value_phrase(change->measure, change->before, change->after).text,
             value_phrase(change->measure, change->after, change->before).text);
    return label;
}

void put_change(FILE *out, const struct change *change) {
    fprintf(out, "%s %s", measure_info(change->measure).name, values_phrase(change).text);
}

struct label launch_phrase(const struct profile_shape *shape) {
    struct shape launch = {.dynamic_shared_bytes = shape->key.dynamic_shared_bytes};
    memcpy(launch.grid, shape->key.grid, sizeof launch.grid);
    memcpy(launch.block, shape->key.block, sizeof launch.block);
    return shape_label(&launch);
}

enum tone trend_tone(enum trend trend) {
    return trend == TREND_WORSE ? TONE_BAD : trend == TREND_BETTER ? TONE_GOOD : TONE_PLAIN;
}
