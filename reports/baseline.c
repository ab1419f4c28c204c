#include "reports/baseline.h"

#include <inttypes.h>

#include "analyzer/compare/baseline.h"
#include "reports/escape.h"

/* jansson lays out everything on one line or nothing. A reviewer wants a reading, with its spread,
 * on one line, so that a changed value is one changed line. */
struct writer {
    FILE *out;
    int depth;
    bool first; /* Nothing is in the open object or list yet. */
    int runs;
};

/* `key` is NULL in a list. */
static void begin_member(struct writer *writer, const char *key) {
    fprintf(writer->out, "%s\n%*s", writer->first ? "" : ",", writer->depth, "");
    if (key)
        fprintf(writer->out, "\"%s\": ", key);
    writer->first = false;
}

static void open_member(struct writer *writer, const char *key, char bracket) {
    begin_member(writer, key);
    fputc(bracket, writer->out);
    writer->depth++;
    writer->first = true;
}

static void close_member(struct writer *writer, char bracket) {
    writer->depth--;
    if (!writer->first)
        fprintf(writer->out, "\n%*s", writer->depth, "");
    fputc(bracket, writer->out);
    writer->first = false;
}

static void put_digits(FILE *out, const char *before, double value) {
    value = fmin(fmax(value, 0), BASELINE_LARGEST);
    fprintf(out, value >= 1e5 && value < 1e15 ? "%s%.0f" : "%s%.6g", before, value);
}

static void put_number(struct writer *writer, const char *key, double value) {
    begin_member(writer, key);
    put_digits(writer->out, "", value);
}

static void put_text(struct writer *writer, const char *key, const char *text) {
    if (!text)
        return;
    begin_member(writer, key);
    json_auto_t *value = json_from_text(text);
    json_dumpf(value, writer->out, JSON_ENCODE_ANY);
}

static void put_flag(struct writer *writer, const char *key, bool flag) {
    if (flag) {
        begin_member(writer, key);
        fputs("true", writer->out);
    }
}

static void put_triple(struct writer *writer, const char *key, const int64_t values[3]) {
    begin_member(writer, key);
    fprintf(writer->out, "[%" PRId64 ", %" PRId64 ", %" PRId64 "]", values[0], values[1],
            values[2]);
}

static void put_reading(struct writer *writer, enum measure measure, struct reading reading) {
    if (!reading.runs)
        return;
    FILE *out = writer->out;
    begin_member(writer, measure_info(measure).name);
    bool varies = reading.low != reading.high;
    if (isnan(reading.value)) {
        fputs("null", out);
        return;
    }
    if (!varies && !reading.error && reading.runs == writer->runs)
        return put_digits(out, "", reading.value);
    put_digits(out, "{\"mean\": ", reading.value);
    if (varies) {
        put_digits(out, ", \"low\": ", reading.low);
        put_digits(out, ", \"high\": ", reading.high);
        put_digits(out, ", \"spread\": ", reading.spread);
    }
    if (reading.error)
        put_digits(out, ", \"error\": ", reading.error);
    if (reading.runs != writer->runs)
        put_digits(out, ", \"runs\": ", reading.runs);
    fputc('}', out);
}

static void put_subject(struct writer *writer, const char *key, const struct subject *subject) {
    open_member(writer, key, '{');
    put_text(writer, "name", subject->name);
    for (int measure = 0; measure < MEASURE_TOTALS; measure++)
        put_reading(writer, measure, subject->totals[measure]);
    close_member(writer, '}');
}

static void put_subjects(struct writer *writer, const char *key, const subject_list *list) {
    open_member(writer, key, '[');
    VEC_FOREACH (subject, list)
        put_subject(writer, NULL, subject);
    close_member(writer, ']');
}

static void put_measurement(struct writer *writer, const struct profile_measurement *measurement) {
    open_member(writer, NULL, '{');
    put_text(writer, "counted", measurement->ordinals);
    put_flag(writer, "sampled", !measurement->ordinals);
    put_number(writer, "stands_for", measurement->launches);
    put_number(writer, "duration_ns", measurement->duration_ns);
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        if (measure_in_baseline(MEASURE_OF(metric)))
            put_reading(writer, MEASURE_OF(metric), measurement->metrics[metric]);
    close_member(writer, '}');
}

static void put_shape(struct writer *writer, const struct profile_shape *shape) {
    const struct launch_key *key = &shape->key;
    open_member(writer, NULL, '{');
    put_triple(writer, "grid", key->grid);
    put_triple(writer, "block", key->block);
    if (key->cluster[0])
        put_triple(writer, "cluster", key->cluster);
    if (key->dynamic_shared_bytes)
        put_number(writer, "dynamic_shared_bytes", key->dynamic_shared_bytes);
    if (key->device)
        put_number(writer, "device", key->device);
    if (key->twin)
        put_number(writer, "twin", key->twin);
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct reading *reading = profile_shape_reading(shape, measure);
        if (reading)
            put_reading(writer, measure, *reading);
    }
    if (shape->measurements.count) {
        open_member(writer, "measurements", '[');
        VEC_FOREACH (measurement, &shape->measurements)
            put_measurement(writer, measurement);
        close_member(writer, ']');
    }
    close_member(writer, '}');
}

static void put_kernel(struct writer *writer, const struct profile_kernel *kernel) {
    open_member(writer, NULL, '{');
    put_text(writer, "name", kernel->short_name);
    put_text(writer, "signature", kernel->name);
    put_text(writer, "mangled", kernel->mangled);
    put_text(writer, "site", kernel->site);
    put_flag(writer, "faults", kernel->faults);
    open_member(writer, "shapes", '[');
    VEC_FOREACH (shape, &kernel->shapes)
        put_shape(writer, shape);
    close_member(writer, ']');
    close_member(writer, '}');
}

static void put_profile(FILE *out, const struct profile *profile) {
    struct writer *writer = &(struct writer){out, 1, true, profile->runs};
    fputc('{', out);
    put_text(writer, "format", BASELINE_MAGIC);
    put_number(writer, "version", BASELINE_FORMAT);
    put_text(writer, "command", profile->command);
    put_text(writer, "card", profile->card);
    put_text(writer, "window", profile->window);
    put_number(writer, "runs", profile->runs);
    put_subject(writer, "run", &profile->run);
    open_member(writer, "kernels", '[');
    VEC_FOREACH (kernel, &profile->kernels)
        put_kernel(writer, kernel);
    close_member(writer, ']');
    put_subjects(writer, "ranges", &profile->ranges);
    put_flag(writer, "ranges_left_off", profile->ranges_left_off);
    put_subjects(writer, "sites", &profile->sites);
    open_member(writer, "ceilings", '{');
    for (int i = 0; i < CEILING_COUNT; i++)
        if (isfinite(profile->ceilings[i]))
            put_number(writer, ceiling_keys[i], profile->ceilings[i]);
    close_member(writer, '}');
    fputs("\n}\n", out);
}

struct error *baseline_write(const struct profile *profile, FILE *out) {
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *memory = must(open_memstream(&text, &size));
    put_profile(memory, profile);
    if (fclose(memory) != 0)
        return error_from_errno("cannot make the baseline");
    TRY(baseline_check_size(text, size));
    fwrite(text, 1, size, out);
    return NULL;
}
