import { h } from "page/core/dom.js";
import { capitalised, format, share } from "page/core/format.js";
import { GLOSSARY } from "page/core/glossary.js";
import { href } from "page/core/route.js";
import {
  card,
  lead,
  meter,
  notice,
  present,
  prose,
  stackedBar,
  swatch,
} from "page/widgets/blocks.js";
import { kernelLink } from "page/widgets/code.js";
import { missingValue } from "page/widgets/metric.js";
import { table } from "page/widgets/table.js";
import { explained, term } from "page/widgets/tip.js";

/** @import { Child } from "page/core/dom.js" */
/** @import { Context, Report, SourceCounts, SourceKernel, SourceLine } from "page/types.js" */

/** For the reasons in the order of their samples. The rest are grey. */
const REASON_COLOURS = ["orange", "blue", "teal", "pink", "yellow", "violet", "green", "red"];

/** @param {Report} report @param {string} key */
const reasonColour = (report, key) =>
  REASON_COLOURS[Object.keys(report.source.reasons).indexOf(key)] ?? "grey";

/** @param {Report} report @param {SourceKernel} kernel */
const nameOf = (report, kernel) =>
  report.kernelById.get(kernel.function_id)?.short_name ?? kernel.name;

/**
 * @param {Report} report @param {SourceKernel} kernel @param {SourceCounts} counts
 * @param {number} whole
 */
function stallBar(report, kernel, counts, whole) {
  const segments = Object.entries(counts.stalls).map(([key, amount]) => ({
    name: report.source.reasons[key].title,
    amount,
    colour: reasonColour(report, key),
    text: format(share(amount, kernel.stall_samples), "percent"),
  }));
  return stackedBar(segments, whole, counts === kernel);
}

/**
 * "8.00 × ideal", marked if it is more than the ideal.
 * @param {number} actual @param {number} ideal
 */
function againstIdeal(actual, ideal) {
  if (!actual) return null;
  const excess =
    actual > ideal &&
    ideal > 0 &&
    h("span", { class: "badge bad" }, `${format(actual / ideal, "number")}× ideal`);
  return [excess, " ", format(actual, "count")];
}

/**
 * @param {Report} report @param {SourceKernel} kernel
 * @returns {[Child, (line: SourceLine) => Child, string?][]}
 */
function lineColumns(report, kernel) {
  const most = kernel.lines.reduce((high, line) => Math.max(high, line.stall_samples), 1);
  /** @param {SourceLine} line */
  const topReason = (line) => {
    const reason = report.source.reasons[Object.keys(line.stalls)[0]];
    return reason && explained(reason.title, `${reason.meaning} ${reason.remedy}`);
  };
  return present([
    kernel.has_stalls && [
      term("stall", "Stalls"),
      (line) =>
        line.stall_samples > 0 &&
        format(share(line.stall_samples, kernel.stall_samples), "percent"),
      "number",
    ],
    kernel.has_stalls && [
      "By reason",
      (line) => line.stall_samples > 0 && stallBar(report, kernel, line, most),
    ],
    kernel.has_stalls && ["Mostly", topReason],
    kernel.has_memory && [
      term("sector", "Sectors"),
      (line) => againstIdeal(line.sectors, line.ideal_sectors),
      "number",
    ],
    kernel.wavefronts > 0 && [
      term("wavefront", "Shared wavefronts"),
      (line) => againstIdeal(line.wavefronts, line.ideal_wavefronts),
      "number",
    ],
    kernel.divergent_branches > 0 && [
      term("divergence", "Divergent branches"),
      (line) => line.divergent_branches > 0 && format(line.divergent_branches, "count"),
      "number",
    ],
  ]);
}

/** @param {Report} report @param {SourceKernel} kernel */
function listing(report, kernel) {
  const columns = lineColumns(report, kernel);
  /** @param {Child} text */
  const divider = (text) =>
    h("tr", { class: "divider" }, h("td", { colspan: columns.length + 3 }, text));
  // The file with the hottest line comes first.
  const files = [
    ...new Set(kernel.lines.toSorted((a, b) => b.heat - a.heat).map(({ file }) => file)),
  ];
  const lines = kernel.lines.toSorted((a, b) => files.indexOf(a.file) - files.indexOf(b.file));
  const rows = lines.map((line, i) => {
    const before = lines[i - 1];
    const heat = format(100 * line.heat, "percent");
    return [
      before?.file !== line.file
        ? divider(h("code", {}, line.file ?? "Instructions without a line, by offset"))
        : line.file && line.line > before.line + 1 && divider("⋯"),
      h(
        "tr",
        { style: `--heat:${line.heat}` },
        h(
          "td",
          { class: "heat", title: line.heat > 0 && heat },
          line.heat > 0 && h("i", { role: "img", "aria-label": heat }),
        ),
        h("th", { scope: "row" }, line.file ? line.line : `+0x${line.pc_offset.toString(16)}`),
        h("td", { class: "text" }, line.text),
        columns.map(([, cell, kind]) => h("td", { class: kind }, cell(line))),
      ),
    ];
  });
  const headings = [
    h("th", {}, term("heat", "Heat")),
    h("th", { class: "number" }, "Line"),
    h("th", {}, "Source"),
    columns.map(([title, , kind]) => h("th", { class: kind }, title)),
  ];
  const grid = h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows));
  return h("div", { class: "table listing" }, grid);
}

/** @param {Report} report @param {SourceKernel} kernel */
function reasonsCard(report, kernel) {
  const rows = Object.entries(kernel.stalls).map(([key, samples]) => ({
    key,
    samples,
    ...report.source.reasons[key],
  }));
  return card(
    "Why its warps wait",
    `${format(kernel.stall_samples, "count")} samples`,
    stallBar(report, kernel, kernel, kernel.stall_samples),
    table(
      rows,
      [
        {
          title: "Reason",
          value: (row) => row.title,
          cell: (row) => [swatch(reasonColour(report, row.key)), capitalised(row.title)],
        },
        {
          title: "Share",
          unit: "percent",
          value: (row) => share(row.samples, kernel.stall_samples),
        },
        { title: "What it means", wraps: true, value: (row) => row.meaning },
        { title: "The usual remedy", wraps: true, value: (row) => row.remedy },
      ],
      { limit: 6 },
    ),
  );
}

/** @param {Report} report @param {Context} context @param {SourceKernel} chosen */
function kernelsCard(report, context, chosen) {
  const { kernels } = report.source;
  const samples = kernels.reduce((sum, kernel) => sum + kernel.stall_samples, 0);
  const list = table(
    kernels,
    [
      {
        title: "Kernel",
        wide: true,
        value: (kernel) => nameOf(report, kernel),
        cell: (kernel) =>
          h(
            "a",
            { class: "name", href: href("source", { id: kernel.function_id }), "data-stay": true },
            nameOf(report, kernel),
          ),
      },
      samples > 0 && {
        title: "Stall samples",
        unit: "count",
        help: GLOSSARY.stall,
        value: (kernel) => (kernel.has_stalls ? kernel.stall_samples : null),
        cell: ({ has_stalls, stall_samples: count }) =>
          has_stalls
            ? meter(share(count, samples), format(count, "count"), "orange")
            : missingValue("no stalls were sampled in it"),
      },
      kernels.some((kernel) => kernel.has_memory) && {
        title: "Sectors",
        unit: "count",
        help: GLOSSARY.sector,
        value: (kernel) => (kernel.has_memory ? kernel.sectors : null),
        cell: (kernel) =>
          kernel.has_memory
            ? againstIdeal(kernel.sectors, kernel.ideal_sectors)
            : missingValue("its sectors were not counted"),
      },
    ],
    { context, limit: 6, current: (kernel) => kernel === chosen },
  );
  return card(null, null, list);
}

/** @param {Report} report @param {Context} context */
export function sourceView(report, context) {
  const { kernels, line_table_advice: advice } = report.source;
  const chosen =
    kernels.find(({ function_id }) => function_id === Number(context.parameters.id)) ?? kernels[0];
  const kernel = report.kernelById.get(chosen.function_id);
  return [
    lead(
      "Which lines of a kernel wait, and which waste memory traffic. The longer the bar in the margin, the more a line matters.",
    ),
    kernels.length > 1 && kernelsCard(report, context, chosen),
    card(
      kernel ? kernelLink(kernel) : chosen.name,
      null,
      !chosen.has_lines && notice("plain", prose(advice)),
      listing(report, chosen),
    ),
    chosen.stall_samples > 0 && reasonsCard(report, chosen),
  ];
}
