/* Writes a synthetic spool of any size and mix, for `gpuprof recover` to make a capture of:
 *
 *     spoolgen DIR launches=10000000 kernels=10000 allocations=1000000
 *
 * It imitates a Python program on one GPU. The same arguments always give the same events. */
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/counters.h"
#include "common/spool_writer.h"
#include "common/vec.h"

/* X(name, default, meaning) */
#define SETTINGS(X)                                                           \
    X(launches, 1000, "kernel launches")                                      \
    X(kernels, 20, "distinct kernels, each with a line of its own")           \
    X(graph, 0, "kernels in each graph launch; 0 launches them one by one")   \
    X(streams, 1, "streams")                                                  \
    X(copies, 0, "copies and memsets")                                        \
    X(syncs, 0, "synchronisations")                                           \
    X(allocations, 0, "allocations, of which all but the last 16 are freed")  \
    X(faults, 0, "page faults, each with a migration")                        \
    X(ranges, 0, "NVTX ranges")                                               \
    X(range_names, 8, "distinct names among them")                            \
    X(counted, 1, "1 gives each kernel exact counters")                       \
    X(slowdown, 0, "per cent by which kernels take longer")                   \
    X(rank, -1, "the MPI rank, with a GPU of its own and NCCL as one kernel") \
    X(seed, 1, "the seed of the noise in times")

static struct {
#define X(name, initial, meaning) int64_t name;
    SETTINGS(X)
#undef X
} settings = {
#define X(name, initial, meaning) initial,
    SETTINGS(X)
#undef X
};

enum { LIVE_ALLOCATIONS = 16, BLOCK_BYTES = 1 << 20, MANAGED_BYTES = 256 << 20, BATCH = 4096 };
#define MANAGED_ADDRESS UINT64_C(0x7e0000000000)
#define DEVICE_ADDRESS UINT64_C(0x7f0000000000)

static struct spool_writer *spool;
static int64_t host_ns, gpu_ns;
static uint32_t last_string, last_origin, correlation = UINT32_MAX - 1000;
static unsigned noise;
/* CUPTI hands over GPU records in batches, after their calls. */
static VEC(struct record_kernel) kernels;
static VEC(struct record_transfer) transfers;
static uint32_t graph_origin, copy_origin, memset_origin, sync_origin, alloc_origin, free_origin;

#define PUT(type, name, ...) \
    spool_writer_put(spool, type, &(struct name){{0}, __VA_ARGS__}, sizeof(struct name), NULL, 0)
#define PUT_TEXT(type, name, tail, ...)                                                          \
    spool_writer_put(spool, type, &(struct name){{0}, __VA_ARGS__}, offsetof(struct name, text), \
                     tail, strlen(tail) + 1)

static uint32_t put_string(const char *text) {
    PUT_TEXT(RECORD_STRING, record_string, text, ++last_string);
    return last_string;
}

static uint32_t put_origin(const char *api, enum api_class api_class, uint32_t path) {
    uint32_t id = ++last_origin, file = put_string("/app/train.py");
    struct stack_frame frames[] = {{10 + id, file, put_string("step")},
                                   {5, file, put_string("<module>")}};
    spool_writer_put(spool, RECORD_STACK, &(struct record_stack){{0}, id, COUNT_OF(frames)},
                     sizeof(struct record_stack), frames, sizeof frames);
    uint32_t name = put_string(api);
    PUT(RECORD_ORIGIN, record_origin, id, 1, name, api_class, id, path);
    return id;
}

static void put_definitions(void) {
    PUT_TEXT(RECORD_DEVICE, record_device, "Synthetic GPU", 0,
             {1, (uint8_t)settings.rank, (uint8_t)(settings.rank >> 8)}, UINT64_C(80) << 30, 9, 0,
             132, 32, 1024, 2048, 32, 65536, 65536, 49152, 232448, 233472, 1024, 50 << 20, 1980000,
             2619000, 5120, 3, 2);
    PUT(RECORD_CONTEXT, record_context, 0);
    PUT_TEXT(RECORD_THREAD, record_thread, "main", 1, getpid());
    for (uint32_t id = 1; settings.ranges && id <= settings.range_names; id++) {
        AUTO_FREE char *text = text_format("phase %u", id);
        uint32_t name = put_string(text);
        PUT(RECORD_RANGE_PATH, record_range_path, id, 0, name);
    }
    for (uint32_t id = 1; id <= settings.kernels; id++) {
        AUTO_FREE char *text = settings.rank >= 0 && id == settings.kernels
                                   ? text_copy("ncclDevKernel_AllReduce_Sum_f32_RING_LL")
                                   : text_format("_Z13kernel_%06uPfi", id);
        struct shape_key key = {put_string(text), .grid = {64U << id % 8, 1, 1},
                                .block = {256, 1, 1}, .registers = 16 + id % 100,
                                .carveout_pct = -1};
        PUT(RECORD_SHAPE, record_shape, id, key, 32768);
        put_origin("cuLaunchKernel", API_LAUNCH,
                   settings.ranges ? 1 + id % settings.range_names : 0);
    }
    graph_origin = put_origin("cuGraphLaunch", API_GRAPH_LAUNCH, 0);
    copy_origin = put_origin("cuMemcpyHtoDAsync", API_COPY, 0);
    memset_origin = put_origin("cuMemsetD8Async", API_MEMSET, 0);
    sync_origin = put_origin("cuCtxSynchronize", API_SYNC, 0);
    alloc_origin = put_origin("cuMemAlloc", API_ALLOC, 0);
    free_origin = put_origin("cuMemFree", API_FREE, 0);
    if (settings.faults)
        PUT(RECORD_ALLOC, record_alloc, alloc_origin, MANAGED_ADDRESS, MANAGED_BYTES, host_ns, 0,
            MEMORY_MANAGED);
}

static void put_call(uint32_t origin, int64_t duration_ns) {
    correlation += correlation == UINT32_MAX ? 2 : 1;
    PUT(RECORD_CALL, record_call, correlation, origin, 0, host_ns, host_ns + duration_ns);
    host_ns += duration_ns + 1000;
}

static void put_batch(void) {
    VEC_FOREACH (kernel, &kernels)
        spool_writer_put(spool, RECORD_KERNEL, kernel, sizeof *kernel, NULL, 0);
    VEC_FOREACH (transfer, &transfers)
        spool_writer_put(spool, RECORD_TRANSFER, transfer, sizeof *transfer, NULL, 0);
    kernels.count = transfers.count = 0;
}

/* Returns when the work starts. The host waits if it is a whole queue ahead. */
static int64_t run_on_gpu(int64_t duration_ns) {
    int64_t start_ns = MAX(gpu_ns + 500, host_ns);
    gpu_ns = start_ns + duration_ns;
    host_ns = MAX(host_ns, gpu_ns - 5 * NS_PER_MS);
    return start_ns;
}

static void put_measurement(uint32_t shape, int64_t duration_ns) {
    double bytes = (double)duration_ns * (100 + shape % 20 * 100), sectors = bytes / 32;
    const double values[COUNTER_COUNT] = {
        [COUNTER_DURATION] = (double)duration_ns,
        [COUNTER_SM_CLOCK] = 1.98e9,
        [COUNTER_DRAM_CLOCK] = 2.619e9,
        [COUNTER_DRAM_PEAK] = 1280,
        [COUNTER_OCCUPANCY] = 10 + shape % 15,
        [COUNTER_DRAM_READ] = bytes,
        [COUNTER_DRAM_WRITE] = bytes / 4,
        [COUNTER_L2_BYTES] = 2 * bytes,
        [COUNTER_LOAD_SECTORS] = sectors,
        [COUNTER_LOAD_REQUESTS] = sectors / (shape % 4 ? 4 : 32),
        [COUNTER_LOAD_BYTES] = bytes / (shape % 4 ? 1 : 8),
        [COUNTER_FP32_FMA] = bytes * (1 + shape % 9) / 2,
        [COUNTER_FP32_FMA_PEAK] = 132 * 128,
    };
    struct measured_value list[COUNTER_COUNT];
    uint32_t count = 0;
    for (uint32_t counter = 0; counter < COUNTER_COUNT; counter++)
        if (values[counter] || counter == COUNTER_FP32_ADD || counter == COUNTER_FP32_MUL)
            list[count++] = (struct measured_value){counter, correlation, .value = values[counter]};
    put_batch();
    spool_writer_put(spool, RECORD_MEASUREMENT,
                     &(struct record_measurement){{0}, shape, shape, count},
                     sizeof(struct record_measurement), list, count * sizeof *list);
}

static void add_launch(int64_t index) {
    uint32_t shape = 1 + index % settings.kernels;
    if (!settings.graph || index % settings.graph == 0)
        put_call(settings.graph ? graph_origin : shape, 3000 + rand_r(&noise) % 1000);
    int64_t duration_ns =
        (2000 + shape * 997 % 9000 + rand_r(&noise) % 200) * (100 + settings.slowdown) / 100;
    int64_t start_ns = run_on_gpu(duration_ns);
    bool is_counted = settings.counted && !settings.graph && index < settings.kernels;
    *VEC_ADD(&kernels) = (struct record_kernel){
        {0},    correlation,         shape,     7 + index % settings.streams, start_ns,
        gpu_ns, settings.graph != 0, is_counted};
    if (is_counted)
        put_measurement(shape, duration_ns);
}

static void add_copy(int64_t index) {
    enum direction direction = index % 4 ? DIRECTION_HTOD : DIRECTION_NONE;
    uint64_t bytes = UINT64_C(256) << index % 10;
    put_call(direction ? copy_origin : memset_origin, 4000);
    int64_t start_ns = run_on_gpu(1000 + (int64_t)bytes / 25);
    *VEC_ADD(&transfers) = (struct record_transfer){
        {0}, correlation, 0, 7, start_ns, gpu_ns, bytes, 0, 1, direction, index % 4 == 1, -1};
}

static void add_sync(int64_t index) {
    (void)index;
    put_call(sync_origin, MAX(gpu_ns - host_ns, 0) + 2000);
}

static void add_allocation(int64_t index) {
    uint64_t address = DEVICE_ADDRESS + (uint64_t)index % LIVE_ALLOCATIONS * BLOCK_BYTES;
    if (index >= LIVE_ALLOCATIONS) {
        put_call(free_origin, 5000);
        PUT(RECORD_FREE, record_free, free_origin, address, host_ns, MEMORY_DEVICE);
    }
    put_call(alloc_origin, 8000);
    PUT(RECORD_ALLOC, record_alloc, alloc_origin, address, BLOCK_BYTES, host_ns, 0, MEMORY_DEVICE);
}

static void add_fault(int64_t index) {
    bool on_gpu = index % 2 == 0;
    uint64_t address = MANAGED_ADDRESS + (uint64_t)index / 2 * 65536 % MANAGED_BYTES;
    int64_t start_ns = on_gpu ? gpu_ns - 1500 : (host_ns += 1000);
    PUT(RECORD_UNIFIED, record_unified, on_gpu ? UNIFIED_GPU_FAULT : UNIFIED_CPU_FAULT, 0, 0, 0,
        start_ns, start_ns + (on_gpu ? 1000 : 0), address, 1, on_gpu ? 0 : -1,
        on_gpu ? 0 : copy_origin);
    PUT(RECORD_UNIFIED, record_unified, UNIFIED_MIGRATION, on_gpu ? DIRECTION_HTOD : DIRECTION_DTOH,
        CAUSE_FAULT, 0, start_ns + 100, start_ns + 900, address, 65536);
}

static void add_range(int64_t index) {
    static int64_t start_ns;
    host_ns += 200;
    PUT(RECORD_RANGE, record_range, 1, 1 + index % settings.range_names, 0,
        start_ns ?: host_ns - 100, host_ns);
    start_ns = host_ns;
}

/* Spreads each kind of event evenly over the run. */
static void put_events(void) {
    struct {
        void (*add)(int64_t index);
        int64_t total, done;
    } kinds[] = {{add_launch, settings.launches}, {add_fault, settings.faults},
                 {add_copy, settings.copies},     {add_allocation, settings.allocations},
                 {add_sync, settings.syncs},      {add_range, settings.ranges}};
    int64_t steps = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        steps = MAX(steps, kinds[i].total);
    for (int64_t step = 1; step <= steps; step++) {
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            if ((kinds[i].done + 1) * steps <= step * kinds[i].total)
                kinds[i].add(kinds[i].done++);
        if (step % BATCH == 0)
            put_batch();
    }
    put_batch();
}

static bool read_setting(const char *argument) {
    char rest;
#define X(name, initial, meaning) \
    sscanf(argument, #name "=%" SCNd64 "%c", &settings.name, &rest) == 1 ? settings.name >= 0:
    return SETTINGS(X) false;
#undef X
}

static int usage(void) {
    fputs("usage: spoolgen DIR [NAME=NUMBER...]\n", stderr);
#define X(name, initial, meaning) fprintf(stderr, "  %-12s %s (%d)\n", #name, meaning, initial);
    SETTINGS(X)
#undef X
    return 2;
}

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++)
        if (!read_setting(argv[i]))
            return usage();
    if (argc < 2 || *argv[1] == '-' || !settings.kernels || !settings.streams ||
        !settings.range_names)
        return usage();
    noise = (unsigned)settings.seed;
    mkdir(argv[1], 0700);
    int64_t start_ns = clock_now_ns();
    CLEANUP(error_destroy_at)
    struct error *error = spool_writer_create(argv[1], start_ns, false, &spool);
    if (error) {
        fprintf(stderr, "spoolgen: %s\n", error->message);
        return 1;
    }
    AUTO_FREE char *rank = text_format("%" PRId64, settings.rank);
    if (settings.rank >= 0)
        spool_writer_fact(spool, "rank", rank);
    spool_writer_fact(spool, "counters", settings.counted ? "auto" : "off");
    spool_writer_fact(spool, "exit_status", "0");
    host_ns = gpu_ns = start_ns + 10 * NS_PER_MS;
    put_definitions();
    put_events();
    PUT(RECORD_END, record_end, ENDING_EXIT, 0, MAX(host_ns, gpu_ns) + NS_PER_MS);
    int errnum = spool_writer_flush(spool);
    spool_writer_destroy(spool);
    if (errnum)
        fprintf(stderr, "spoolgen: %s\n", strerror(errnum));
    return errnum != 0;
}
