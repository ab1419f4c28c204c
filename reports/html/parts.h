/* The parts of the page's data. Each adds its keys to `page`, which becomes the main block, and
 * writes its long lists to `out` as blocks of their own. */
#pragma once

#include "analyzer/timeline.h"
#include "reports/html/payload.h"
#include "reports/html/put.h"
#include "reports/report.h"

void put_run(json_t *page, const struct report *report, const struct time_split *split);
struct error *put_findings(json_t *page, const struct report *report);
/* The sections of the text report that have no view of their own. */
struct error *put_sections(json_t *page, const struct report *report);
/* Leaves out the tables that are only for scripts. */
void append_section(json_t *sections, const struct section *section);
struct error *put_kernels(json_t *page, const struct report *report, FILE *out);
/* `ceilings` has CEILING_COUNT entries. */
void put_ceilings(json_t *object, const double *ceilings);
struct error *put_memory(json_t *page, sqlite3 *db, FILE *out);
struct error *put_unified(json_t *page, sqlite3 *db, FILE *out);
/* With the flame graphs. */
struct error *put_stacks(json_t *page, sqlite3 *db, FILE *out);
struct error *put_source(json_t *page, sqlite3 *db, FILE *out);
struct error *put_timeline(json_t *page, const struct report *report,
                           const struct timeline *timeline, FILE *out);
