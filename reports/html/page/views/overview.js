import { h } from "page/core/dom.js";
import { capitalised, counted, format, share, shortenedApart } from "page/core/format.js";
import { href } from "page/core/route.js";
import { findingList } from "page/views/findings.js";
import { card, facts, meter, remark, stackedBar, swatch, tiles } from "page/widgets/blocks.js";
import { kernelLink } from "page/widgets/code.js";
import { missingValue } from "page/widgets/metric.js";
import { absence, captureNotices, reductionNotice } from "page/widgets/notices.js";
import { table } from "page/widgets/table.js";
import { explained, term } from "page/widgets/tip.js";

/** @import { Context, Device, Report, TimeShare } from "page/types.js" */

const TOP_KERNELS = 8;
const LONGEST_NAME = 32;
/** About how many rows of a table are as tall as one finding. */
const ROWS_TO_A_FINDING = 4;

/** @type {Record<string, [colour: string, meaning: string]>} In the order of drawing. */
const TIME_PARTS = {
  startup: [
    "grey",
    "Before the first GPU work: loading the program, starting CUDA, preparing data.",
  ],
  kernels: ["blue", "The GPU ran kernels, and no copy."],
  overlap: ["teal", "The GPU ran kernels and copies at once, which hides the copies."],
  copies: ["orange", "The GPU copied or set memory, and ran no kernel."],
  migrations: ["pink", "The driver moved managed pages, and no kernel ran."],
  launch_bound: [
    "yellow",
    "Idle, because the host could not launch work as fast as the GPU finished it.",
  ],
  synchronisation: [
    "red",
    "Idle, because the host had waited for the GPU and so had queued nothing new.",
  ],
  allocation: ["green", "Idle while the host allocated or freed memory."],
  module_load: ["violet", "Idle while CUDA loaded or compiled a kernel's code."],
  host_work: ["sky", "Idle while the host did work of its own."],
  lost: ["dimmed", "Gaps that hold GPU work whose record or times were lost."],
  profiler: ["sand", "Time that gpuprof itself took, mostly to read hardware counters."],
  not_recording: ["dimmed", "Outside the window of capture."],
  shutdown: ["grey", "After the last GPU work."],
};

/** @param {Report} report */
function timeCard({ time, totals }) {
  if (totals.total_ns == null) return null;
  const order = Object.keys(TIME_PARTS);
  /** @param {TimeShare} part @param {boolean} idle */
  const segment = ({ key, label, ns }, idle) => ({
    key,
    name: idle ? `Idle: ${label}` : capitalised(label),
    amount: ns,
    text: format(ns, "ns"),
    colour: TIME_PARTS[key]?.[0] ?? "grey",
    hatched: idle,
  });
  const segments = [
    ...time.parts.filter(({ key }) => key !== "idle").map((part) => segment(part, false)),
    ...time.idle.map((part) => segment(part, true)),
  ]
    .filter(({ amount }) => amount > 0)
    .sort((a, b) => order.indexOf(a.key) - order.indexOf(b.key));
  if (segments.length === 0) return null;
  const entries = segments.map(({ key, name, amount, text, colour, hatched }) =>
    h(
      "li",
      {},
      h("span", {}, swatch(colour, hatched), explained(name, TIME_PARTS[key]?.[1])),
      h("b", {}, text),
      h("span", { class: "muted" }, format(share(amount, time.wall_ns), "percent")),
    ),
  );
  return card(
    "Where the time went",
    h("a", { href: href("timeline") }, "Timeline"),
    stackedBar(segments, time.wall_ns, true),
    h("ul", { class: "shares" }, entries),
  );
}

/** @param {Report} report */
function headline({ run, time, totals, kernels, memory, unified }) {
  const faults = unified.cpu_faults + unified.gpu_faults;
  const moved = unified.to_device_bytes + unified.to_host_bytes + unified.peer_bytes;
  return tiles([
    [
      term("wall time", "Wall time"),
      format(time.wall_ns, "ns"),
      time.profiler_ns > 0 &&
        term("profiler time", `${format(time.profiler_ns, "ns")} in the profiler`),
    ],
    totals.total_ns == null
      ? [term("GPU busy"), "–", "no kernel was timed"]
      : [
          term("GPU busy"),
          format(time.busy_ns, "ns"),
          `${format(share(time.busy_ns, time.own_ns), "percent")} of the program's own time`,
        ],
    [
      term("kernel", "Kernel launches"),
      format(totals.launches, "count"),
      [
        counted(kernels.length, "kernel"),
        totals.total_ns ? `, ${format(totals.total_ns, "ns")}` : null,
      ],
    ],
    [
      "Peak GPU memory",
      format(memory.peak_bytes, "bytes"),
      memory.leaked_bytes
        ? `${format(memory.leaked_bytes, "bytes")} leaked`
        : counted(memory.allocations, "allocation"),
    ],
    faults + moved > 0 && [
      term("unified memory", "Page faults"),
      run.unknown_faults_reason ? missingValue(run.unknown_faults_reason) : format(faults, "count"),
      `${format(moved, "bytes")} migrated`,
    ],
  ]);
}

/** @param {Report} report */
function topKernels({ kernels, totals }) {
  if (kernels.length === 0) return null;
  const top = kernels.slice(0, TOP_KERNELS);
  const names = top.map((kernel) => kernel.short_name);
  return card(
    "Top kernels",
    h(
      "a",
      { href: href("kernels") },
      kernels.length > TOP_KERNELS ? `All ${format(kernels.length, "count")}` : "Kernels",
    ),
    table(top, [
      {
        title: "Kernel",
        wide: true,
        value: (kernel) => kernel.short_name,
        cell: (kernel) =>
          kernelLink(kernel, undefined, shortenedApart(kernel.short_name, names, LONGEST_NAME)),
      },
      { title: "Launches", unit: "count", value: (kernel) => kernel.launches },
      {
        title: "GPU time",
        unit: "ns",
        value: (kernel) => kernel.total_ns,
        cell: ({ total_ns }) => meter(share(total_ns, totals.total_ns), format(total_ns, "ns")),
      },
    ]),
  );
}

/** @param {Device} device */
function deviceText(device) {
  return [
    device.name,
    h(
      "span",
      { class: "under" },
      [`${format(device.memory_bytes || null, "bytes")}, ${device.sm_count} `, term("SM", "SMs")],
      [", ", term("compute capability"), ` ${device.compute_major}.${device.compute_minor}`],
    ),
  ];
}

/** @param {Report} report */
function runCard({ run, devices, totals }) {
  const covered = share(totals.measured_ns, totals.total_ns);
  const versions = [
    run.gpuprof_version && `gpuprof ${run.gpuprof_version}`,
    run.driver_version && `driver ${run.driver_version}`,
    run.cupti_version && `CUPTI ${run.cupti_version}`,
  ];
  const models = [...new Set(devices.map(({ name }) => name))].map((name) =>
    devices.filter((device) => device.name === name),
  );
  return card(
    "This run",
    null,
    facts([
      run.command != null && ["Command", h("code", {}, run.command)],
      ...models.map(
        (alike) =>
          /** @type {[string, any]} */ ([
            alike.length > 1 ? `${alike.length} GPUs` : "GPU",
            deviceText(alike[0]),
          ]),
      ),
      run.host != null && ["Host", run.host],
      run.processes > 1 && ["Processes", format(run.processes, "count")],
      run.counters != null && [
        "Counters",
        [run.counters, covered ? `, for ${format(covered, "percent")} of kernel time` : null],
      ],
      ["Capture", h("code", {}, run.file)],
      versions.some(Boolean) && ["Versions", versions.filter(Boolean).join(", ")],
    ]),
  );
}

/** @param {Report} report */
function whyNoFindings(report) {
  const { time, totals } = report;
  if (totals.total_ns == null) return "Findings are ranked by time, and no kernel was timed.";
  if (time.busy_ns === 0)
    return absence(
      report,
      "The program did no work on a GPU, so there is nothing to judge.",
      "No GPU work",
    );
  const partly = totals.launches > 0 && totals.measured_ns === 0;
  return `No rule found a flaw worth fixing${partly ? ", but without counters the kernels were not judged" : ""}.`;
}

/** @param {Report} report @param {Context} context */
export function overviewView(report, context) {
  const { findings } = report;
  const toFix = card(
    "What to fix first",
    findings.length > 0 && counted(findings.length, "finding"),
    findings.length
      ? findingList(report, findings, context.printing ? Infinity : undefined)
      : remark(whyNoFindings(report)),
  );
  // The run's facts go under whichever column is likely to be the shorter.
  /** @type {(HTMLElement | null)[][]} */
  const columns = [[toFix], [topKernels(report)]];
  columns[
    ROWS_TO_A_FINDING * findings.length < Math.min(report.kernels.length, TOP_KERNELS) ? 0 : 1
  ].push(runCard(report));
  return [
    captureNotices(report),
    reductionNotice(report),
    headline(report),
    timeCard(report),
    h(
      "div",
      { class: "columns overview" },
      columns.map((cards) => h("div", {}, cards)),
    ),
  ];
}
