import { h } from "page/core/dom.js";
import { format } from "page/core/format.js";
import {
  card,
  facts,
  lead,
  legend,
  notice,
  prose,
  stackedBar,
  swatch,
} from "page/widgets/blocks.js";
import { kernelLink } from "page/widgets/code.js";
import {
  chosenSubject,
  coverageNotice,
  measuredSubjects,
  measurementChoices,
  metricColumn,
  metricTerm,
  metricText,
  quantityOf,
  subjectColumns,
  withoutCounters,
} from "page/widgets/metric.js";
import { table } from "page/widgets/table.js";
import { term } from "page/widgets/tip.js";

/** @import { Child } from "page/core/dom.js" */
/** @import { Context, Report } from "page/types.js" */
/** @import { Subject } from "page/widgets/metric.js" */

const THICKEST_PIPE = 44;

/** @param {number | null} wastedPct @param {string} used @param {string} wasted */
function usedAndWasted(wastedPct, used, wasted, tall = false) {
  const segments =
    wastedPct == null
      ? []
      : [
          { name: used, amount: 100 - wastedPct, colour: "teal" },
          { name: wasted, amount: wastedPct, colour: "red", hatched: true },
        ];
  const described = segments.map((segment) => ({
    ...segment,
    text: format(segment.amount, "percent"),
  }));
  return stackedBar(described, 100, tall);
}

/** @param {Report} report @param {Subject} subject @param {"load" | "store"} access */
function accessBar(report, subject, access, tall = false) {
  const { value } = quantityOf(report, subject, `${access}_efficiency_pct`);
  return usedAndWasted(value == null ? null : 100 - value, "used", "wasted", tall);
}

/**
 * The way from the threads to DRAM, each step as thick as its traffic.
 * @param {Report} report @param {Subject} subject
 */
function trafficDiagram(report, subject) {
  const steps = ["l1_bytes", "l2_bytes", "dram_bytes"];
  const most = Math.max(...steps.map((name) => quantityOf(report, subject, name).value ?? 0), 1);
  /** @param {string} name */
  const pipe = (name) => {
    const { value } = quantityOf(report, subject, name);
    const thickness = value == null ? 0 : Math.max((THICKEST_PIPE * value) / most, 1);
    return h(
      "div",
      { class: "pipe" },
      h("b", {}, metricText(report, subject, name)),
      h("span", {}, h("i", { style: `height:${thickness}px` })),
      h("small", {}, metricTerm(report, name)),
    );
  };
  /** @param {Child} title @param {[name: string, word: string][]} metrics */
  const stop = (title, ...metrics) =>
    h(
      "div",
      { class: "stop" },
      h("b", {}, title),
      metrics.map(([name, word]) =>
        h("small", {}, metricText(report, subject, name), " ", metricTerm(report, name, word)),
      ),
    );
  return h(
    "div",
    { class: "traffic" },
    stop("Threads", ["load_used_bytes", "loaded"], ["store_used_bytes", "stored"]),
    pipe(steps[0]),
    stop(term("L1", "L1 cache"), ["l1_hit_pct", "hits"], ["l1_pct", "of peak"]),
    pipe(steps[1]),
    stop(term("L2", "L2 cache"), ["l2_hit_pct", "hits"], ["l2_pct", "of peak"]),
    pipe(steps[2]),
    stop(
      term("DRAM"),
      ["dram_read_bytes", "read"],
      ["dram_write_bytes", "written"],
      ["dram_pct", "of peak"],
    ),
  );
}

/** @param {Report} report @param {Subject} subject */
function subjectCard(report, subject) {
  const { shape } = subject;
  /** @param {Child} title @param {Child} bar @param {string[]} names */
  const panel = (title, bar, names) =>
    h(
      "div",
      {},
      h("h3", {}, title),
      bar,
      facts(names.map((name) => [metricTerm(report, name), metricText(report, subject, name)])),
    );
  /** @param {"load" | "store"} access */
  const accessPanel = (access) =>
    panel(
      `Global ${access}s`,
      accessBar(report, subject, access, true),
      ["efficiency_pct", "sectors_per_request", "used_bytes", "moved_bytes"].map(
        (name) => `${access}_${name}`,
      ),
    );
  const conflicts = quantityOf(report, subject, "shared_conflict_pct").value;
  return card(
    [kernelLink(shape.kernel, shape), " ", h("code", {}, shape.label)],
    measurementChoices("coalescing", subject) ?? shape.missing ?? "For one launch",
    h(
      "div",
      { class: "columns three access" },
      accessPanel("load"),
      accessPanel("store"),
      panel(
        [term("shared memory", "Shared memory"), " and warps"],
        usedAndWasted(conflicts, "needed", "conflicts", true),
        ["shared_conflict_pct", "shared_bank_conflicts", "active_threads_per_warp", "spill_bytes"],
      ),
    ),
    h("h3", {}, "Traffic"),
    trafficDiagram(report, subject),
  );
}

/** @param {Report} report @param {Context} context */
export function coalescingView(report, context) {
  const subjects = measuredSubjects(report);
  if (subjects.length === 0)
    return withoutCounters(report, "Coalescing", "`--counters all` counts every kernel.");
  const chosen = context.parameters.shape
    ? chosenSubject(report, context, subjects[0].shape)
    : subjects[0];
  /** @param {"load" | "store"} access @param {string} title */
  const accessColumn = (access, title) => ({
    ...metricColumn(report, `${access}_efficiency_pct`, { title }),
    cell: (/** @type {Subject} */ subject) =>
      h(
        "span",
        { class: "meter" },
        h("span", {}, metricText(report, subject, `${access}_efficiency_pct`)),
        accessBar(report, subject, access),
      ),
  });
  return [
    lead(
      ["Memory moves in whole ", term("sector", "sectors"), ". When a warp's accesses "],
      [
        term("coalescing", "coalesce"),
        ", every byte that moves is used; when they are scattered, most are wasted.",
      ],
    ),
    coverageNotice(report),
    chosen.measurement?.method === "sampled" &&
      notice(
        "plain",
        [
          term("sampled", "Samples"),
          " show the traffic through L2 and DRAM, but not how a warp's accesses coalesce. ",
        ],
        prose("For that, run again without `--counters sampled`."),
      ),
    subjectCard(report, chosen),
    card(
      "All measured kernels",
      legend([
        [swatch("teal"), "used"],
        [swatch("red", true), "wasted"],
      ]),
      table(
        subjects,
        [
          ...subjectColumns("coalescing"),
          accessColumn("load", "Loads"),
          accessColumn("store", "Stores"),
          metricColumn(report, "shared_conflict_pct", { title: "Bank conflicts" }),
          metricColumn(report, "l1_hit_pct", { title: "L1 hits" }),
          metricColumn(report, "l2_hit_pct", { title: "L2 hits" }),
          metricColumn(report, "active_threads_per_warp", { title: "Active threads" }),
        ],
        { context, current: ({ measurement }) => measurement === chosen.measurement },
      ),
    ),
  ];
}
