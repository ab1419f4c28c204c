#include "inject/untraced.h"

#include <sys/param.h>

#include "inject/contexts.h"
#include "inject/functions.h"
#include "inject/shapes.h"
#include "inject/spool.h"

/* A thread is never given fewer, and CUPTI reports what it is given. */
enum { FEWEST_REGISTERS = 16 };

#define ATTRIBUTE(launch, name) \
    functions_attribute((launch)->function, CU_FUNC_ATTRIBUTE_##name, (launch)->context)

static uint32_t max_active_clusters(const struct launch *launch) {
    const uint32_t *grid = launch->size.grid, *block = launch->size.block;
    CUlaunchConfig plain = {
        grid[0], grid[1], grid[2], block[0], block[1], block[2], launch->size.dynamic_shared_bytes};
    int count = 0;
    driver.cuOccupancyMaxActiveClusters(&count, functions_load(launch->function, launch->context),
                                        launch->config ?: &plain);
    return (uint32_t)count;
}

uint32_t untraced_shape(const struct launch *launch) {
    /* Afresh: a carve-out may have been set since the shape's first launch. */
    struct function_traits traits = launch_learn(launch);
    uint32_t registers = ATTRIBUTE(launch, NUM_REGS);
    struct record_shape record = {.key = {
                                      .name = functions_find(launch->name).name,
                                      .device = (uint32_t)contexts_device(launch->context),
                                      .cluster = {ATTRIBUTE(launch, REQUIRED_CLUSTER_WIDTH),
                                                  ATTRIBUTE(launch, REQUIRED_CLUSTER_HEIGHT),
                                                  ATTRIBUTE(launch, REQUIRED_CLUSTER_DEPTH)},
                                      .static_shared_bytes = ATTRIBUTE(launch, SHARED_SIZE_BYTES),
                                      .dynamic_shared_bytes = launch->size.dynamic_shared_bytes,
                                      .registers = MAX(registers, FEWEST_REGISTERS),
                                      .local_bytes = traits.local_bytes,
                                      .carveout_pct = traits.carveout_pct,
                                      .cache_config = traits.cache_config,
                                  }};
    memcpy(record.key.grid, launch->size.grid, sizeof record.key.grid);
    memcpy(record.key.block, launch->size.block, sizeof record.key.block);
    const CUlaunchAttributeValue *own =
        functions_launch_attribute(launch->config, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
    if (own)
        memcpy(record.key.cluster, &own->clusterDim, sizeof record.key.cluster);
    if (record.key.cluster[0])
        record.max_active_clusters = max_active_clusters(launch);
    const struct shape *shape = shapes_find(record, launch->name);
    return shape ? shape->id : 0;
}

void untraced_write(const struct launch *launch, uint32_t shape, int64_t start_ns, int64_t end_ns,
                    uint32_t flags) {
    uint32_t stream = 0;
    bool per_thread = launch->stream == CU_STREAM_PER_THREAD;
    bool is_default = per_thread || launch->stream == CU_STREAM_LEGACY;
    if (cupti.GetStreamIdEx)
        cupti.GetStreamIdEx(launch->context, is_default ? NULL : launch->stream, per_thread,
                            &stream);
    if (shape)
        SPOOL_PUT(RECORD_KERNEL, record_kernel, .correlation = launch->correlation, .shape = shape,
                  .stream = stream, .start_ns = start_ns, .end_ns = end_ns, .flags = flags);
    else
        spool_loss(LOSS_DROPPED, 1);
}
