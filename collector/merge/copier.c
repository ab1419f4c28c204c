#include "collector/merge/copier.h"

#include <sys/param.h>

#include "collector/map.h"
#include "collector/merge/recount.h"
#include "common/prefix.h"
#include "common/record_source.h"

/* Ids are added to each other, so a capture's own must be far from overflowing. */
#define MAX_ID (INT64_C(1) << 40)

struct column_plan {
    struct table_copy *target; /* The table whose ids it holds, or NULL. */
    bool is_time, is_key;
    int type;
};

struct table_copy {
    const struct merged_table *table;
    char *select;
    struct rows *rows;
    size_t width;
    struct column_plan columns[MAX_COLUMNS];
    bool has_id; /* As its first column. */
    recount_row *recount;

    bool is_copied;     /* From the current input. */
    int64_t offset;     /* Unless shared: what to add to the input's ids. */
    int64_t last_id;    /* The highest id in the output. */
    struct map new_ids; /* If shared: from the input's ids. */
    struct map known;   /* If shared: from key cells to an id. */
};

struct copier {
    struct row_sink sink;
    struct table_copy *tables;
    struct recount recount;
    struct map texts; /* Equal texts have equal cells, which last until the end. */
    int64_t shift_ns;
    /* Which of one program's inputs gave a function its stalls, or its other counts by line. */
    struct map line_givers;
    int64_t input_number;
};

static struct table_copy *copy_of(const struct copier *copier, const struct merged_table *table) {
    return table ? &copier->tables[table - merged_tables] : NULL;
}

static bool is_listed(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

/* The columns come from the output, whose schema is ours. */
static struct error *plan_table(struct copier *copier, struct table_copy *copy) {
    const struct merged_table *table = copy->table;
    QUERY(names, copier->sink.db, "SELECT name FROM pragma_table_info(?)", DB_TEXT(table->name));
    AUTO_FREE char *list = NULL;
    for (; copy->width < MAX_COLUMNS && query_next(&names); copy->width++) {
        const char *name = query_text(&names, 0);
        bool is_id = strcmp(name, "id") == 0;
        copy->has_id |= is_id;
        copy->columns[copy->width] = (struct column_plan){
            copy_of(copier, column_target(table, name)), column_is_time(name),
            table->shared_but_for && !is_id && !is_listed(name, table->shared_but_for)};
        AUTO_FREE char *before = list;
        list = before ? text_format("%s, %s", before, name) : text_copy(name);
    }
    TRY(query_finish(&names));
    copy->select =
        text_format("SELECT %s, %s FROM %s", list, table->also_equal ?: "NULL", table->name);
    copy->rows = rows_create(&copier->sink, table->name, list, table->on_conflict);
    for (size_t i = 0; i < copy->width; i++)
        copy->columns[i].type = rows_type(copy->rows, i);
    copy->recount = recount_for(table->name);
    return NULL;
}

struct copier *copier_create(sqlite3 *db) {
    struct copier *copier = NEW(struct copier, 1);
    copier->sink.db = db;
    copier->recount.totals = totals_create(&copier->sink);
    copier->tables = NEW(struct table_copy, merged_table_count);
    for (size_t i = 0; i < merged_table_count; i++) {
        copier->tables[i].table = &merged_tables[i];
        row_sink_check(&copier->sink, plan_table(copier, &copier->tables[i]));
    }
    copy_of(copier, merged_table_named("devices"))->last_id = -1; /* They count from 0. */
    return copier;
}

void copier_destroy(struct copier *copier) {
    if (!copier)
        return;
    for (size_t i = 0; i < merged_table_count; i++) {
        free(copier->tables[i].select);
        map_clear(&copier->tables[i].new_ids);
        map_clear(&copier->tables[i].known);
    }
    free(copier->tables);
    totals_destroy(copier->recount.totals);
    map_clear(&copier->recount.stream_devices);
    row_sink_release(&copier->sink);
    map_clear(&copier->texts);
    map_clear(&copier->line_givers);
    free(copier);
}

static int64_t new_id(const struct table_copy *copy, int64_t id) {
    if (!copy->table->shared_but_for)
        return copy->is_copied && id > 0 && id < MAX_ID ? id + copy->offset : CELL_NULL;
    const int64_t *found = map_find(&copy->new_ids, &id, sizeof id);
    return found ? *found : CELL_NULL;
}

static void merged_frame(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    sqlite3_result_int64(context, new_id(sqlite3_user_data(context), sqlite3_value_int64(*values)));
}

static int64_t read_cell(struct copier *copier, const struct column_plan *plan,
                         sqlite3_value *value) {
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return CELL_NULL;
    if (plan->type == SQLITE_FLOAT)
        return cell_real(sqlite3_value_double(value));
    if (plan->type == SQLITE_TEXT) {
        const char *text = (const char *)sqlite3_value_text(value) ?: "";
        return cell_text(map_key(map_intern(&copier->texts, text, strlen(text), 0, NULL)));
    }
    int64_t number = sqlite3_value_int64(value);
    if (plan->target)
        return new_id(plan->target, number);
    return plan->is_time && __builtin_add_overflow(number, copier->shift_ns, &number) ? CELL_NULL
                                                                                      : number;
}

/* Gives the row its id, and returns false if an equal row has it already. */
static bool share_row(struct copier *copier, struct table_copy *copy, sqlite3_stmt *row,
                      int64_t *cells) {
    int64_t key[MAX_COLUMNS + 1];
    size_t size = 0;
    for (size_t i = 0; i < copy->width; i++)
        if (copy->columns[i].is_key)
            key[size++] = cells[i];
    key[size++] = read_cell(copier, &(struct column_plan){.type = SQLITE_TEXT},
                            sqlite3_column_value(row, (int)copy->width));
    bool added;
    int64_t *id = map_intern(&copy->known, key, size * sizeof *key, sizeof *id, &added);
    if (added)
        *id = copy->last_id + 1;
    int64_t old_id = sqlite3_column_int64(row, 0);
    *(int64_t *)map_intern(&copy->new_ids, &old_id, sizeof old_id, sizeof *id, NULL) = *id;
    cells[0] = *id;
    return added;
}

/* Counts by line are sums over a run, so those of a second run of the program must not be added. */
static bool repeats_lines(struct copier *copier, const int64_t *cells) {
    const struct { int64_t function, pc_offset, file, line, metric; } *row = (const void *)cells;
    const char *metric = row->metric == CELL_NULL ? NULL : (const char *)(intptr_t)row->metric;
    bool is_stall = starts_with(metric, STALL_PREFIX);
    int64_t key[] = {row->function, is_stall};
    int64_t *giver = map_intern(&copier->line_givers, key, sizeof key, sizeof *giver, NULL);
    *giver = *giver ?: copier->input_number;
    return *giver != copier->input_number;
}

static struct error *copy_table(struct copier *copier, struct table_copy *copy, sqlite3 *input) {
    QUERY(rows, input, copy->select);
    int64_t cells[MAX_COLUMNS] = {0};
    bool has_lines = strcmp(copy->table->name, "instruction_metrics") == 0;
    while (!copier->sink.failure && query_next(&rows)) {
        for (size_t i = 0; i < copy->width; i++)
            cells[i] =
                read_cell(copier, &copy->columns[i], sqlite3_column_value(rows.statement, (int)i));
        if (copy->table->shared_but_for && !share_row(copier, copy, rows.statement, cells))
            continue;
        if (cells[0] == CELL_NULL && (copy->has_id || copy->table->on_conflict))
            continue;
        if (has_lines && repeats_lines(copier, cells))
            continue;
        if (copy->has_id)
            copy->last_id = MAX(copy->last_id, cells[0]);
        rows_add(copy->rows, cells, copy->width);
        if (copy->recount)
            copy->recount(&copier->recount, cells);
    }
    return query_finish(&rows);
}

/* A shape that one capture could not count has no need of a reason if another did. */
static struct error *clear_skip_reasons(struct copier *copier, sqlite3 *input) {
    struct table_copy *shapes = copy_of(copier, merged_table_named("shapes"));
    rows_flush(shapes->rows);
    QUERY(counted, input,
          "SELECT id FROM shapes WHERE skip_reason IS NULL"
          " AND id IN (SELECT shape_id FROM measurements WHERE method = 'exact')");
    QUERY(update, copier->sink.db, "UPDATE shapes SET skip_reason = NULL WHERE id = ?");
    while (query_next(&counted))
        QUERY_RUN(&update, DB_INT(new_id(shapes, query_int(&counted, 0))));
    TRY(query_finish(&counted));
    return query_finish(&update);
}

struct error *copier_add(struct copier *copier, sqlite3 *input, enum table_part first_part,
                         int64_t shift_ns) {
    copier->shift_ns = shift_ns;
    copier->input_number++;
    if (first_part == PART_EVENTS)
        map_clear(&copier->line_givers);
    struct table_copy *end = copier->tables + merged_table_count;
    for (struct table_copy *copy = copier->tables; copy < end; copy++) {
        copy->is_copied = copy->table->part >= first_part;
        copy->offset = copy->last_id;
        if (copy->is_copied)
            map_clear(&copy->new_ids);
    }
    sqlite3_create_function(input, "merged_frame", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                            copy_of(copier, merged_table_named("frames")), merged_frame, NULL,
                            NULL);
    for (struct table_copy *copy = copier->tables; copy < end; copy++)
        if (copy->is_copied)
            TRY(copy_table(copier, copy, input));
    if (first_part <= PART_COUNTERS)
        TRY(clear_skip_reasons(copier, input));
    return TAKE(copier->sink.failure);
}

struct error *copier_finish(struct copier *copier) {
    totals_write(copier->recount.totals);
    row_sink_flush(&copier->sink);
    return TAKE(copier->sink.failure);
}
