/* --like: the launches that a baseline counted. See SETTING_LIKE in common/settings.h. */
#pragma once

#include "inject/counters/kernel.h"

void plan_load(const char *path);

/* A kernel's own copy of its entries, or NULL. A shape that the plan lacks takes the first entry of
 * its function, so that a kernel is still counted after its launch has been retuned. A name that
 * the plan lacks is looked up by the looser keys of common/mangled.h. Calls must not overlap. */
struct plan_entry *plan_for(struct kernel *kernel, const char *name);

/* What a launch is to be counted for, or NULL. Where the listed launches were not enough, later
 * ones follow at the same stride. `*at_once` is set if the baseline needed just this launch. */
struct variant *plan_variant(struct plan_entry *plan, uint32_t ordinal, bool *at_once);

/* That of the entry which has come least far. */
enum plan_progress { PLAN_OPEN, PLAN_GIVEN_UP, PLAN_COMPLETE };
enum plan_progress plan_progress(const struct plan_entry *plan);
