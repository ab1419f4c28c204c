// The page's own terms, for someone who has just learned what a warp is. Metrics and stall reasons
// bring their explanations with them.

export const GLOSSARY = {
  "wall time": "The time on the clock, from the start of the program to its end.",
  "GPU busy":
    "The time in which the GPU ran at least one kernel, copy or memset. Overlaps count once.",
  "GPU time": "The sum of the durations on the GPU. Work that overlaps counts in full.",
  kernel: "A function that runs on the GPU, once in each of many threads. Each run is a launch.",
  shape:
    "A kernel with one grid size, block size and amount of shared memory, written as in a launch: " +
    "<<<grid, block, shared bytes>>>.",
  stream:
    "A queue of GPU work. What is in one stream runs in order; different streams may run at once.",
  SM: "A streaming multiprocessor: one of the GPU's cores. It runs whole blocks, warp by warp.",
  "compute capability": "The version of the GPU's architecture. It fixes the limits of an SM.",
  registers:
    "The fastest storage, private to a thread. All warps on an SM share one store of them, so the " +
    "more a thread needs, the fewer warps fit.",
  "shared memory":
    "Fast memory that the threads of a block share. An SM has a fixed amount, so the more a block " +
    "takes, the fewer blocks fit.",
  "local memory":
    "A thread's values that did not fit in registers. Despite its name it lies in slow memory.",
  "block size": "The threads in a block. An SM takes whole blocks, and only so many of them.",
  occupancy:
    "The warps on an SM, as a share of the most it can hold. While one warp waits for memory, " +
    "the SM runs another, so too few warps leave it idle.",
  limiter: "What runs out first, and so keeps one more block from fitting on an SM.",
  wave:
    "As many blocks as the whole GPU holds at once. Under one wave, some of the GPU has nothing " +
    "to do.",
  tail: "The share of block slots that stay empty because the last wave is only partly full.",
  coalescing:
    "When the 32 threads of a warp use neighbouring addresses, the GPU serves them together with " +
    "a few sectors. Scattered addresses need a sector each.",
  sector: "32 bytes: the least that the GPU moves to or from its caches.",
  wavefront: "One turn of shared memory. A warp's access takes one, unless banks conflict.",
  divergence:
    "The threads of a warp take different sides of a branch, so the warp runs both sides, with " +
    "some threads idle in each.",
  L1: "The small cache inside each SM.",
  L2: "The cache that all SMs share, between them and DRAM.",
  DRAM: "The GPU's main memory, where cudaMalloc puts data. It is the largest and the slowest.",
  roofline:
    "A chart of speed against arithmetic for each byte moved. No kernel can rise above the " +
    "sloping memory ceiling or its precision's flat one.",
  bound:
    "What sets a kernel's pace: memory traffic, arithmetic and other instructions (compute), or, " +
    "if neither is near its peak, waiting (latency).",
  exact: "Read from the GPU's hardware counters during one launch.",
  sampled:
    "Estimated from readings taken at intervals while the program ran undisturbed. The true " +
    "value lies within the ± shown.",
  computed: "Worked out from the launch's configuration and the GPU's limits, with no counters.",
  measurement:
    "The counters of one amount of work. They stand for the launches of that shape that take " +
    "about as long.",
  spread: "The standard deviation: how far a launch's duration typically lies from the mean.",
  site: "The line of your own code that made the call.",
  saving: "An estimate of the time that the fix would take off the whole run, profiler aside.",
  "NVTX range": "A span of host time that the program named itself, such as a training step.",
  projection:
    "An NVTX range as the GPU saw it: from the start of the first work launched inside it to the end of the last.",
  "CUDA call": "Time that a host thread spent in CUDA: launching, copying, allocating or waiting.",
  "launch latency":
    "From the start of the call to the start on the GPU, time in the queue included.",
  copy:
    "Copies and memsets. A copy from or to pageable (ordinary) host memory is slower than one " +
    "with pinned memory, and cannot overlap kernels.",
  "module load": "CUDA loads, and may compile, a kernel's code when it is first needed.",
  "profiler time": "Time that gpuprof itself took. It is never blamed on the program.",
  idle: "The GPU had nothing to do. Each gap is named after what the host was doing meanwhile.",
  throttle: "The GPU lowered its clocks, for instance to stay within its power or heat limit.",
  group: "Neighbouring events drawn as one, to keep a very long run small. Their sums are exact.",
  "pinned memory": "Host memory that is locked in place, so that the GPU can copy it directly.",
  reserved: "What the driver gave out: a stream-ordered pool counts in full, used or not.",
  leak:
    "Memory that the program allocated and never freed. What a framework's pool or a library " +
    "keeps on purpose does not count.",
  churn: "Allocating and freeing again and again. Each call can stall the GPU, so reuse a buffer.",
  "unified memory":
    "Memory from cudaMallocManaged. Host and GPU use the same addresses, and the driver moves " +
    "each page to whoever touches it.",
  "CPU fault": "The host touched a managed page that was not in host memory, and had to wait.",
  "GPU fault": "A kernel touched a managed page that was not on the GPU, and had to wait.",
  migration: "The driver moved managed pages between host and GPU.",
  thrashing: "Host and GPU keep taking the same pages from each other.",
  stall: "A sample that found a warp at this line, with the reason that it could not go on.",
  heat: "The largest share that a line has of the kernel's stalls, wasted traffic or divergence.",
};

/** @type {Record<string, string | undefined>} For the text report's columns and facts, by key. */
export const COLUMN_HELP = {
  site: GLOSSARY.site,
  shape: GLOSSARY.shape,
  bound: GLOSSARY.bound,
  busy_pct: GLOSSARY["GPU busy"],
  gaps: GLOSSARY.idle,
  host_ns: "How long the host spent inside these ranges.",
  gpu_span_ns: GLOSSARY.projection,
  syncs: "Calls in which the host waits for the GPU.",
  compute_ns: "The time in which the rank's GPU ran kernels other than NCCL's.",
  excess_pct: "How much longer the rank computes than the one in the middle.",
  communication_ns: "The time in kernels of NCCL, the library through which GPUs exchange data.",
  overlap_pct: "The share of NCCL's time in which other kernels ran too, and so hid it.",
  exposed_ns: "NCCL's time with no other kernel running. The job is longer by this much.",
  wait_ns: "The time that the rank spent in exchanges before the last rank arrived.",
  times_last: "In how many exchanges the others had to wait for this rank.",
  imbalance_pct: "How much longer the busiest rank computes than the mean of all.",
  trend: "Better or worse only where the change stands clear of noise.",
};

/** @typedef {keyof typeof GLOSSARY} Term */
