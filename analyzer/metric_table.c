/* The one table of metrics, after their formulas. */
#include "analyzer/metric_inputs.h"
#include "common/clock.h"

/* These hold for every SM since Volta. */
enum { SECTOR_BYTES = 32, WARP_THREADS = 32, L1_SECTORS_PER_CYCLE = 4, ISSUES_PER_CYCLE = 4 };

#define C(id) (in->counters[COUNTER_##id])
#define FORMULA(name, expression)                        \
    static double name(const struct metric_inputs *in) { \
        return (expression);                             \
    }

/* Unlike fmin and fmax, these keep a NAN. */
static double at_most(double limit, double value) {
    return value > limit ? limit : value;
}

static double larger(double a, double b) {
    return a < b || isnan(b) ? b : a;
}

/* The sum over the tensor types that the chip has. */
static double over_tensor_types(const struct metric_inputs *in,
                                double (*of)(const struct metric_inputs *, enum ceiling)) {
    double sum = C(TENSOR_ACTIVE) == 0 ? 0 : NAN;
    for (enum ceiling type = CEILING_FIRST_TENSOR; type < CEILING_COUNT; type++) {
        double part = of(in, type);
        sum = isnan(part) ? sum : part + fmax(sum, 0);
    }
    return sum;
}

FORMULA(seconds, in->duration_ns / NS_PER_S)
FORMULA(sm_cycles, seconds(in) * C(SM_CLOCK) * in->shape->device->sm_count)

FORMULA(theoretical_occupancy, in->shape->occupancy.theoretical_pct)
FORMULA(achieved_occupancy, C(OCCUPANCY))

FORMULA(load_sectors, ratio(C(LOAD_SECTORS), C(LOAD_REQUESTS)))
FORMULA(store_sectors, ratio(C(STORE_SECTORS), C(STORE_REQUESTS)))
FORMULA(load_moved, C(LOAD_SECTORS) * SECTOR_BYTES)
FORMULA(store_moved, C(STORE_SECTORS) * SECTOR_BYTES)
FORMULA(load_asked, C(LOAD_BYTES) + fmax(0, C(ASYNC_LOAD_BYTES)))
/* Threads that read the same bytes each count them, but the bytes move once. */
FORMULA(load_used, load_moved(in) == 0 ? 0 : at_most(load_moved(in), load_asked(in)))
FORMULA(store_used, store_moved(in) == 0 ? 0 : at_most(store_moved(in), C(STORE_BYTES)))
FORMULA(load_efficiency, percent(load_used(in), load_moved(in)))
FORMULA(store_efficiency, percent(store_used(in), store_moved(in)))

FORMULA(bank_conflicts, C(BANK_CONFLICTS))
FORMULA(bank_conflict_pct, at_most(100, percent(C(BANK_CONFLICTS), C(SHARED_WAVEFRONTS))))
FORMULA(active_threads, at_most(WARP_THREADS, ratio(C(THREAD_INSTRUCTIONS), C(INSTRUCTIONS))))
FORMULA(spill_bytes, (C(LOCAL_LOADS) + C(LOCAL_STORES)) * SECTOR_BYTES)
FORMULA(l1_sectors, C(L1_HITS) + C(L1_MISSES))
FORMULA(l1_hit, percent(C(L1_HITS), l1_sectors(in)))
FORMULA(l2_hit, percent(C(L2_HITS), C(L2_HITS) + C(L2_MISSES)))
FORMULA(l1_bytes, l1_sectors(in) * SECTOR_BYTES)
FORMULA(l2_bytes, ceiling_work(in, CEILING_L2))
FORMULA(dram_read, C(DRAM_READ))
FORMULA(dram_write, C(DRAM_WRITE))
FORMULA(dram_bytes, ceiling_work(in, CEILING_DRAM))
FORMULA(instructions, C(INSTRUCTIONS))

FORMULA(flops_fp16, ceiling_work(in, CEILING_FP16))
FORMULA(flops_fp32, ceiling_work(in, CEILING_FP32))
FORMULA(flops_fp64, ceiling_work(in, CEILING_FP64))
FORMULA(flops_tensor, over_tensor_types(in, ceiling_work))
FORMULA(flops_scalar, flops_fp16(in) + flops_fp32(in) + flops_fp64(in))
/* Scalar arithmetic is left uncounted in kernels whose work is on the tensor cores. */
FORMULA(flops,
        flops_tensor(in) + (flops_tensor(in) > 0 ? fmax(0, flops_scalar(in)) : flops_scalar(in)))
FORMULA(intensity, ratio(flops(in), dram_bytes(in)))
FORMULA(l2_intensity, ratio(flops(in), l2_bytes(in)))
FORMULA(flop_rate, ratio(flops(in), seconds(in)))
FORMULA(dram_rate, ratio(dram_bytes(in), seconds(in)))
FORMULA(l2_rate, ratio(l2_bytes(in), seconds(in)))

FORMULA(dram_pct, ceiling_pct(in, CEILING_DRAM))
FORMULA(l2_pct, ceiling_pct(in, CEILING_L2))
FORMULA(l1_pct,
        percent(larger(C(LOAD_REQUESTS) + C(STORE_REQUESTS), l1_sectors(in) / L1_SECTORS_PER_CYCLE),
                sm_cycles(in)))
FORMULA(shared_pct, percent(C(SHARED_WAVEFRONTS), sm_cycles(in)))
FORMULA(issue_pct, percent(fmax(C(ISSUED), C(INSTRUCTIONS)), sm_cycles(in) * ISSUES_PER_CYCLE))
FORMULA(tensor_active, C(TENSOR_ACTIVE))
FORMULA(fma_pipe, C(FMA_PIPE))
FORMULA(fp64_pipe, fmax(C(FP64_PIPE), percent(C(FP64_ADD) + C(FP64_MUL) + C(FP64_FMA),
                                              C(FP64_FMA_PEAK) * C(SM_CLOCK) * seconds(in))))

static double compute_pct(const struct metric_inputs *in) {
    if (isnan(flops(in)))
        return isnan(fma_pipe(in)) ? NAN
                                   : fmax(fma_pipe(in), fmax(fp64_pipe(in), tensor_active(in)));
    double pct = over_tensor_types(in, ceiling_pct);
    for (enum ceiling type = CEILING_FIRST_COMPUTE; type < CEILING_FIRST_TENSOR; type++)
        pct = fmax(pct, ceiling_pct(in, type));
    return pct;
}

/* Where arithmetic was not counted, memory gives the share only if the SMs were seen to be less
 * busy than it. */
static double roof_pct(const struct metric_inputs *in) {
    double memory = larger(dram_pct(in), fmax(0, l2_pct(in))), compute = compute_pct(in);
    if (!isnan(compute))
        return larger(memory, compute);
    return memory >= larger(issue_pct(in), tensor_active(in)) ? memory : NAN;
}

#define NO_LOADS "no per-thread global loads"
#define NO_STORES "no per-thread global stores"

// clang-format off
const struct metric_info metric_table[METRIC_COUNT] = {
    [METRIC_THEORETICAL_OCCUPANCY] = {
        "theoretical_occupancy_pct", "Theoretical occupancy", UNIT_PERCENT,
        "blocks that fit on an SM × warps a block / warps that an SM can hold",
        "How many warps fit on an SM at once, given the kernel's block size, registers and shared "
        "memory. An SM hides the wait for memory by switching to another warp.",
        theoretical_occupancy},
    [METRIC_ACHIEVED_OCCUPANCY] = {
        "achieved_occupancy_pct", "Achieved occupancy", UNIT_PERCENT,
        "mean warps on an active SM / warps that it can hold",
        "How many warps were really on an SM, on average. It falls short of the theoretical figure "
        "when the grid is small, or when some warps finish long before others.",
        achieved_occupancy},
    [METRIC_LOAD_SECTORS_PER_REQUEST] = {
        "load_sectors_per_request", "Load sectors per request", UNIT_NUMBER,
        "load_sectors / load_requests",
        "How many 32-byte sectors one warp's load touches. Neighbouring floats take 4, "
        "neighbouring float4s 16, and scattered addresses 32.",
        load_sectors, NO_LOADS},
    [METRIC_STORE_SECTORS_PER_REQUEST] = {
        "store_sectors_per_request", "Store sectors per request", UNIT_NUMBER,
        "store_sectors / store_requests",
        "How many 32-byte sectors one warp's store touches.",
        store_sectors, NO_STORES},
    [METRIC_LOAD_EFFICIENCY] = {
        "load_efficiency_pct", "Load efficiency", UNIT_PERCENT,
        "load_used_bytes / load_moved_bytes",
        "The share of the loaded bytes that threads asked for. Memory moves in whole sectors, so "
        "gaps between the addresses of a warp's threads are waste.",
        load_efficiency, NO_LOADS},
    [METRIC_STORE_EFFICIENCY] = {
        "store_efficiency_pct", "Store efficiency", UNIT_PERCENT,
        "store_used_bytes / store_moved_bytes",
        "The share of the stored sectors' bytes that threads wrote.",
        store_efficiency, NO_STORES},
    [METRIC_LOAD_USED_BYTES] = {
        "load_used_bytes", "Loaded bytes used", UNIT_BYTES,
        "min(load_used_bytes + async_load_used_bytes, load_moved_bytes)",
        "The bytes that threads asked for in global loads.",
        load_used},
    [METRIC_LOAD_MOVED_BYTES] = {
        "load_moved_bytes", "Loaded bytes moved", UNIT_BYTES,
        "32 × load_sectors",
        "The bytes of all the sectors that global loads touched.",
        load_moved},
    [METRIC_STORE_USED_BYTES] = {
        "store_used_bytes", "Stored bytes used", UNIT_BYTES,
        "min(store_used_bytes, store_moved_bytes)",
        "The bytes that threads wrote in global stores.",
        store_used},
    [METRIC_STORE_MOVED_BYTES] = {
        "store_moved_bytes", "Stored bytes moved", UNIT_BYTES,
        "32 × store_sectors",
        "The bytes of all the sectors that global stores touched.",
        store_moved},
    [METRIC_BANK_CONFLICTS] = {
        "shared_bank_conflicts", "Bank conflicts", UNIT_COUNT,
        "shared_bank_conflicts",
        "The extra turns that shared memory took because threads of a warp wanted different words "
        "from the same one of its 32 banks.",
        bank_conflicts},
    [METRIC_BANK_CONFLICT_PCT] = {
        "shared_conflict_pct", "Conflict share", UNIT_PERCENT,
        "shared_bank_conflicts / shared_wavefronts",
        "The share of shared memory's turns that bank conflicts caused.",
        bank_conflict_pct, "no shared memory"},
    [METRIC_ACTIVE_THREADS] = {
        "active_threads_per_warp", "Active threads per warp", UNIT_NUMBER,
        "thread_instructions / warp_instructions",
        "How many of a warp's 32 threads run each instruction. When they take different branches "
        "the warp runs both, with part of its threads idle.",
        active_threads, "no instructions"},
    [METRIC_SPILL_BYTES] = {
        "spill_bytes", "Spill traffic", UNIT_BYTES,
        "32 × (local_load_sectors + local_store_sectors)",
        "Traffic to local memory, where a thread's values go when they do not fit in registers, "
        "and its arrays when their indices are not constants.",
        spill_bytes},
    [METRIC_L1_HIT] = {
        "l1_hit_pct", "L1 hit rate", UNIT_PERCENT,
        "l1_hit_sectors / (l1_hit_sectors + l1_miss_sectors)",
        "The share of sectors found in the SM's own cache.",
        l1_hit, "no L1 traffic"},
    [METRIC_L2_HIT] = {
        "l2_hit_pct", "L2 hit rate", UNIT_PERCENT,
        "l2_hit_sectors / (l2_hit_sectors + l2_miss_sectors)",
        "The share of sectors found in the cache that all SMs share. Writes count as hits.",
        l2_hit, "no L2 traffic"},
    [METRIC_L1_BYTES] = {
        "l1_bytes", "L1 traffic", UNIT_BYTES,
        "32 × (l1_hit_sectors + l1_miss_sectors)",
        "The bytes looked up in the SMs' own caches.",
        l1_bytes},
    [METRIC_L2_BYTES] = {
        "l2_bytes", "L2 traffic", UNIT_BYTES,
        "l2_bytes",
        "The bytes looked up in the cache that all SMs share.",
        l2_bytes},
    [METRIC_DRAM_READ_BYTES] = {
        "dram_read_bytes", "DRAM reads", UNIT_BYTES,
        "dram_read_bytes",
        "The bytes read from the GPU's main memory.",
        dram_read},
    [METRIC_DRAM_WRITE_BYTES] = {
        "dram_write_bytes", "DRAM writes", UNIT_BYTES,
        "dram_write_bytes",
        "The bytes written to the GPU's main memory. Those still in L2 at the end are not counted.",
        dram_write},
    [METRIC_DRAM_BYTES] = {
        "dram_bytes", "DRAM traffic", UNIT_BYTES,
        "dram_read_bytes + dram_write_bytes",
        "The bytes read from and written to the GPU's main memory.",
        dram_bytes},
    [METRIC_INSTRUCTIONS] = {
        "warp_instructions", "Instructions", UNIT_COUNT,
        "warp_instructions",
        "The instructions run, each counted once for its whole warp.",
        instructions},
    [METRIC_FLOPS_FP16] = {
        "flops_fp16", "FP16 operations", UNIT_FLOPS,
        "2 × (fp16_add + fp16_mul + 2 × fp16_fma)",
        "Half-precision operations outside the tensor cores. Each instruction is taken as a packed "
        "pair, so this is exact for half2 multiply-adds and an upper bound otherwise.",
        flops_fp16},
    [METRIC_FLOPS_FP32] = {
        "flops_fp32", "FP32 operations", UNIT_FLOPS,
        "fp32_add + fp32_mul + 2 × fp32_fma",
        "Single-precision additions and multiplications. A fused multiply-add is two.",
        flops_fp32},
    [METRIC_FLOPS_FP64] = {
        "flops_fp64", "FP64 operations", UNIT_FLOPS,
        "fp64_add + fp64_mul + 2 × fp64_fma",
        "Double-precision additions and multiplications.",
        flops_fp64},
    [METRIC_FLOPS_TENSOR] = {
        "flops_tensor", "Tensor operations", UNIT_FLOPS,
        "the sum of tensor_TYPE_ops",
        "Operations on the tensor cores, which multiply small matrices, in any precision.",
        flops_tensor},
    [METRIC_FLOPS] = {
        "flops", "Operations", UNIT_FLOPS,
        "flops_fp16 + flops_fp32 + flops_fp64 + flops_tensor",
        "All arithmetic operations. For a tensor kernel whose other arithmetic was not counted, "
        "its tensor operations alone.",
        flops},
    [METRIC_INTENSITY] = {
        "arithmetic_intensity", "Arithmetic intensity", UNIT_FLOPS_PER_BYTE,
        "flops / dram_bytes",
        "Operations for each byte of DRAM traffic. With few, memory sets the pace.",
        intensity, "no DRAM traffic"},
    [METRIC_L2_INTENSITY] = {
        "l2_arithmetic_intensity", "L2 intensity", UNIT_FLOPS_PER_BYTE,
        "flops / l2_bytes",
        "Operations for each byte of L2 traffic.",
        l2_intensity, "no L2 traffic"},
    [METRIC_FLOP_RATE] = {
        "flops_per_s", "Arithmetic rate", UNIT_FLOPS_PER_S,
        "flops / duration",
        "Operations a second.",
        flop_rate},
    [METRIC_DRAM_RATE] = {
        "dram_bytes_per_s", "DRAM bandwidth", UNIT_BYTES_PER_S,
        "dram_bytes / duration",
        "DRAM traffic a second.",
        dram_rate},
    [METRIC_L2_RATE] = {
        "l2_bytes_per_s", "L2 bandwidth", UNIT_BYTES_PER_S,
        "l2_bytes / duration",
        "L2 traffic a second.",
        l2_rate},
    [METRIC_DRAM_PCT] = {
        "dram_pct", "DRAM use", UNIT_PERCENT,
        "dram_bytes_per_s / the DRAM ceiling",
        "How near DRAM is to its peak. A plain copy reaches about 85 to 90%.",
        dram_pct},
    [METRIC_L2_PCT] = {
        "l2_pct", "L2 use", UNIT_PERCENT,
        "l2_bytes_per_s / the L2 ceiling",
        "How near the L2 cache is to its peak.",
        l2_pct},
    [METRIC_L1_PCT] = {
        "l1_pct", "L1 use", UNIT_PERCENT,
        "max(load_requests + store_requests, l1_bytes / 128) / SM cycles",
        "How near the SMs' caches are to their peak of one request, or 128 bytes, a cycle.",
        l1_pct},
    [METRIC_SHARED_PCT] = {
        "shared_pct", "Shared-memory use", UNIT_PERCENT,
        "shared_wavefronts / SM cycles",
        "How near shared memory is to its peak of one turn a cycle.",
        shared_pct},
    [METRIC_ISSUE_PCT] = {
        "issue_pct", "Instruction issue", UNIT_PERCENT,
        "max(issued_warp_instructions, warp_instructions) / (4 × SM cycles)",
        "How near the SMs are to their peak of four instructions a cycle, of any kind.",
        issue_pct},
    [METRIC_TENSOR_ACTIVE] = {
        "tensor_active_pct", "Tensor pipe use", UNIT_PERCENT,
        "tensor_active_pct",
        "The share of an active SM's cycles in which its tensor cores were at work.",
        tensor_active},
    [METRIC_FMA_PIPE] = {
        "fma_pipe_pct", "FMA pipe use", UNIT_PERCENT,
        "fma_pipe_pct",
        "How busy the pipe was that does FP32 arithmetic, and integer multiplications too. Only "
        "samples give it.",
        fma_pipe},
    [METRIC_FP64_PIPE] = {
        "fp64_pipe_pct", "FP64 pipe use", UNIT_PERCENT,
        "(fp64_add + fp64_mul + fp64_fma) / its peak, or as sampled",
        "How busy the pipe was that does double-precision arithmetic.",
        fp64_pipe},
    [METRIC_COMPUTE_PCT] = {
        "compute_pct", "Compute use", UNIT_PERCENT,
        "the largest of each precision's operations a second / its ceiling",
        "How near the busiest kind of arithmetic is to its peak. From samples, it is the use of "
        "the busiest pipe, which is an upper bound.",
        compute_pct},
    [METRIC_ROOF_PCT] = {
        "roof_pct", "Share of the roof", UNIT_PERCENT,
        "max(compute_pct, dram_pct, l2_pct); without compute_pct, only if that exceeds issue_pct and tensor_active_pct",
        "The kernel's speed, as a share of the most that the GPU can do with this mix of "
        "arithmetic and traffic.",
        roof_pct},
};
// clang-format on
