/* Chunks go to the GPU, through a kernel and back. `pageable` copies from ordinary memory. `pinned`
 * copies faster, but one thing happens at a time. `overlapped` spreads the chunks over streams. */
#include "sample.h"

enum {
    CHUNK = 1 << 20,
    CHUNKS = 8,
    COUNT = CHUNK * CHUNKS,
    ROUNDS = 16,
    STEPS = 2048,
    STREAMS = 4
};
enum { PAGEABLE, PINNED, OVERLAPPED };

static void process_chunk(float *host, float *device, cudaStream_t stream) {
    size_t bytes = CHUNK * sizeof(float);
    CHECK(cudaMemcpyAsync(device, host, bytes, cudaMemcpyDefault, stream)); // site: chunk_copy
    count_up<float><<<CHUNK / BLOCK, BLOCK, 0, stream>>>(device, STEPS, 1);
    CHECK(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDefault, stream)); // site: chunk_copy
}

int main(int argc, char **argv) {
    int variant = choose_variant(argc, argv, {"pageable", "pinned", "overlapped"});
    static float pageable[COUNT];
    float *host = pageable, *device;
    if (variant != PAGEABLE)
        CHECK(cudaMallocHost(&host, sizeof pageable));
    memset(host, 0, sizeof pageable);
    CHECK(cudaMalloc(&device, sizeof pageable));
    cudaStream_t streams[STREAMS];
    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreate(&stream));

    int used_streams = variant == OVERLAPPED ? STREAMS : 1;
    double start = finished_ms();
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < CHUNKS; i++)
            process_chunk(host + i * CHUNK, device + i * CHUNK, streams[i % used_streams]);
    double elapsed = finished_ms() - start;

    bool correct = true;
    for (int i = 0; i < COUNT; i++)
        correct &= host[i] == ROUNDS * STEPS;
    for (cudaStream_t stream : streams)
        CHECK(cudaStreamDestroy(stream));
    CHECK(cudaFree(device));
    if (variant != PAGEABLE)
        CHECK(cudaFreeHost(host));
    return conclude(correct, elapsed);
}
