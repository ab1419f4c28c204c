#include "analyzer/compare/baseline.h"

#include <jansson.h>
#include <strings.h>

#include "analyzer/compare/text_file.h"
#include "common/nearest.h"

#define MAX_CONTAINERS 300000
#define MAX_VALUES 1500000

/* The first failure sticks, and what is read after it is thrown away. */
struct parser {
    struct profile *profile;
    struct error *error;
    const char *place; /* The name of the kernel, range or site that is being read. */
};

static void fail(struct parser *parser, const char *key, const char *problem) {
    if (parser->error)
        return;
    parser->error = error_create(ERROR_INPUT, "\"%.80s\" %s", key, problem);
    if (parser->place)
        parser->error = error_context(parser->error, "in %.80s", parser->place);
}

/* Removes a member from its object, so that those which are left over can be found. The caller
 * owns it. Gives NULL if it is absent. */
static json_t *take(json_t *object, const char *key) {
    const char *spelling = key;
    json_t *value = json_object_get(object, key);
    for (void *at = json_object_iter(object); at && !value; at = json_object_iter_next(object, at))
        if (!strcasecmp(spelling = json_object_iter_key(at), key))
            value = json_object_iter_value(at);
    if (json_incref(value))
        json_object_del(object, spelling);
    return value;
}

static json_t *take_typed(struct parser *parser, json_t *object, const char *key, json_type type,
                          const char *problem) {
    json_auto_t *value = take(object, key);
    if (value && json_typeof(value) != type) {
        fail(parser, key, problem);
        return NULL;
    }
    return TAKE(value);
}

static char *take_text(struct parser *parser, json_t *object, const char *key) {
    json_auto_t *value = take_typed(parser, object, key, JSON_STRING, "must be text");
    return text_copy(json_string_value(value));
}

static char *need_text(struct parser *parser, json_t *object, const char *key) {
    char *text = take_text(parser, object, key);
    if (!text)
        fail(parser, key, "is missing");
    return text ?: text_copy("");
}

static bool take_flag(struct parser *parser, json_t *object, const char *key) {
    json_auto_t *value = take(object, key);
    if (value && !json_is_boolean(value))
        fail(parser, key, "must be true or false");
    return json_is_true(value);
}

static double as_number(struct parser *parser, const char *key, const json_t *value, double most) {
    double number = json_number_value(value);
    if (json_is_number(value) && number >= 0 && number <= most)
        return number;
    fail(parser, key, json_is_number(value) ? "is out of range" : "must be a number");
    return 0;
}

static double take_number(struct parser *parser, json_t *object, const char *key, double fallback,
                          double most) {
    json_auto_t *value = take(object, key);
    return value ? as_number(parser, key, value, most) : fallback;
}

static void take_triple(struct parser *parser, json_t *object, const char *key, int64_t out[3]) {
    json_auto_t *list = take_typed(parser, object, key, JSON_ARRAY, "must be a list");
    for (size_t i = 0; list && i < 3; i++)
        out[i] = as_number(parser, key, json_array_get(list, i), UINT32_MAX);
}

static void refuse_leftovers(struct parser *parser, json_t *object) {
    if (json_object_size(object))
        fail(parser, json_object_iter_key(json_object_iter(object)), "is no key of a baseline");
}

/* Calls `read` for each object of a list. */
static void take_list(struct parser *parser, json_t *object, const char *key, void *into,
                      void (*read)(struct parser *parser, json_t *item, void *into)) {
    json_auto_t *list = take_typed(parser, object, key, JSON_ARRAY, "must be a list");
    for (size_t i = 0; i < json_array_size(list) && !parser->error; i++) {
        json_t *item = json_array_get(list, i);
        if (json_is_object(item))
            read(parser, item, into);
        else
            fail(parser, key, "must be a list of objects");
    }
}

static struct reading as_reading(struct parser *parser, const char *key, json_t *value) {
    struct reading reading = reading_of(NAN, 0);
    int runs = parser->profile->runs;
    if (json_is_object(value)) {
        const char *outer = parser->place;
        AUTO_FREE char *place = text_format("%s of %s", key, outer);
        parser->place = place;
        reading.value = take_number(parser, value, "mean", NAN, BASELINE_LARGEST);
        reading.low = take_number(parser, value, "low", reading.value, BASELINE_LARGEST);
        reading.high = take_number(parser, value, "high", reading.value, BASELINE_LARGEST);
        reading.spread = take_number(parser, value, "spread", 0, BASELINE_LARGEST);
        reading.error = take_number(parser, value, "error", 0, BASELINE_LARGEST);
        runs = take_number(parser, value, "runs", runs, runs);
        refuse_leftovers(parser, value);
        parser->place = outer;
        if (isnan(reading.value))
            fail(parser, key, "has no \"mean\"");
        else if (reading.value < reading.low || reading.value > reading.high)
            fail(parser, key, "has a \"mean\" outside its \"low\" and \"high\"");
    } else if (!json_is_null(value))
        reading = reading_of(as_number(parser, key, value, BASELINE_LARGEST), 0);
    reading.runs = runs;
    return reading;
}

/* Where an owner keeps a measure, or NULL if it has none such. */
typedef struct reading *reading_slot(void *owner, enum measure measure);

static void refuse_measure(struct parser *parser, const char *key, reading_slot *slot,
                           void *owner) {
    struct nearest search = {key};
    for (int measure = 0; measure < MEASURE_COUNT; measure++)
        if (slot(owner, measure))
            nearest_consider(&search, measure_info(measure).name);
    AUTO_FREE char *problem = text_format("is unknown; the nearest name is \"%s\"", search.name);
    fail(parser, key, problem);
}

/* Reads all the members that are left as measures. */
static void read_measures(struct parser *parser, json_t *object, reading_slot *slot, void *owner) {
    enum measure measure = 0;
    for (void *at = json_object_iter(object); at && !parser->error;
         at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        measure = measure_find(key, measure);
        struct reading *reading = measure < MEASURE_COUNT ? slot(owner, measure) : NULL;
        if (!reading)
            refuse_measure(parser, key, slot, owner);
        else if (reading->runs)
            fail(parser, key, "is given twice");
        else
            *reading = as_reading(parser, key, json_object_iter_value(at));
    }
}

static struct reading *subject_slot(void *owner, enum measure measure) {
    return measure < MEASURE_TOTALS ? &((struct subject *)owner)->totals[measure] : NULL;
}

static struct reading *shape_slot(void *owner, enum measure measure) {
    return profile_shape_reading(owner, measure);
}

static struct reading *metric_slot(void *owner, enum measure measure) {
    return measure_needs_counters(measure)
               ? &((struct profile_measurement *)owner)->metrics[measure - MEASURE_FIRST_METRIC]
               : NULL;
}

static void read_subject(struct parser *parser, json_t *object, void *into) {
    subject_list *list = into;
    struct subject *subject = VEC_ADD(list);
    parser->place = subject->name = need_text(parser, object, "name");
    read_measures(parser, object, subject_slot, subject);
    parser->place = NULL;
}

static void read_measurement(struct parser *parser, json_t *object, void *into) {
    struct profile_shape *shape = into;
    if (shape->measurements.count == PROFILE_MAX_MEASUREMENTS)
        return fail(parser, "measurements", "is too long");
    if (!shape->measurements.count)
        VEC_RESERVE(&shape->measurements, 1);
    struct profile_measurement *measurement = VEC_ADD(&shape->measurements);
    if (!take_flag(parser, object, "sampled"))
        measurement->ordinals = need_text(parser, object, "counted");
    measurement->launches = take_number(parser, object, "stands_for", 0, BASELINE_LARGEST);
    measurement->duration_ns = take_number(parser, object, "duration_ns", 0, BASELINE_LARGEST);
    read_measures(parser, object, metric_slot, measurement);
}

static void read_shape(struct parser *parser, json_t *object, void *into) {
    struct profile_kernel *kernel = into;
    if (!kernel->shapes.count)
        VEC_RESERVE(&kernel->shapes, 1);
    struct profile_shape *shape = VEC_ADD(&kernel->shapes);
    struct launch_key *key = &shape->key;
    take_triple(parser, object, "grid", key->grid);
    take_triple(parser, object, "block", key->block);
    take_triple(parser, object, "cluster", key->cluster);
    key->dynamic_shared_bytes = take_number(parser, object, "dynamic_shared_bytes", 0, UINT32_MAX);
    key->device = take_number(parser, object, "device", 0, UINT32_MAX);
    key->twin = take_number(parser, object, "twin", 0, UINT32_MAX);
    take_list(parser, object, "measurements", shape, read_measurement);
    read_measures(parser, object, shape_slot, shape);
    if (!(shape->launches.value > 0))
        fail(parser, "launches", "must be above zero");
}

static void read_kernel(struct parser *parser, json_t *object, void *into) {
    struct profile_kernel *kernel = VEC_ADD(&((struct profile *)into)->kernels);
    parser->place = kernel->short_name = need_text(parser, object, "name");
    kernel->name = need_text(parser, object, "signature");
    kernel->mangled = need_text(parser, object, "mangled");
    kernel->site = take_text(parser, object, "site");
    kernel->faults = take_flag(parser, object, "faults");
    take_list(parser, object, "shapes", kernel, read_shape);
    if (!kernel->shapes.count)
        fail(parser, "shapes", "is missing");
    refuse_leftovers(parser, object);
    parser->place = NULL;
}

static void read_profile(struct parser *parser, json_t *root) {
    struct profile *profile = parser->profile;
    profile->command = take_text(parser, root, "command");
    profile->card = need_text(parser, root, "card");
    profile->window = take_text(parser, root, "window");
    profile->runs = take_number(parser, root, "runs", 0, PROFILE_MAX_RUNS);
    if (!profile->runs)
        fail(parser, "runs", "must be 1 or more");
    profile->ranges_left_off = take_flag(parser, root, "ranges_left_off");

    json_auto_t *ceilings = take_typed(parser, root, "ceilings", JSON_OBJECT, "must be an object");
    for (int i = 0; i < CEILING_COUNT; i++)
        profile->ceilings[i] =
            take_number(parser, ceilings, ceiling_keys[i], NAN, BASELINE_LARGEST);
    refuse_leftovers(parser, ceilings);

    json_auto_t *run = take_typed(parser, root, "run", JSON_OBJECT, "must be an object");
    parser->place = "the run";
    read_measures(parser, run, subject_slot, &profile->run);
    parser->place = NULL;
    take_list(parser, root, "kernels", profile, read_kernel);
    take_list(parser, root, "ranges", &profile->ranges, read_subject);
    take_list(parser, root, "sites", &profile->sites, read_subject);
    refuse_leftovers(parser, root);
    if (!run)
        fail(parser, "run", "is missing");
    if (!profile->kernels.count && profile->run.totals[MEASURE_LAUNCHES].value > 0)
        fail(parser, "kernels", "is missing");
    profile_sort(profile);
}

static struct error *check_format(json_t *root) {
    json_auto_t *magic = take(root, "format");
    json_auto_t *version = take(root, "version");
    if (!json_is_string(magic) || strcasecmp(json_string_value(magic), BASELINE_MAGIC) != 0)
        return error_create(ERROR_INPUT, "not a baseline; make one with `gpuprof baseline`");
    if (json_number_value(version) < 1)
        return error_create(ERROR_INPUT, "\"version\" must be a number from 1 up");
    if (json_number_value(version) > BASELINE_FORMAT)
        return error_create(ERROR_INPUT,
                            "a baseline of version %g, and this gpuprof reads version %d; upgrade "
                            "gpuprof",
                            json_number_value(version), BASELINE_FORMAT);
    return NULL;
}

struct error *baseline_check_size(const char *text, size_t size) {
    size_t containers = 0, values = 0;
    bool quoted = false;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\\')
            i++;
        else if (text[i] == '"')
            quoted = !quoted;
        else if (!quoted) {
            containers += text[i] == '{' || text[i] == '[';
            values += text[i] == ',';
        }
    }
    if (size > BASELINE_MAX_BYTES || containers > MAX_CONTAINERS || values > MAX_VALUES)
        return error_create(ERROR_INPUT,
                            "a baseline holds at most %s, %d objects and lists, and %d values",
                            FORMATTED(UNIT_BYTES, BASELINE_MAX_BYTES), MAX_CONTAINERS, MAX_VALUES);
    return NULL;
}

struct error *baseline_parse(const char *text, size_t size, struct profile **out) {
    TRY(baseline_check_size(text, size));
    TRY(text_file_begin(&text, &size));
    if (!size)
        return error_create(ERROR_INPUT, "the file is empty");
    json_error_t problem;
    json_auto_t *root =
        json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &problem);
    if (!root)
        return error_create(ERROR_INPUT, "line %d: not the JSON of a baseline: %s", problem.line,
                            problem.text);
    TRY(check_format(root));
    CLEANUP(profile_destroy_at) struct profile *profile = profile_create();
    struct parser parser = {profile};
    read_profile(&parser, root);
    if (!parser.error)
        *out = TAKE(profile);
    return parser.error;
}
