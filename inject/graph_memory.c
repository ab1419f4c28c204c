#include "inject/graph_memory.h"

#include <stdatomic.h>

#include "inject/blocks.h"
#include "inject/lock.h"
#include "inject/pools.h"
#include "inject/spool.h"
#include "inject/table.h"
#include "inject/thread.h"

struct step {
    CUdeviceptr address;
    uint64_t bytes; /* 0 for a free. */
    int device;
};

/* In the order in which the nodes were added, which is the order of the calls under capture. */
struct steps {
    struct step *items;
    size_t count;
};

#define STEP_FOREACH(step, steps) \
    for (const struct step *step = (steps)->items; step < (steps)->items + (steps)->count; step++)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table graphs; /* Of `struct steps`, by executable graph. */
static _Atomic size_t graph_count;

static bool add_step(struct steps *steps, struct step step) {
    struct step *items = reallocarray(steps->items, steps->count + 1, sizeof step);
    if (!items)
        return false;
    steps->items = items;
    items[steps->count++] = step;
    return true;
}

static bool read_graph(struct steps *steps, CUgraph graph);

static bool read_node(struct steps *steps, CUgraphNode node) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY; /* For one that the driver will not name. */
    CUDA_MEM_ALLOC_NODE_PARAMS block;
    CUdeviceptr address;
    CUgraph child;
    driver.cuGraphNodeGetType(node, &type);
    switch (type) {
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return driver.cuGraphMemAllocNodeGetParams(node, &block) == CUDA_SUCCESS &&
               add_step(steps,
                        (struct step){block.dptr, block.bytesize, block.poolProps.location.id});
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return driver.cuGraphMemFreeNodeGetParams(node, &address) == CUDA_SUCCESS &&
               add_step(steps, (struct step){address});
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return driver.cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS &&
               read_graph(steps, child);
    default:
        return true;
    }
}

static bool read_graph(struct steps *steps, CUgraph graph) {
    size_t count = 0;
    if (driver.cuGraphGetNodes(graph, NULL, &count) != CUDA_SUCCESS)
        return false;
    if (!count)
        return true;
    AUTO_FREE CUgraphNode *nodes = calloc(count, sizeof(CUgraphNode));
    bool is_read = nodes && driver.cuGraphGetNodes(graph, nodes, &count) == CUDA_SUCCESS;
    for (size_t i = 0; i < count && is_read; i++)
        is_read = read_node(steps, nodes[i]);
    return is_read;
}

static struct steps *find(CUgraphExec executable) {
    return table_find(&graphs, &executable, sizeof(CUgraphExec));
}

static void forget(CUgraphExec executable) {
    LOCK(&lock);
    struct steps *steps = find(executable);
    if (!steps)
        return;
    free(steps->items);
    table_remove(&graphs, steps);
    graph_count--;
}

static bool keep(CUgraphExec executable, struct steps *steps) {
    LOCK(&lock);
    struct steps *kept = table_add(&graphs, &executable, sizeof(CUgraphExec), sizeof *kept);
    if (!kept)
        return false;
    *kept = (struct steps){TAKE(steps->items), steps->count};
    graph_count++;
    return true;
}

/* The handle may be that of a graph which went with its context. */
static void learn(CUgraphExec executable, CUgraph graph) {
    struct steps steps = {0};
    forget(executable);
    if (!read_graph(&steps, graph) || (steps.count && !keep(executable, &steps)))
        spool_loss(LOSS_DROPPED, 1);
    free(steps.items);
}

/* The parameters of the other ways to instantiate, and to update, begin the same way. */
void graph_memory_instantiated(const struct call *call) {
    const cuGraphInstantiateWithFlags_params *params = call->params;
    if (call->result == CUDA_SUCCESS)
        learn(*params->phGraphExec, params->hGraph);
}

void graph_memory_updated(const struct call *call) {
    const cuGraphExecUpdate_v2_params *params = call->params;
    if (call->result == CUDA_SUCCESS)
        learn(params->hGraphExec, params->hGraph);
}

void graph_memory_destroying(const struct call *call) {
    forget(((const cuGraphExecDestroy_params *)call->params)->hGraphExec);
}

static void release(const struct step *step, uint32_t origin, int64_t time_ns) {
    struct block_name name = {step->address};
    blocks_release(name, blocks_serial(name), origin, time_ns);
}

static struct record_alloc describe(const struct step *step, uint32_t origin, int64_t time_ns) {
    pools_add_graphs(step->device);
    return (struct record_alloc){.origin = origin,
                                 .address = step->address,
                                 .bytes = step->bytes,
                                 .time_ns = time_ns,
                                 .device = step->device,
                                 .kind = MEMORY_POOLED};
}

/* A nanosecond apart, which keeps their order. A graph whose own blocks are still live can only be
 * launched if it frees them first. */
static void take_steps(const struct steps *steps, uint32_t origin, int64_t time_ns) {
    STEP_FOREACH (step, steps)
        if (step->bytes)
            release(step, origin, time_ns);
    STEP_FOREACH (step, steps) {
        if (step->bytes) {
            struct record_alloc record = describe(step, origin, ++time_ns);
            blocks_add(&record, NULL);
        } else {
            release(step, origin, ++time_ns);
        }
    }
}

/* What was asked for is the most that the graph holds at once. */
static void fail_steps(const struct steps *steps, uint32_t origin, int64_t time_ns) {
    struct table sizes = {0};
    struct step most = {0};
    uint64_t held = 0;
    STEP_FOREACH (step, steps) {
        uint64_t *size =
            table_find(&sizes, &step->address, sizeof step->address)
                ?: table_add(&sizes, &step->address, sizeof step->address, sizeof *size);
        if (!size)
            break;
        held += step->bytes - *size;
        *size = step->bytes;
        if (held > most.bytes)
            most = (struct step){0, held, step->device};
    }
    table_clear(&sizes);
    if (!most.bytes)
        return;
    struct record_alloc record = describe(&most, origin, time_ns);
    record.failed = true;
    spool_put(RECORD_ALLOC, &record, sizeof record, NULL, 0);
}

static bool record_launch(const struct call *call) {
    LOCK(&lock);
    const struct steps *steps = find(((const cuGraphLaunch_params *)call->params)->hGraph);
    if (steps && call->result == CUDA_SUCCESS)
        take_steps(steps, call->thread->origin, call->end_ns);
    else if (steps && call->result == CUDA_ERROR_OUT_OF_MEMORY)
        fail_steps(steps, call->thread->origin, call->end_ns);
    return steps;
}

void graph_memory_launched(const struct call *call) {
    if (graph_memory_is_used() && record_launch(call))
        pools_update(call->end_ns);
}

bool graph_memory_is_used(void) {
    return graph_count > 0;
}
