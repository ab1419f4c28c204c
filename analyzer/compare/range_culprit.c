/* Finds the kernel or the line behind a total of one name of ranges. A profile does not keep what
 * each range holds, so this goes back to the capture. */
#include "analyzer/compare/comparison.h"
#include "db/open.h"
#include "db/query.h"

#define KERNELS(amount)                                                                         \
    "SELECT origin_id, mangled, " amount " FROM launch_totals JOIN shapes s ON s.id = shape_id" \
    " JOIN functions f ON f.id = s.function_id"
#define TRANSFERS(amount, direction) \
    "SELECT origin_id, NULL, " amount " FROM transfer_totals WHERE direction IS " direction
#define CALLS(class)                                                                    \
    "SELECT origin_id, NULL, calls FROM call_totals JOIN origins o ON o.id = origin_id" \
    " WHERE api_class = '" class "'"

static const char *const parts_of[MEASURE_TOTALS] = {
    [MEASURE_LAUNCHES] = KERNELS("launches"),
    [MEASURE_KERNEL_TIME] = KERNELS("total_ns"),
    [MEASURE_COPIES] = TRANSFERS("transfers", "NOT NULL"),
    [MEASURE_COPY_BYTES] = TRANSFERS("bytes", "NOT NULL"),
    [MEASURE_COPY_TIME] = TRANSFERS("total_ns", "NOT NULL"),
    [MEASURE_MEMSETS] = TRANSFERS("transfers", "NULL"),
    [MEASURE_SYNCS] = CALLS("sync"),
    [MEASURE_ALLOCATIONS] = CALLS("alloc"),
};

static const struct kernel_pair *find_kernel(const struct comparison *comparison,
                                             const char *mangled) {
    VEC_FOREACH (pair, &comparison->kernels)
        if (mangled && pair->after && strcmp(pair->after->mangled, mangled) == 0)
            return pair;
    return NULL;
}

struct error *comparison_range_culprit(const struct comparison *comparison, const char *range,
                                       enum measure measure, struct culprit suspect,
                                       struct culprit *culprit, char **site) {
    if (!parts_of[measure])
        return NULL;
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    TRY(db_open_capture(comparison->after->path, &db));
    AUTO_FREE char *sql = text_format(
        "WITH RECURSIVE parts(origin_id, mangled, amount) AS (%s),"
        " above(path_id, parent_id, name) AS (SELECT id, parent_id, name FROM range_paths UNION"
        "  SELECT a.path_id, p.parent_id, p.name FROM above a"
        "  JOIN range_paths p ON p.id = a.parent_id WHERE a.name IS NOT ?1)"
        " SELECT mangled, k.site, total(amount) AS of_site,"
        "  total(total(amount)) OVER (PARTITION BY mangled) AS of_kernel"
        " FROM parts JOIN origins o ON o.id = origin_id LEFT JOIN stacks k ON k.id = o.stack_id"
        " WHERE o.range_path_id IN (SELECT path_id FROM above WHERE name = ?1) GROUP BY 1, 2"
        " ORDER BY coalesce(mangled = ?2, k.site = ?3, 0) DESC, of_kernel DESC, of_site DESC,"
        "  1, 2 LIMIT 1",
        parts_of[measure]);
    QUERY(row, db, sql, DB_TEXT(range),
          DB_TEXT(suspect.kernel ? suspect.kernel->kernel->mangled : NULL),
          DB_TEXT(suspect.kernel ? NULL : suspect.site));
    if (query_next(&row)) {
        *site = query_copy(&row, 1);
        *culprit =
            comparison_blame(comparison, find_kernel(comparison, query_text(&row, 0)), *site);
    }
    return query_finish(&row);
}
