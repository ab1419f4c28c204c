#include "analyzer/transfers.h"

#include "analyzer/units.h"
#include "common/clock.h"

struct error *transfer_kinds_load(sqlite3 *db, transfer_kinds *kinds) {
    QUERY(rows, db,
          "SELECT direction, pageable IS 1, total(transfers), total(bytes), total(total_ns),"
          " total(bytes) FILTER (WHERE total_ns IS NOT NULL)"
          " FROM transfer_totals GROUP BY 1, 2 ORDER BY 5 DESC, 1, 2");
    while (query_next(&rows)) {
        int direction = query_word(&rows, 0, direction_words, DIRECTION_COUNT);
        if (direction < 0)
            continue;
        struct transfer_kind *kind = VEC_ADD(kinds);
        *kind = (struct transfer_kind){direction, query_int(&rows, 1), query_real(&rows, 2),
                                       query_real(&rows, 3), query_real(&rows, 4)};
        kind->bytes_per_s = ratio(query_real(&rows, 5), kind->total_ns / NS_PER_S);
    }
    return query_finish(&rows);
}
