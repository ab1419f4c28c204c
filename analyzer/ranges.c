#include "analyzer/ranges.h"

#include "analyzer/amount.h"

struct range_work range_work_read(const struct query *row, int column) {
    struct range_work work;
#define X(name) work.name = query_amount(row, column++);
    RANGE_WORK(X)
#undef X
    return work;
}

static struct error *load_nodes(sqlite3 *db, struct ranges *ranges) {
    QUERY(rows, db,
          "SELECT p.name, p.parent_id, n.*"
          " FROM range_nodes n CROSS JOIN range_paths p ON p.id = n.path_id"
          " ORDER BY n.position LIMIT ?",
          DB_INT(RANGES_LISTED));
    while (query_next(&rows))
        *VEC_ADD(&ranges->nodes) = (struct range_node){
            .name = text_copy(query_text_or(&rows, 0, "")),
            .parent_id = query_int(&rows, 1),
            .path_id = query_int(&rows, 3),
            .depth = query_amount(&rows, 4),
            .work = range_work_read(&rows, 5),
        };
    return query_finish(&rows);
}

struct error *ranges_load(sqlite3 *db, struct ranges *ranges) {
    TRY(db_read_int(db, "SELECT count(*) FROM range_paths", &ranges->path_count));
    TRY(load_nodes(db, ranges));
    QUERY(rows, db, "SELECT * FROM range_name_totals ORDER BY ranges DESC, rowid LIMIT ?",
          DB_INT(RANGES_LISTED));
    while (query_next(&rows))
        *VEC_ADD(&ranges->totals) =
            (struct range_total){text_copy(query_text_or(&rows, 0, "")), range_work_read(&rows, 1)};
    return query_finish(&rows);
}

void ranges_clear(struct ranges *ranges) {
    VEC_FOREACH (node, &ranges->nodes)
        free(node->name);
    VEC_FOREACH (total, &ranges->totals)
        free(total->name);
    VEC_FREE(&ranges->nodes);
    VEC_FREE(&ranges->totals);
}
