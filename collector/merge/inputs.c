#include "collector/merge/inputs.h"

#include <inttypes.h>
#include <sys/param.h>

#include "collector/map.h"

/* Keeps sums of times from overflowing. */
#define LATEST_UNIX_NS (INT64_C(1) << 62)
#define LONGEST_RUN_NS (INT64_C(1) << 58)

static const char *const mode_words[] = {
    [MODE_MEMORY] = "memory", [MODE_STALLS] = "stalls", [MODE_TRACE] = "off",
    [MODE_AUTO] = "auto",     [MODE_ALL] = "all",       [MODE_SAMPLED] = "sampled",
};

#define FACT(key) "(SELECT value FROM capture WHERE key = '" key "')"

static struct error *survey(struct input *input) {
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    TRY(db_open_capture(input->path, &db));
    // clang-format off
    QUERY(facts, db,
          "SELECT " FACT("command") "," FACT("host") "," FACT("start_unix_ns") "," FACT("wall_ns") ","
          " coalesce(" FACT("source") "," FACT("counters") "),"
          " coalesce(" FACT("rank") ", (SELECT min(rank) FROM processes))," FACT("merged_runs"));
    // clang-format on
    if (!query_next(&facts))
        return query_finish(&facts);
    input->command = text_copy(query_text_or(&facts, 0, ""));
    input->host = text_copy(query_text_or(&facts, 1, ""));
    input->start_unix_ns = MIN(MAX(query_int(&facts, 2), 0), LATEST_UNIX_NS);
    input->wall_ns = MIN(MAX(query_int(&facts, 3), 0), LONGEST_RUN_NS);
    int mode = query_word(&facts, 4, mode_words, COUNT_OF(mode_words));
    input->mode = mode < 0 ? MODE_TRACE : mode;
    input->rank = query_int_or(&facts, 5, DB_NULL);
    input->runs = query_copy(&facts, 6)
                      ?: text_format("%s %" PRId64 " %s\n", input->host, input->start_unix_ns,
                                     query_text_or(&facts, 5, "-"));
    return NULL;
}

static int compare_inputs(const void *left, const void *right) {
    const struct input *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->start_unix_ns != b->start_unix_ns)
        return a->start_unix_ns < b->start_unix_ns ? -1 : 1;
    return strcmp(a->path, b->path);
}

static bool ran_together(const struct input *a, const struct input *b) {
    return a->start_unix_ns <= b->start_unix_ns + b->wall_ns &&
           b->start_unix_ns <= a->start_unix_ns + a->wall_ns;
}

static struct error *check_each_run_once(const input_list *inputs) {
    CLEANUP(map_clear) struct map holders = {0};
    VEC_FOREACH (input, inputs)
        for (const char *run = input->runs; *run;) {
            size_t length = strcspn(run, "\n");
            const struct input **holder = map_intern(&holders, run, length, sizeof input, NULL);
            if (*holder)
                return error_create(ERROR_INPUT,
                                    "%s and %s hold the same run, which would be counted twice",
                                    (*holder)->path, input->path);
            *holder = input;
            run += length + (run[length] == '\n');
        }
    return NULL;
}

static bool is_better_mode(const struct input *other, const struct input *input) {
    return other->rank == input->rank && other->mode > (input->base ?: input)->mode &&
           !ran_together(input, other);
}

static void find_base(struct input *input, const input_list *inputs) {
    VEC_FOREACH (other, inputs)
        if (is_better_mode(other, input) && strcmp(other->command, input->command) == 0)
            input->base = other;
}

const struct input *inputs_near_miss(const input_list *inputs, const struct input *input) {
    VEC_FOREACH (other, inputs)
        if (!input->base && is_better_mode(other, input))
            return other;
    return NULL;
}

struct error *inputs_survey(char *const *paths, size_t count, input_list *inputs) {
    for (size_t i = 0; i < count; i++) {
        struct input *input = VEC_ADD(inputs);
        input->path = paths[i];
        TRY(survey(input));
    }
    VEC_SORT(inputs, compare_inputs);
    TRY(check_each_run_once(inputs));
    VEC_FOREACH (input, inputs)
        find_base(input, inputs);
    VEC_FOREACH (input, inputs)
        while (input->base && input->base->base)
            input->base = input->base->base;
    return NULL;
}

void inputs_release(input_list *inputs) {
    VEC_FOREACH (input, inputs) {
        free(input->command);
        free(input->host);
        free(input->runs);
    }
    VEC_FREE(inputs);
}
