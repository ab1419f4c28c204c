#include "analyzer/sampled/sampled.h"

static const char NOT_IN_SAMPLES[] = "the samples cannot determine it";

static void read_counters(struct query *rows, struct sampled_group *group) {
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        group->counters[counter] = (struct quantity){NAN, .missing = NOT_IN_SAMPLES};
    while (query_next(rows))
        for (int counter = 0; counter < COUNTER_COUNT; counter++)
            if (strcmp(query_text_or(rows, 0, ""), counter_table[counter].key) == 0)
                group->counters[counter] =
                    (struct quantity){query_real(rows, 1), query_real(rows, 2), METHOD_SAMPLED};
}

static struct error *load_groups(sqlite3 *db, struct sampled *sampled) {
    QUERY(rows, db,
          "SELECT g.id, p.name, first_shape_id, last_shape_id, kernels, passes, duration_ns,"
          " 1.0 * passes * duration_ns AS total_ns"
          " FROM sampled_groups g LEFT JOIN range_paths p ON p.id = g.range_path_id"
          " ORDER BY total_ns DESC, g.id");
    QUERY(values, db, "SELECT counter, value, error FROM sampled_group_values WHERE group_id = ?");
    while (query_next(&rows)) {
        struct sampled_group *group = VEC_ADD(&sampled->groups);
        *group = (struct sampled_group){
            query_copy(&rows, 1), query_int(&rows, 2),  query_int(&rows, 3), query_real(&rows, 4),
            query_real(&rows, 5), query_real(&rows, 6), query_real(&rows, 7)};
        QUERY_RESTART(&values, DB_INT(query_int(&rows, 0)));
        read_counters(&values, group);
    }
    TRY(query_finish(&values));
    return query_finish(&rows);
}

struct error *sampled_load(sqlite3 *db, struct sampled *sampled) {
    TRY(load_groups(db, sampled));
    QUERY(rows, db,
          "SELECT cause, count(*), total(duration_ns) FROM sample_gaps GROUP BY 1 ORDER BY 3 DESC");
    while (query_next(&rows))
        *VEC_ADD(&sampled->gaps) =
            (struct sampled_gaps){query_copy(&rows, 0), query_real(&rows, 1), query_real(&rows, 2)};
    return query_finish(&rows);
}

void sampled_clear(struct sampled *sampled) {
    VEC_FOREACH (group, &sampled->groups)
        free(group->range);
    VEC_FOREACH (gaps, &sampled->gaps)
        free(gaps->cause);
    VEC_FREE(&sampled->groups);
    VEC_FREE(&sampled->gaps);
}
