/* What to fix first: the ranked findings, as the derive step stored them. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/vec.h"

struct kernel_set;

/* Ids are 0, and texts NULL, where they do not apply. */
struct finding {
    char *rule;           /* Such as "uncoalesced_access". */
    char *title;          /* Such as "Uncoalesced access". */
    char *section;        /* The report section that holds its evidence. */
    char *subject;        /* The kernel, call or allocation. */
    char *short_subject;  /* The same, with a kernel's name made readable. */
    char *site;           /* The line to change. */
    bool is_priced;       /* False, and both times 0, if the capture has no times to go by. */
    int64_t saving_ns;    /* The estimate, for the whole run. At most `stake_ns`. */
    int64_t stake_ns;     /* All the time that the flaw touches. */
    char *evidence, *fix; /* A sentence each. */
    char *command;        /* A run that would find the kernel's own line. */
    int64_t function_id, shape_id, stack_id, allocation_id;
};

struct findings {
    VEC(struct finding) list; /* Failed allocations first, then by saving, most first. */
};

/* Fills a zeroed `findings`. Clear it afterwards, whether or not this fails. */
struct error *findings_load(sqlite3 *db, const struct kernel_set *kernels,
                            struct findings *findings);
void findings_clear(struct findings *findings);

/* The last derive step. Runs every rule, and fills `findings`. */
struct error *findings_derive(sqlite3 *db);

/* For a sentence that names a site after "in". */
static inline const char *site_or_unknown(const char *site) {
    return site ?: "code of unknown source";
}
