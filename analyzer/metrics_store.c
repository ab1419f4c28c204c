#include "analyzer/metrics_store.h"

#include "analyzer/kernels.h"

struct error *metrics_derive(sqlite3 *db) {
    TRY(db_execute(db, "DELETE FROM measurement_totals; DELETE FROM metric_values"));
    CLEANUP(kernel_set_destroy_at) struct kernel_set *set = NULL;
    TRY(kernel_set_load(db, &set));

    QUERY(totals, db, "INSERT INTO measurement_totals VALUES (?, ?, ?, ?)");
    QUERY(values, db, "INSERT INTO metric_values VALUES (?, ?, ?, ?)");
    VEC_FOREACH (item, &set->measurements) {
        const struct measurement *measurement = *item;
        QUERY_RUN(&totals, DB_INT(measurement->id), DB_REAL(measurement->launches),
                  DB_REAL(measurement->total_ns),
                  DB_TEXT(bound_words[measurement->roofline.bound]));
        for (int metric = 0; metric < METRIC_COUNT; metric++) {
            struct quantity quantity = measurement->metrics[metric];
            /* What is computed belongs to the shape, and is stored with it. */
            if (quantity_known(quantity) && quantity.method != METHOD_COMPUTED)
                QUERY_RUN(&values, DB_INT(measurement->id), DB_TEXT(metric_table[metric].name),
                          DB_REAL(quantity.value),
                          DB_REAL(quantity.method == METHOD_SAMPLED ? quantity.error : NAN));
        }
    }
    TRY(query_finish(&totals));
    return query_finish(&values);
}
