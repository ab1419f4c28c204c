#include "analyzer/durations.h"

struct error *durations_load(sqlite3 *db, struct durations *durations) {
    QUERY(rows, db,
          "SELECT s.function_id, h.low_ns, max(h.high_ns), total(h.launches) "
          "FROM shape_histogram h JOIN shapes s ON s.id = h.shape_id "
          "WHERE h.launches > 0 AND h.low_ns >= 0 AND h.high_ns > h.low_ns "
          "GROUP BY 1, 2 ORDER BY 1, 2");
    while (query_next(&rows))
        *VEC_ADD(&durations->buckets) = (struct duration_bucket){
            query_int(&rows, 0), query_real(&rows, 1), query_real(&rows, 2), query_real(&rows, 3)};
    return query_finish(&rows);
}
