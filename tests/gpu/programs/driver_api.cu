/* The driver API alone, with a kernel compiled at run time. With `at_exit`, an exit handler
 * launches it too, and does not wait. It is older than the first launch, so it runs after
 * gpuprof's. With `slow_at_exit`, that work outlasts gpuprof's wait. */
#include "support.h"
#include <cuda.h>
#include <nvrtc.h>

enum { COUNT = 1 << 20, REPEATS = 10 };
enum { IN_MAIN, AT_EXIT, SLOW_AT_EXIT };

static const char source[] = "extern \"C\" __global__ void compiled_late(float *values) {\n"
                             "    values[blockIdx.x * blockDim.x + threadIdx.x] += 1;\n"
                             "}\n"
                             "extern \"C\" __global__ void spin() {\n"
                             "    for (long long t = clock64(); clock64() - t < 3000000000;);\n"
                             "}\n";

static CUmodule compile(void) {
    static char ptx[1 << 16];
    const char *options[] = {"-lineinfo"};
    nvrtcProgram program;
    CUmodule module;
    REQUIRE(nvrtcCreateProgram(&program, source, "late.cu", 0, NULL, NULL));
    REQUIRE(nvrtcCompileProgram(program, 1, options));
    REQUIRE(nvrtcGetPTX(program, ptx));
    REQUIRE(cuModuleLoadData(&module, ptx));
    return module;
}

static CUfunction kernel, spin;
static CUdeviceptr values;
static void *arguments[] = {&values};

static void launch_at_exit(void) {
    for (int i = 0; i < REPEATS; i++)
        REQUIRE(cuLaunchKernel(kernel, 1, 1, 1, BLOCK, 1, 1, 0, NULL, arguments, NULL));
}

static void spin_at_exit(void) {
    REQUIRE(cuLaunchKernel(spin, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
}

int main(int argc, char **argv) {
    int variant = choose_variant(argc, argv, {"in_main", "at_exit", "slow_at_exit"});
    CUcontext context;
    REQUIRE(cuInit(0));
    REQUIRE(cuDevicePrimaryCtxRetain(&context, 0));
    REQUIRE(cuCtxSetCurrent(context));
    CUmodule module = compile();
    REQUIRE(cuModuleGetFunction(&kernel, module, "compiled_late"));
    REQUIRE(cuModuleGetFunction(&spin, module, "spin"));
    if (variant != IN_MAIN)
        atexit(variant == AT_EXIT ? launch_at_exit : spin_at_exit);

    REQUIRE(cuMemAlloc(&values, COUNT * sizeof(float)));
    REQUIRE(cuMemsetD32(values, 0, COUNT));
    CUlaunchConfig config = {COUNT / BLOCK, 1, 1, BLOCK, 1, 1};
    for (int i = 0; i < REPEATS; i++) {
        REQUIRE(cuLaunchKernel(kernel, COUNT / BLOCK, 1, 1, BLOCK, 1, 1, 0, NULL, arguments, NULL));
        REQUIRE(cuLaunchKernelEx(&config, kernel, arguments, NULL));
    }
    float first;
    REQUIRE(cuMemcpyDtoH(&first, values, sizeof first));
    if (variant == IN_MAIN) {
        REQUIRE(cuMemFree(values));
        REQUIRE(cuDevicePrimaryCtxRelease(0));
    }
    return verdict(first == 2 * REPEATS);
}
