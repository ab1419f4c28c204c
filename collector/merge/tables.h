/* Which tables a merge copies, and what their columns mean. A table that is not listed is derived,
 * is a total that is added up again, or describes the capture as a whole. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What a table holds. A second run of the same program gives only the last two. */
enum table_part { PART_EVENTS, PART_COUNTERS, PART_SOURCE };

struct merged_table {
    const char *name;
    enum table_part part;
    /* Rows that are equal but for their id and these columns become one. NULL keeps every row. */
    const char *const *shared_but_for;
    const char *also_equal; /* An SQL expression that must be equal too. */
    const char *on_conflict;
};

/* A shared table comes before those that refer to it. */
extern const struct merged_table merged_tables[];
extern const size_t merged_table_count;

const struct merged_table *merged_table_named(const char *name);

/* The table whose ids a column holds, going by the column's name, or NULL. */
const struct merged_table *column_target(const struct merged_table *table, const char *column);
/* Whether it holds a moment, rather than a length of time. */
bool column_is_time(const char *column);
