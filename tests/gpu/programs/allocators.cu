/* `mixed` holds memory from every allocator at once, then frees all but three blocks. `exhausted`
 * asks for more than any GPU has. */
#include "support.h"
#include <cuda.h>

static const size_t MIB = 1 << 20;

struct mapping {
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    size_t bytes;
};

static struct mapping map_virtual(size_t bytes) {
    struct mapping m = {0, 0, bytes};
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    REQUIRE(cuMemCreate(&m.handle, bytes, &properties, 0));
    REQUIRE(cuMemAddressReserve(&m.address, bytes, 0, 0, 0));
    REQUIRE(cuMemMap(m.address, bytes, 0, m.handle, 0));
    return m;
}

static void unmap_virtual(struct mapping m) {
    REQUIRE(cuMemUnmap(m.address, m.bytes));
    REQUIRE(cuMemRelease(m.handle));
    REQUIRE(cuMemAddressFree(m.address, m.bytes));
}

static void mix(void) {
    void *plain, *pitched, *managed, *pinned, *pooled, *lost;
    void *registered = aligned_alloc(4096, 6 * MIB);
    size_t pitch, reserved;
    cudaArray_t array;
    cudaMemPool_t pool;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    CHECK(cudaMalloc(&plain, 64 * MIB));
    CHECK(cudaMallocPitch(&pitched, &pitch, 1000, 1024));
    CHECK(cudaMallocArray(&array, &format, 1024, 512));
    CHECK(cudaMallocManaged(&managed, 8 * MIB));
    CHECK(cudaMallocHost(&pinned, 4 * MIB));
    CHECK(cudaHostRegister(registered, 6 * MIB, cudaHostRegisterDefault));
    CHECK(cudaMallocAsync(&pooled, 10 * MIB, 0));
    struct mapping kept = map_virtual(16 * MIB);
    map_virtual(2 * MIB);
    CHECK(cudaMalloc(&lost, 3 * MIB));     // site: leak
    CHECK(cudaMallocHost(&lost, 1 * MIB)); // site: leak
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved));
    printf("pitch: %zu\nreserved: %zu\n", pitch, reserved);
    finished_ms();

    CHECK(cudaFree(plain));
    CHECK(cudaFree(pitched));
    CHECK(cudaFreeArray(array));
    CHECK(cudaFree(managed));
    CHECK(cudaFreeHost(pinned));
    CHECK(cudaHostUnregister(registered));
    CHECK(cudaFreeAsync(pooled, 0));
    unmap_virtual(kept);
    finished_ms();
    CHECK(cudaMalloc(&plain, 32 * MIB));
    CHECK(cudaFree(plain));
}

static bool exhaust(void) {
    void *held, *refused;
    CHECK(cudaMalloc(&held, 256 * MIB));                          // site: holder
    cudaError_t status = cudaMalloc(&refused, 1024 * 1024 * MIB); // site: out_of_memory
    CHECK(cudaFree(held));
    return status == cudaErrorMemoryAllocation;
}

int main(int argc, char **argv) {
    if (choose_variant(argc, argv, {"mixed", "exhausted"}))
        return verdict(exhaust());
    mix();
    return verdict(true);
}
