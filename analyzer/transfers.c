#include "analyzer/transfers.h"

#include "analyzer/units.h"
#include "common/clock.h"

struct error *transfer_kinds_load(sqlite3 *db, transfer_kinds *kinds) {
    /* The last column is the bytes that have no time. CROSS JOIN fixes the order of the loops, so
     * only a capture that lost some times pays for the scan. */
    QUERY(rows, db,
          "WITH untimed AS MATERIALIZED ("
          " SELECT direction, pageable IS 1 AS pageable, total(bytes) AS bytes"
          " FROM capture CROSS JOIN transfers"
          " WHERE key = 'zero_time_records' AND value > 0 AND duration_ns IS NULL GROUP BY 1, 2)"
          "SELECT direction, pageable IS 1, total(transfers), total(bytes), total(total_ns),"
          " (SELECT total(u.bytes) FROM untimed u"
          "  WHERE u.direction IS t.direction AND u.pageable = (t.pageable IS 1))"
          " FROM transfer_totals t GROUP BY 1, 2 ORDER BY 5 DESC, 1, 2");
    while (query_next(&rows)) {
        int direction = query_word(&rows, 0, direction_words, DIRECTION_COUNT);
        if (direction < 0)
            continue;
        struct transfer_kind *kind = VEC_ADD(kinds);
        *kind = (struct transfer_kind){direction, query_int(&rows, 1), query_real(&rows, 2),
                                       query_real(&rows, 3), query_real(&rows, 4)};
        kind->bytes_per_s = ratio(kind->bytes - query_real(&rows, 5), kind->total_ns / NS_PER_S);
    }
    return query_finish(&rows);
}
