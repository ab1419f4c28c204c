/* Plays a program of one thread and one stream, and records it as a capture would. */
#pragma once

#include "analyzer/findings.h"
#include "tests/support/capture.h"

#define US INT64_C(1000)
#define MS INT64_C(1000000)
#define MIB (INT64_C(1) << 20)

/* Each call takes this long, and its work can start LATENCY_NS after the call did. */
#define CALL_NS (3 * US)
#define LATENCY_NS (5 * US)

struct script {
    sqlite3 *db;
    int64_t host_ns, gpu_ns; /* When each is next free. */
    struct findings findings;
};

#define SCRIPT(name) CLEANUP(script_clear) struct script name = script_start()
struct script script_start(void);
void script_clear(struct script *script);

/* The origin of a call at this site, whose id is that of its stack too. */
int64_t script_origin(struct script *script, const char *site, const char *api,
                      enum api_class api_class);

void script_launch(struct script *script, const char *site, int64_t duration_ns);
/* A launch that the profiler waits for and counts, which takes it `profiler_ns` more. */
void script_counted_launch(struct script *script, const char *site, int64_t duration_ns,
                           int64_t profiler_ns);
/* A pageable copy blocks. */
void script_copy(struct script *script, const char *site, enum direction direction, bool pageable,
                 int64_t bytes, int64_t duration_ns);
void script_sync(struct script *script, const char *site);
/* Returns the origin. */
int64_t script_call(struct script *script, const char *site, const char *api,
                    enum api_class api_class, int64_t duration_ns);

/* Makes the totals, derives, and loads `findings`. */
void script_finish(struct script *script);
void derive_findings(sqlite3 *db, struct findings *findings);

/* The first finding of a rule, or NULL. */
const struct finding *find_finding(const struct findings *findings, const char *rule);
int64_t read_number(sqlite3 *db, const char *sql);
/* From 0 to below `limit`. */
int64_t random_below(unsigned *seed, int64_t limit);
