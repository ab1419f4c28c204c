/* The sections of `gpuprof report`. Each is laid out by one file of reports/sections/. */
#pragma once

#include "analyzer/kernels.h"
#include "reports/document.h"

/* What sections are made from. */
struct report {
    sqlite3 *db;
    const char *path;                 /* As the user gave it, for the commands that notes show. */
    const struct kernel_set *kernels; /* With the run's facts and devices, in `capture`. */
    bool brief;                       /* For the short summary that ends a run. */
    bool by_name;                     /* The user asked for this section, so show more rows. */
    bool for_people;                  /* As in `struct document`. */
};

struct section_info {
    const char *key;
    const char *title;
    /* Adds nothing if the capture has nothing of the kind. */
    struct error *(*build)(const struct report *report, struct section *section);
    bool in_brief;
};

/* In the order of a report. Ends with an entry whose key is NULL. */
extern const struct section_info section_table[];

/* How many rows of a long table people should see. */
size_t report_row_limit(const struct report *report);

/* Lays out the section with this key, after the notices, or all of them if it is NULL. */
struct error *report_build(const struct report *report, const char *key, struct document **out);

/* Writes the short summary that ends a run. */
struct error *report_write_brief(sqlite3 *db, const char *path, FILE *out);
