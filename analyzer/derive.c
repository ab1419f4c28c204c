#include "analyzer/derive.h"

#include "analyzer/findings.h"
#include "analyzer/memory.h"
#include "analyzer/metrics_store.h"
#include "analyzer/occupancy.h"
#include "analyzer/ranges.h"
#include "analyzer/ranks.h"
#include "analyzer/sampled/sampled.h"
#include "analyzer/sweep/sweep.h"
#include "analyzer/unified.h"

/* A step may read what those before it wrote. */
static struct error *(*const steps[])(sqlite3 *db) = {
    /* Measurements from samples. */
    sampled_derive,

    /* Metrics from shapes and measurements. */
    occupancy_derive,
    metrics_derive,

    /* Digests of the events, and then the findings. */
    sweep_derive,
    ranges_derive,
    memory_derive,
    unified_derive,
    ranks_derive,
    findings_derive,
};

struct error *derive_all(sqlite3 *db) {
    TRY(db_execute(db, "SAVEPOINT derive"));
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        TRY(steps[i](db));
    return db_execute(db, "RELEASE derive");
}
