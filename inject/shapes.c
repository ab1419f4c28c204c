#include "inject/shapes.h"

#include "inject/counters/counters.h"
#include "inject/lock.h"
#include "inject/spool.h"
#include "inject/table.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table shapes;

const struct shape *shapes_find(struct record_shape record, const char *name) {
    uint32_t *cluster = record.key.cluster;
    if (cluster[0] * cluster[1] * cluster[2] <= 1)
        cluster[0] = cluster[1] = cluster[2] = record.max_active_clusters = 0;
    LOCK(&lock);
    struct shape *shape = table_find(&shapes, &record.key, sizeof record.key);
    if (!shape && (shape = table_add(&shapes, &record.key, sizeof record.key, sizeof *shape))) {
        shape->id = spool_define(RECORD_SHAPE, &record, sizeof record, NULL, 0);
        shape->kernel = counters_shape_added(shape->id, &record.key, name);
    } else if (shape && !shape->has_carve_out && record.shared_config_bytes) {
        /* The collector joins definitions with one key. */
        spool_define(RECORD_SHAPE, &record, sizeof record, NULL, 0);
    }
    if (shape && record.shared_config_bytes)
        shape->has_carve_out = true;
    return shape;
}
