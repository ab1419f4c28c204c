/* The raw hardware counters: the one table of their keys and CUPTI names.
 *
 * A key is what `counter_values.counter` holds. A counter that the chip lacks is left out at run
 * time. Values are sums over one launch, unless the key says `_pct`, `_hz` or `_peak`. A `_peak` is
 * the most that the whole device can do of that counter in one cycle of the unit's own clock. */
#pragma once

enum counter_group {
    COUNTER_GROUP_HARDWARE,
    COUNTER_GROUP_TENSOR,  /* All present or all absent. Truly zero if `tensor_active_pct` is. */
    COUNTER_GROUP_SASS,    /* Needs a patched kernel, which runs slowly. */
    COUNTER_GROUP_SAMPLED, /* Only `--counters sampled` gives it. */
};

/* X(identifier, key, group, metric of CUPTI's range profiler) */
#define COUNTERS(X)                                                                                \
    X(DURATION, "duration_ns", HARDWARE, "gpu__time_duration.sum")                                 \
    X(SM_CLOCK, "sm_clock_hz", HARDWARE, "gpc__cycles_elapsed.avg.per_second")                     \
    X(L2_CLOCK, "l2_clock_hz", HARDWARE, "lts__cycles_elapsed.avg.per_second")                     \
    X(DRAM_CLOCK, "dram_clock_hz", HARDWARE, "dram__cycles_elapsed.avg.per_second")                \
    X(OCCUPANCY, "achieved_occupancy_pct", HARDWARE,                                               \
      "sm__warps_active.avg.pct_of_peak_sustained_active")                                         \
    X(TENSOR_ACTIVE, "tensor_active_pct", HARDWARE,                                                \
      "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active")                            \
    X(FMA_PIPE, "fma_pipe_pct", SAMPLED, NULL)                                                     \
    X(FP64_PIPE, "fp64_pipe_pct", SAMPLED, NULL)                                                   \
    /* Unlike `warp_instructions`, this includes those that tracing adds to a kernel. */           \
    X(ISSUED, "issued_warp_instructions", HARDWARE, "smsp__inst_executed.sum")                     \
    X(DRAM_READ, "dram_read_bytes", HARDWARE, "dram__bytes_read.sum")                              \
    X(DRAM_WRITE, "dram_write_bytes", HARDWARE, "dram__bytes_write.sum")                           \
    X(DRAM_PEAK, "dram_bytes_peak", HARDWARE, "dram__bytes.sum.peak_sustained")                    \
    X(L2_BYTES, "l2_bytes", HARDWARE, "lts__t_bytes.sum")                                          \
    X(L2_PEAK, "l2_bytes_peak", HARDWARE, "lts__t_bytes.sum.peak_sustained")                       \
    X(L2_HITS, "l2_hit_sectors", HARDWARE, "lts__t_sectors_lookup_hit.sum")                        \
    X(L2_MISSES, "l2_miss_sectors", HARDWARE, "lts__t_sectors_lookup_miss.sum")                    \
    X(L1_HITS, "l1_hit_sectors", HARDWARE, "l1tex__t_sectors_lookup_hit.sum")                      \
    X(L1_MISSES, "l1_miss_sectors", HARDWARE, "l1tex__t_sectors_lookup_miss.sum")                  \
    X(LOAD_REQUESTS, "load_requests", HARDWARE, "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum") \
    X(LOAD_SECTORS, "load_sectors", HARDWARE, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum")    \
    X(STORE_REQUESTS, "store_requests", HARDWARE,                                                  \
      "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum")                                           \
    X(STORE_SECTORS, "store_sectors", HARDWARE, "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum")  \
    X(LOCAL_LOADS, "local_load_sectors", HARDWARE,                                                 \
      "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum")                                             \
    X(LOCAL_STORES, "local_store_sectors", HARDWARE,                                               \
      "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum")                                             \
    X(BANK_CONFLICTS, "shared_bank_conflicts", HARDWARE,                                           \
      "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum")                                        \
    X(SHARED_WAVEFRONTS, "shared_wavefronts", HARDWARE,                                            \
      "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum")                                            \
    TENSOR_COUNTERS(X, TENSOR_FP16, "tensor_fp16_ops", "fp16")                                     \
    TENSOR_COUNTERS(X, TENSOR_BF16, "tensor_bf16_ops", "bf16_dst_fp32")                            \
    TENSOR_COUNTERS(X, TENSOR_TF32, "tensor_tf32_ops", "tf32_dst_fp32")                            \
    TENSOR_COUNTERS(X, TENSOR_FP8, "tensor_fp8_ops", "fp8")                                        \
    TENSOR_COUNTERS(X, TENSOR_FP64, "tensor_fp64_ops", "fp64")                                     \
    TENSOR_COUNTERS(X, TENSOR_INT8, "tensor_int8_ops", "int8")                                     \
    X(INSTRUCTIONS, "warp_instructions", SASS, "smsp__sass_inst_executed.sum")                     \
    X(THREAD_INSTRUCTIONS, "thread_instructions", SASS, "smsp__sass_thread_inst_executed.sum")     \
    X(LOAD_BYTES, "load_used_bytes", SASS, "smsp__sass_data_bytes_mem_global_op_ld.sum")           \
    X(ASYNC_LOAD_BYTES, "async_load_used_bytes", SASS,                                             \
      "smsp__sass_data_bytes_mem_global_op_ldgsts.sum")                                            \
    X(STORE_BYTES, "store_used_bytes", SASS, "smsp__sass_data_bytes_mem_global_op_st.sum")         \
    ARITHMETIC_COUNTERS(X, FP16, "fp16", "h")                                                      \
    ARITHMETIC_COUNTERS(X, FP32, "fp32", "f")                                                      \
    ARITHMETIC_COUNTERS(X, FP64, "fp64", "d")

/* Tensor operations count a multiply-add as two. The stored peak is for dense matrices. */
#define TENSOR_COUNTERS(X, id, key, type)                      \
    X(id, key, TENSOR, "sm__ops_path_tensor_src_" type ".sum") \
    X(id##_PEAK, key "_peak", HARDWARE, "sm__ops_path_tensor_src_" type ".sum.peak_sustained")

/* Instructions summed over threads. */
#define ARITHMETIC_COUNTERS(X, id, key, letter)                                                   \
    X(id##_ADD, key "_add", SASS, "smsp__sass_thread_inst_executed_op_" letter "add_pred_on.sum") \
    X(id##_MUL, key "_mul", SASS, "smsp__sass_thread_inst_executed_op_" letter "mul_pred_on.sum") \
    X(id##_FMA, key "_fma", SASS, "smsp__sass_thread_inst_executed_op_" letter "fma_pred_on.sum") \
    X(id##_FMA_PEAK, key "_fma_peak", HARDWARE,                                                   \
      "sm__sass_thread_inst_executed_op_" letter "fma_pred_on.sum.peak_sustained")

enum counter {
#define X(id, key, group, metric) COUNTER_##id,
    COUNTERS(X)
#undef X
        COUNTER_COUNT
};

struct counter_info {
    const char *key;
    enum counter_group group;
    const char *metric;
};

extern const struct counter_info counter_table[COUNTER_COUNT];
