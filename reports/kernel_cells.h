/* The columns with which tables of kernels begin, and tables of metrics. */
#pragma once

#include "reports/report.h"

// clang-format off
#define SHAPE_COLUMNS(kernels)                           \
    {"name", "Kernel", UNIT_TEXT},                       \
    {"total_ns", "Time", UNIT_NS, COLUMN_OPTIONAL},      \
    {"launches", "Launches", UNIT_COUNT, COLUMN_DETAIL}, \
    {"shape", "Shape", UNIT_TEXT, COLUMN_OPTIONAL},      \
    {"shape_id", "Shape id", UNIT_ID, COLUMN_DETAIL},    \
    device_column(kernels),                              \
    {"site", "Site", UNIT_TEXT, COLUMN_DETAIL}

#define MEASUREMENT_COLUMNS(kernels)                            \
    SHAPE_COLUMNS(kernels),                                     \
    {"method", "Method", UNIT_TEXT, COLUMN_DETAIL},             \
    {"kernel_id", "Counted launch", UNIT_ID, COLUMN_DETAIL},    \
    {"duration_ns", "Duration", UNIT_NS, COLUMN_DETAIL}
// clang-format on

/* People see it only if several GPUs ran kernels. */
struct column device_column(const struct kernel_set *kernels);

struct cell cell_kernel(const struct kernel *kernel);

/* Given a reason why some of its terms are unknown, a sum of zero is missing. */
struct cell cell_sum(double sum, const char *why_unknown);

/* These start a row with the cells of the columns above. */
void table_add_shape(struct table *table, const struct shape *shape, double launches,
                     double total_ns);
void table_add_measurement(struct table *table, const struct measurement *measurement);

/* A column whose key and unit are the metric's. A NULL title makes it a detail. */
struct column metric_column(enum metric metric, const char *title, unsigned flags);
/* Fills the row on from where it stands, for as long as the columns are metrics. Poor values
 * are coloured. */
void table_add_metrics(struct table *table, const struct measurement *measurement);

/* Such as "memory", shown as "memory (DRAM)". */
void table_add_bound(struct table *table, const struct measurement *measurement);

/* If kernels ran and none was measured, says why. */
void section_note_unmeasured(struct section *section, const struct kernel_set *kernels);
