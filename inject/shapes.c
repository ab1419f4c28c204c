#include "inject/shapes.h"

#include "inject/counters/counters.h"
#include "inject/lock.h"
#include "inject/spool.h"
#include "inject/table.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table shapes;

const struct shape *shapes_find(const struct record_shape *record, const char *name) {
    LOCK(&lock);
    struct shape *shape = table_find(&shapes, &record->key, sizeof record->key);
    if (!shape && (shape = table_add(&shapes, &record->key, sizeof record->key, sizeof *shape))) {
        shape->id = spool_define(RECORD_SHAPE, record, sizeof *record, NULL, 0);
        shape->kernel = counters_shape_added(shape->id, &record->key, name);
    }
    return shape;
}
