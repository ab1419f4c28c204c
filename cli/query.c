#include <string.h>

#include "cli/command.h"
#include "cli/output.h"
#include "common/alloc.h"
#include "common/nearest.h"
#include "common/prefix.h"
#include "db/open.h"
#include "reports/result_rows.h"

/* collector/schema/, as the build embeds it. */
extern const char capture_schema[];

#define TABLES_SQL "SELECT name FROM sqlite_temp_schema UNION ALL SELECT name FROM sqlite_schema"

/* What SQLite says of a name that it cannot find, and the names that it could have been. */
static const struct {
    const char *complaint, *names_sql;
} unknowns[] = {
    {"no such table: ", TABLES_SQL},
    {"no such column: ",
     "SELECT c.name FROM sqlite_temp_schema v, pragma_table_info(v.name, 'temp') c"},
};

static struct error *explain_failure(sqlite3 *db, const char *sql) {
    if (sqlite3_errcode(db) == SQLITE_NOMEM || sqlite3_errcode(db) == SQLITE_TOOBIG)
        return error_create(ERROR_INPUT, "the query needs too much memory: %s", sqlite3_errmsg(db));
    if (sqlite3_errcode(db) != SQLITE_ERROR && sqlite3_errcode(db) != SQLITE_MISMATCH)
        return db_error(db);
    AUTO_FREE char *message = text_copy(sqlite3_errmsg(db));
    for (size_t i = 0; i < COUNT_OF(unknowns); i++) {
        if (!starts_with(message, unknowns[i].complaint))
            continue;
        /* Newer versions of SQLite put a quoted name in quotes, with a hint after it. */
        char *name = message + strlen(unknowns[i].complaint);
        if (*name == '"') {
            memmove(name, name + 1, strlen(name));
            *strchrnul(name, '"') = '\0';
        }
        AUTO_FREE char *best = NULL;
        const char *dot = strrchr(name, '.');
        struct nearest search = {dot ? dot + 1 : name};
        QUERY(names, db, unknowns[i].names_sql);
        while (query_next(&names)) {
            nearest_consider(&search, query_text_or(&names, 0, ""));
            if (search.name != best) {
                free(best);
                search.name = best = text_copy(search.name);
            }
        }
        if (nearest_likely(&search) && search.distance > 0)
            return error_create(ERROR_INPUT, "%s: did you mean '%s'?", message, best);
        AUTO_FREE char *quoted = text_format("\"%s\"", name);
        if (strstr(sql, quoted))
            return error_create(ERROR_INPUT, "%s: if it is text, put it in single quotes", message);
    }
    return error_create(ERROR_INPUT, "the query failed: %s", message);
}

static struct error *prepare(sqlite3 *db, const char *sql, struct query *query) {
    const char *rest;
    if (sqlite3_prepare_v2(db, sql, -1, &query->statement, &rest) != SQLITE_OK)
        return explain_failure(db, sql);
    QUERY(second, db, rest);
    if (!query->statement || second.statement || second.error)
        return error_create(ERROR_INPUT, "give exactly one SQL statement");
    if (!sqlite3_stmt_readonly(query->statement) || !sqlite3_column_count(query->statement))
        return error_create(ERROR_INPUT, "query only reads: give a SELECT statement");
    if (sqlite3_bind_parameter_count(query->statement))
        return error_create(ERROR_INPUT, "the parameter %s has no value: write one in its place",
                            sqlite3_bind_parameter_name(query->statement, 1) ?: "?");
    return NULL;
}

static struct error *run_query(const struct arguments *arguments, int *status) {
    static void (*const writers[])(struct query *, FILE *) = {result_write_text, result_write_csv,
                                                              result_write_json};
    *status = EXIT_SUCCESS;
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    TRY(db_open_capture(arguments->operands[0], &db));
    TRY(db_admit_user_sql(db, capture_schema));
    CLEANUP(query_release) struct query query = {0};
    TRY(prepare(db, arguments->operands[1], &query));

    CLEANUP(output_release) struct output output = {0};
    TRY(output_open(&output, argument_text(arguments, "output")));
    writers[argument_format(arguments)](&query, output.stream);
    return query.error ? explain_failure(db, arguments->operands[1]) : output_commit(&output);
}

const struct command command_query = {
    .name = "query",
    .summary = "run SQL on a capture",
    .operands = "FILE SQL",
    .description =
        "Runs one SQLite SELECT statement on a capture, which it never changes. The views are "
        "capture, kernels, kernel_totals, memcpys, memsets, api_calls, ranges, allocations, "
        "page_faults, migrations, kernel_metrics, source_metrics and findings. Times are "
        "nanoseconds since the "
        "run began.",
    .examples = "gpuprof query app.db 'SELECT * FROM kernel_totals ORDER BY total_ns DESC'\n"
                "gpuprof query app.db --format csv 'SELECT * FROM kernel_metrics'",
    .options =
        (const struct option_info[]){
            {"format", 'f', OPTION_CHOICE, "FORMAT", "how to write the rows (default: text)",
             CHOICES("text", "csv", "json")},
            {"output", 'o', OPTION_FILE, "OUT", "write here, not to standard output"},
            {0},
        },
    .min_operands = 2,
    .max_operands = 2,
    .reads_captures = true,
    .run = run_query,
};
