#include "collector/merge/inputs.h"

#include <sys/param.h>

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
          " coalesce(" FACT("rank") ", (SELECT min(rank) FROM processes))");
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

static struct error *find_base(struct input *input, input_list *inputs) {
    VEC_FOREACH (other, inputs) {
        if (other == input)
            continue;
        if (other->start_unix_ns == input->start_unix_ns && strcmp(other->host, input->host) == 0 &&
            (other->rank == input->rank || other->rank == DB_NULL || input->rank == DB_NULL))
            return error_create(ERROR_INPUT,
                                "%s and %s hold the same run, which would be counted twice",
                                input->path, other->path);
        if (other->rank == input->rank && other->mode > (input->base ?: input)->mode &&
            strcmp(other->command, input->command) == 0 && !ran_together(input, other))
            input->base = other;
    }
    return NULL;
}

struct error *inputs_survey(char *const *paths, size_t count, input_list *inputs) {
    for (size_t i = 0; i < count; i++) {
        struct input *input = VEC_ADD(inputs);
        input->path = paths[i];
        TRY(survey(input));
    }
    VEC_SORT(inputs, compare_inputs);
    VEC_FOREACH (input, inputs)
        TRY(find_base(input, inputs));
    VEC_FOREACH (input, inputs)
        while (input->base && input->base->base)
            input->base = input->base->base;
    return NULL;
}

void inputs_release(input_list *inputs) {
    VEC_FOREACH (input, inputs) {
        free(input->command);
        free(input->host);
    }
    VEC_FREE(inputs);
}
