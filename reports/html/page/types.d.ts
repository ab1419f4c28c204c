// The page's data, as the C files of reports/html/ write it. What is unknown is null.
import type { Events } from "page/timeline/events.js";

export interface Stats {
  launches: number;
  total_ns: number | null;
  min_ns: number | null;
  max_ns: number | null;
  mean_ns: number | null;
  stddev_ns: number | null;
}

export interface Quantity {
  value: number | null;
  method?: "exact" | "sampled" | "computed";
  error?: number | null;
  missing?: string | null;
}

export interface Measurement {
  id: number;
  method: "exact" | "sampled";
  duration_ns: number;
  launches: number;
  total_ns: number;
  bound: "memory" | "compute" | "latency" | null;
  busiest_unit: string | null;
  busiest_pct: number | null;
  flop_rate: number | null;
  intensity: number | null;
  l2_intensity: number | null;
  /** Samples count no operations, so its point is the most that it could have done. */
  is_upper_bound: boolean;
  /** By the index of each: a value had by `method`, the reason that there is none, or more. */
  metrics: (number | string | null | Quantity)[];
}

export interface Occupancy {
  theoretical_pct: number;
  blocks_per_sm: number;
  waves: number;
  tail_pct: number;
  curves_key: string;
  limiter: string;
  advice: string | null;
}

export type Knob = "block_size" | "registers" | "shared_bytes";

export interface Shape extends Stats, Record<Knob, number> {
  id: number;
  label: string;
  device: number;
  local_bytes: number;
  /** Why it has no measurement. */
  missing?: string;
  occupancy?: Occupancy;
  measurements: Measurement[];
  /** Set by the page. */
  kernel: Kernel;
}

export interface Kernel extends Stats {
  id: number;
  name: string;
  short_name: string;
  site_count: number;
  sites: { stack_id: number; launches: number; total_ns: number | null }[];
  shape_count: number;
  shapes: Shape[];
}

export interface Ceiling {
  key: string;
  title: string;
  is_memory: boolean;
  peak: number;
}

export interface Device {
  id: number;
  name: string;
  memory_bytes: number;
  compute_major: number;
  compute_minor: number;
  sm_count: number;
  ceilings: Ceiling[];
}

export interface Finding {
  title: string;
  section: string;
  subject: string | null;
  short_subject: string | null;
  site: string | null;
  saving_ns: number;
  evidence: string;
  fix: string;
  command: string | null;
  function_id: number;
  shape_id: number;
  stack_id: number;
  allocation_id: number;
}

export interface Space {
  id: number;
  /** Negative for host memory. */
  device: number;
  name: string | null;
  capacity_bytes: number;
  peak_bytes: number;
  peak_ns: number;
  times: number[];
  used: number[];
  reserved: number[];
}

export interface Owned {
  kind: string;
  owner_name: string | null;
  stack_id: number;
}

export interface Holder extends Owned {
  space_id: number;
  owner: "program" | "pool" | "library";
  churns: boolean;
  allocations: number;
  bytes: number;
  peak_blocks: number;
  peak_bytes: number;
  unfreed_blocks: number;
  unfreed_bytes: number;
  leaked_bytes: number;
  call_ns: number;
}

export interface Failure {
  api: string | null;
  stack_id: number;
  time_ns: number;
  bytes: number;
  failures: number;
  reserved_bytes: number;
  capacity_bytes: number;
  holders: (Owned & { blocks: number; bytes: number })[];
}

export interface Traffic {
  cpu_faults: number;
  gpu_faults: number;
  to_device_bytes: number;
  to_host_bytes: number;
  peer_bytes: number;
  bouncing_bytes: number;
  stall_ns: number;
  cause_bytes: Record<string, number>;
}

export interface ManagedAllocation extends Traffic {
  id: number;
  bytes: number;
  stack_id: number;
  first_ns: number;
  last_ns: number;
  advice: string | null;
  touchers: { on_gpu: boolean; stack_id: number; function_id: number; faults: number }[];
  /** For each cell: column, row, CPU faults, GPU faults, bytes to the device, bytes to the host. */
  map: number[];
}

export interface Frame {
  function: string | null;
  file: string | null;
  line: number;
  module: string | null;
  is_user: boolean;
}

export interface Stack {
  id: number;
  site: string | null;
  /** Indexes of the frames, innermost first. */
  frames: number[];
}

export interface SourceCounts {
  stall_samples: number;
  stalls: Record<string, number>;
  sectors: number;
  ideal_sectors: number;
  wavefronts: number;
  ideal_wavefronts: number;
  divergent_branches: number;
}

export interface SourceLine extends SourceCounts {
  file: string | null;
  line: number;
  pc_offset: number;
  text: string | null;
  heat: number;
}

export interface SourceKernel extends SourceCounts {
  function_id: number;
  name: string;
  has_lines: boolean;
  has_stalls: boolean;
  has_memory: boolean;
  lines: SourceLine[];
}

export interface Track {
  id: number;
  kind: string;
  title: string;
  owner_name: string | null;
  on_device: boolean;
  /** Of its device or its process. */
  group_id: number | null;
}

export interface Timeline {
  start_ns: number;
  end_ns: number;
  /** How many rows the columns of events and of types have. */
  events: number;
  types: number;
  tracks: Track[];
  processes: { id: number; name: string | null }[];
  labels: { name: string; category: string; grouped?: boolean; function_id?: number }[];
  sampled: {
    device: number;
    title: string;
    unit: string;
    help: string;
    highest: number;
    times: number[];
    step: number;
    /** In steps. */
    values: (number | null)[];
  }[];
  reductions: { table: string; grouped: number }[];
}

// A section of the text report; see reports/formats.h.

export interface SectionColumn {
  key: string;
  title: string | null;
  unit: string;
  flags: number;
}

export interface FullCell extends Omit<Quantity, "value"> {
  value: number | string | null;
  brief?: string;
  tone?: string;
  unit?: string;
}

export type Cell = FullCell | FullCell["value"];

export interface SectionFact {
  kind: "fact";
  column: SectionColumn;
  cell: Cell;
}

export interface SectionTable {
  kind: "table";
  key: string;
  title: string | null;
  columns: SectionColumn[];
  rows: Cell[][];
  row_count: number;
}

export interface Section {
  key: string;
  title: string | null;
  blocks: ({ kind: "note"; text: string; tone: string } | SectionFact | SectionTable)[];
}

export interface TimeShare {
  key: string;
  label: string;
  ns: number;
}

export interface Report {
  run: {
    file: string;
    command: string | null;
    host: string | null;
    gpuprof_version: string | null;
    cupti_version: string | null;
    driver_version: string | null;
    counters: string | null;
    source: string | null;
    untraced_reason: string | null;
    untimed_reason: string | null;
    unknown_faults_reason: string | null;
    /** For when `--source` gave nothing. */
    no_counts_note: string | null;
    window: string | null;
    complete: boolean;
    incomplete_reason: string | null;
    exit_status: number | null;
    lost_records: number;
    processes: number;
    notices: string[];
  };
  time: {
    wall_ns: number;
    busy_ns: number;
    profiler_ns: number;
    own_ns: number;
    parts: TimeShare[];
    idle: TimeShare[];
  };
  devices: Device[];
  findings: Finding[];
  sections: Section[];
  metrics: Record<
    string,
    { index: number; title: string; explanation: string; formula: string; unit: string }
  >;
  totals: Stats & { measured_ns: number };
  kernels: Kernel[];
  curves: Record<string, Record<Knob, { settings: number[]; values: number[] }>>;
  /** By kernel, and for each bucket: its low and high bound, and its launches. */
  durations: Record<number, number[] | undefined>;
  memory: {
    allocations: number;
    peak_bytes: number;
    host_peak_bytes: number;
    leaked_blocks: number;
    leaked_bytes: number;
    unproven_bytes: number;
    spaces: Space[];
    holders: Holder[];
    failures: Failure[];
  };
  unified: Traffic & {
    map_columns: number;
    map_rows: number;
    allocation_count: number;
    allocations: ManagedAllocation[];
  };
  frames: Frame[];
  stacks: Map<number, Stack>;
  /** For each node: its kind, id, depth, events and time; see analyzer/flame.h. */
  flames: Record<"own" | "all", any[]>;
  source: {
    line_table_advice: string;
    reasons: Record<string, { title: string; meaning: string; remedy: string }>;
    kernels: SourceKernel[];
  };
  timeline: Timeline;

  // Set by the page.
  events: Events;
  /** Most GPU time first. */
  shapes: Shape[];
  kernelById: Map<number, Kernel>;
  shapeById: Map<number, Shape>;
}

export interface DiffPlace {
  intensity: number | null;
  flop_rate: number | null;
  total_ns: number;
}

export interface Diff extends Record<
  "before" | "after",
  { file: string; command: string | null; card: string; ceilings: Ceiling[] }
> {
  kernels: { short_name: string; before: DiffPlace; after: DiffPlace }[];
  sections: Section[];
}

/** What a view is drawn with. */
export interface Context {
  parameters: Record<string, string>;
  printing: boolean;
  /** Aborted when the view goes. */
  signal: AbortSignal;
  /** Runs once the view is in the document, and so has a size. */
  onMount(callback: () => void): void;
  /** Puts what the view already shows into the URL. */
  remember(changes: Record<string, string | number | null | undefined>): void;
}
