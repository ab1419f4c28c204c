#include "common/counters.h"

#include <stddef.h>

const struct counter_info counter_table[COUNTER_COUNT] = {
#define X(id, key, group, metric) {key, COUNTER_GROUP_##group, metric},
    COUNTERS(X)
#undef X
};
