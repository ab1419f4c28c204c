/* Steps that launch and wait. */
#include "common/prefix.h"
#include "tests/e2e/app/app.h"

static _Thread_local CUcontext context;

static void use_device(int device) {
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
}

void use_gpu(void) {
    if (!context)
        use_device(0);
}

static void device(const struct step *step) {
    use_device((int)strtol(step->words[1], NULL, 10));
}

static void reset(const struct step *step) {
    CHECK(cuDevicePrimaryCtxReset((int)number(step, "device", 0)));
    context = NULL;
}

CUstream stream_option(const struct step *step) {
    const char *name = option(step, "on", NULL);
    return name ? *NAMED(CUstream, name) : NULL;
}

static void stream(const struct step *step) {
    use_gpu();
    CHECK(cuStreamCreate(NAMED(CUstream, step->words[1]),
                         number(step, "blocking", 0) ? 0 : CU_STREAM_NON_BLOCKING));
}

static void synchronize(const struct step *step) {
    use_gpu();
    if (stream_option(step))
        CHECK(cuStreamSynchronize(stream_option(step)));
    else
        CHECK(cuCtxSynchronize()); /* site: sync */
}

/* What a kernel does follows from how its name begins. It demangles to `NAME(int*)`, unless it is
 * mangled already. */
static CUfunction kernel_named(const char *name) {
    struct double_kernel *kernel = NAMED(struct double_kernel, name);
    flockfile(stdout); /* Any lock will do. */
    if (!kernel->name[0]) {
        if (starts_with(name, "_Z"))
            snprintf(kernel->name, sizeof kernel->name, "%s", name);
        else
            snprintf(kernel->name, sizeof kernel->name, "_Z%zu%sPi", strlen(name), name);
        kernel->uses_tensor_cores = starts_with(name, "gemm");
        kernel->polls = strstr(name, "polling")   ? DOUBLE_POLLS_SYSTEM
                        : strstr(name, "barrier") ? DOUBLE_POLLS_DEVICE
                                                  : 0;
        kernel->action = starts_with(name, "add")     ? DOUBLE_ADD_ONE
                         : starts_with(name, "wait")  ? DOUBLE_WAIT
                         : starts_with(name, "fault") ? DOUBLE_FAULT
                                                      : DOUBLE_NOTHING;
    }
    funlockfile(stdout);
    return (CUfunction)kernel;
}

static inline __attribute__((always_inline)) CUresult
launch_inlined(CUfunction f, const CUlaunchConfig *config, void **arguments) {
    return cuLaunchKernelEx(config, f, arguments, NULL); /* site: inlined */
}

static CUresult launch_once(const char *how, CUfunction f, CUlaunchConfig c, void **arguments) {
#define SHAPE c.gridDimX, 1, 1, c.blockDimX, 1, 1, c.sharedMemBytes, c.hStream, arguments
    CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {2, 1, 1}};
    if (IS(how, "plain"))
        return cuLaunchKernel(f, SHAPE, NULL); /* site: plain */
    if (IS(how, "per_thread"))
        return cuLaunchKernel_ptsz(f, SHAPE, NULL); /* site: per_thread */
    if (IS(how, "cooperative"))
        return cuLaunchCooperativeKernel(f, SHAPE); /* site: cooperative */
    if (IS(how, "inlined"))
        return launch_inlined(f, &c, arguments);
    c.attrs = &cluster;
    c.numAttrs = IS(how, "cluster");
    return cuLaunchKernelEx(&c, f, arguments, NULL); /* site: ex */
}

static void launch(const struct step *step) {
    use_gpu();
    CUfunction function = kernel_named(step->words[1]);
    CUlaunchConfig config = {number(step, "grid", 264),
                             1,
                             1,
                             number(step, "block", 128),
                             1,
                             1,
                             number(step, "shared", 0),
                             stream_option(step)};
    CUdeviceptr data = NAMED(struct buffer, option(step, "data", "no data"))->address;
    int64_t duration_ns = number(step, "ns", NS_PER_US * number(step, "us", 20));
    const char *how = option(step, "how", "plain");
    if (number(step, "cache", 0))
        CHECK(cuFuncSetCacheConfig(function, number(step, "cache", 0)));
    int64_t expected = number(step, "result", CUDA_SUCCESS);
    for (int64_t left = number(step, "n", 1); left; left--)
        CHECK(launch_once(how, function, config, (void *[]){&data, &duration_ns}) - expected);
}

static void capture(const struct step *step) {
    CHECK(cuStreamBeginCapture(stream_option(step), CU_STREAM_CAPTURE_MODE_GLOBAL));
    run_steps(step->body);
    CUgraph graph;
    CHECK(cuStreamEndCapture(stream_option(step), &graph));
    CUgraphExec *executable = NAMED(CUgraphExec, step->words[1]);
    if (*executable)
        CHECK(cuGraphExecDestroy(*executable));
    CHECK(cuGraphInstantiateWithFlags(executable, graph, 0));
}

static void replay(const struct step *step) {
    CUgraphExec graph = *NAMED(CUgraphExec, step->words[1]);
    CUstream on = stream_option(step);
    int64_t expected = number(step, "result", CUDA_SUCCESS);
    for (int64_t left = number(step, "n", 1); left; left--)
        CHECK(cuGraphLaunch(graph, on) - expected); /* site: graph */
}

static void enable_peer(const struct step *step) {
    CHECK(cuCtxEnablePeerAccess(NAMED(struct buffer, step->words[1])->context, 0));
}

const struct verb gpu_verbs[] = {
    {"device", device},    {"reset", reset},      {"stream", stream},
    {"sync", synchronize}, {"launch", launch},    {"capture", capture, true},
    {"replay", replay},    {"peer", enable_peer}, {NULL},
};
