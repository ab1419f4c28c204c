/* Captures are placed by the time of day at which they began. The clocks of two hosts can differ by
 * milliseconds, far more than a kernel takes. But a collective ends at nearly the same moment in
 * every rank, so where ranks ran the same collectives, those set one host's clock by another's. */
#include <sys/param.h>

#include "collector/merge/inputs.h"
#include "common/clock.h"
#include "common/collectives.h"

enum { MIN_COLLECTIVES = 8, MAX_COLLECTIVES = 1024 };
#define MAX_SCATTER_NS (100 * NS_PER_US)

struct collectives {
    int64_t total;
    size_t count;
    int64_t end_ns[MAX_COLLECTIVES]; /* Of the first ones. */
};

#define COLLECTIVE_SHAPES                                                                          \
    "(SELECT s.id FROM shapes s JOIN functions f ON f.id = s.function_id WHERE " SQL_IS_COLLECTIVE \
    ")"

static struct error *read_collectives(const struct input *input, struct collectives *out) {
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    TRY(db_open_capture(input->path, &db));
    TRY(db_read_int(db,
                    "SELECT total(launches) FROM shape_totals WHERE shape_id IN " COLLECTIVE_SHAPES,
                    &out->total));
    out->count = 0;
    if (out->total < MIN_COLLECTIVES)
        return NULL;
    QUERY(ends, db,
          "SELECT start_ns + duration_ns FROM launches WHERE shape_id IN " COLLECTIVE_SHAPES
          " LIMIT ?",
          DB_INT(MAX_COLLECTIVES));
    while (query_next(&ends))
        out->end_ns[out->count++] = MIN(MAX(query_int(&ends, 0), 0), input->wall_ns);
    return query_finish(&ends);
}

static int compare_times(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* How much later the same collectives end in `reference`, or DB_NULL if they are not the same. */
static int64_t median_lag(const struct collectives *reference, const struct collectives *own) {
    size_t count = own->count;
    if (own->total != reference->total || count != reference->count || count < MIN_COLLECTIVES)
        return DB_NULL;
    int64_t lags[MAX_COLLECTIVES];
    for (size_t i = 0; i < count; i++)
        lags[i] = reference->end_ns[i] - own->end_ns[i];
    qsort(lags, count, sizeof *lags, compare_times);
    return lags[count * 3 / 4] - lags[count / 4] > MAX_SCATTER_NS ? DB_NULL : lags[count / 2];
}

static const struct input *first_on_host(input_list *inputs, const char *host) {
    VEC_FOREACH (input, inputs)
        if (!input->base && strcmp(input->host, host) == 0)
            return input;
    return NULL;
}

static struct error *correct_hosts(input_list *inputs, const struct input *reference) {
    struct collectives expected = {.total = -1}, found;
    VEC_FOREACH (input, inputs) {
        if (input == reference || input != first_on_host(inputs, input->host) ||
            input->rank == reference->rank)
            continue;
        if (expected.total < 0)
            TRY(read_collectives(reference, &expected));
        TRY(read_collectives(input, &found));
        int64_t lag_ns = median_lag(&expected, &found);
        if (lag_ns == DB_NULL)
            continue;
        int64_t correction_ns = reference->shift_ns + lag_ns - input->shift_ns;
        VEC_FOREACH (neighbour, inputs)
            if (strcmp(neighbour->host, input->host) == 0)
                neighbour->shift_ns += correction_ns;
    }
    return NULL;
}

struct error *inputs_align(input_list *inputs, int64_t *start_unix_ns) {
    const struct input *reference = inputs->items[0].base ?: &inputs->items[0];
    reference = first_on_host(inputs, reference->host);
    VEC_FOREACH (input, inputs)
        input->shift_ns = input->start_unix_ns - reference->start_unix_ns;
    TRY(correct_hosts(inputs, reference));
    int64_t earliest_ns = 0;
    VEC_FOREACH (input, inputs)
        if (!input->base)
            earliest_ns = MIN(earliest_ns, input->shift_ns);
    VEC_FOREACH (input, inputs)
        input->shift_ns -= earliest_ns;
    *start_unix_ns = reference->start_unix_ns + earliest_ns;
    return NULL;
}
