/* Graphs. An executable graph here is the graph itself, and a node is its work. */
#include "tests/double/driver/driver.h"

static const struct work *work_of(CUgraphNode node) {
    return (const struct work *)node;
}

static CUresult launch_graph(CUgraph graph, CUstream stream) {
    CUresult result = CUDA_SUCCESS;
    CUcontext context = stream_resolve(stream)->context;
    uint64_t allocated = 0;
    for (size_t i = 0; i < graph->count; i++)
        allocated += graph->nodes[i].kind == WORK_ALLOC ? graph->nodes[i].bytes : 0;
    if (allocated > DEVICE_BYTES)
        return CUDA_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; i < graph->count && !result; i++) {
        struct work node = graph->nodes[i];
        node.graph = graph->id;
        if (node.kind != WORK_ALLOC && node.kind != WORK_FREE)
            result = stream_submit(stream, node);
    }
    if (allocated > context->graph_reserved)
        context->graph_reserved = allocated;
    double_advance();
    return result;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph graph, unsigned long long flags) {
    API(cuGraphInstantiateWithFlags, ANSWER(out, (CUgraphExec)graph), out, graph, flags);
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
    API(cuGraphLaunch, launch_graph((CUgraph)graph, stream), graph, stream);
}

CUresult cuGraphExecDestroy(CUgraphExec graph) {
    API(cuGraphExecDestroy, (free(graph), CUDA_SUCCESS), graph);
}

static CUresult list_nodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    for (size_t i = 0; nodes && i < graph->count && i < *count; i++)
        nodes[i] = (CUgraphNode)&graph->nodes[i];
    return ANSWER(count, graph->count);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    API(cuGraphGetNodes, list_nodes(graph, nodes, count), graph, nodes, count);
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) {
    static const CUgraphNodeType types[] = {
        [WORK_KERNEL] = CU_GRAPH_NODE_TYPE_KERNEL, [WORK_COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,
        [WORK_SET] = CU_GRAPH_NODE_TYPE_MEMSET,    [WORK_ALLOC] = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
        [WORK_FREE] = CU_GRAPH_NODE_TYPE_MEM_FREE,
    };
    API(cuGraphNodeGetType, ANSWER(type, types[work_of(node)->kind]), node, type);
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS *out) {
    CUDA_MEM_ALLOC_NODE_PARAMS block = {
        .poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, current_context()->device},
        .bytesize = work_of(node)->bytes,
        .dptr = work_of(node)->data};
    API(cuGraphMemAllocNodeGetParams, ANSWER(out, block), node, out);
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr *out) {
    API(cuGraphMemFreeNodeGetParams, ANSWER(out, work_of(node)->data), node, out);
}

/* No node is a graph. */
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *out) {
    API(cuGraphChildGraphNodeGetGraph, CUDA_ERROR_INVALID_VALUE, node, out);
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute,
                                      void *value) {
    require(attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, "unknown graph attribute");
    API(cuDeviceGetGraphMemAttribute,
        ANSWER((cuuint64_t *)value, device_context(device)->graph_reserved), device, attribute,
        value);
}
