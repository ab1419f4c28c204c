// All about one kernel.
import { h } from "page/core/dom.js";
import { format, share } from "page/core/format.js";
import { GLOSSARY } from "page/core/glossary.js";
import { href } from "page/core/route.js";
import { histogram } from "page/plots/chart.js";
import { findingList } from "page/views/findings.js";
import { card, linkRow, meter, remark, tiles } from "page/widgets/blocks.js";
import { siteOf, siteWithStack } from "page/widgets/code.js";
import {
  chosenSubject,
  measurementChoices,
  metricColumn,
  metricTerm,
  metricText,
  quantityOf,
  subjectHref,
  subjectOf,
} from "page/widgets/metric.js";
import { untracedNotice } from "page/widgets/notices.js";
import { table } from "page/widgets/table.js";
import { term } from "page/widgets/tip.js";

/** @import { Context, Kernel, Report } from "page/types.js" */
/** @import { Subject } from "page/widgets/metric.js" */

/** @type {Record<string, string>} A heading, by the metric that it stands before. */
const METRIC_HEADINGS = {
  theoretical_occupancy_pct: "Occupancy",
  load_sectors_per_request: "Global loads and stores",
  shared_bank_conflicts: "Inside the SM",
  l1_hit_pct: "Caches and DRAM",
  warp_instructions: "Arithmetic",
  arithmetic_intensity: "Rates",
  dram_pct: "Nearness to each peak",
};

/** @param {number} shown @param {number} all @param {string} what */
const omitted = (shown, all, what) =>
  all > shown && remark(`These are ${shown} of its ${format(all, "count")} ${what}.`);

/** @param {Report} report @param {Subject} subject */
function metricsCard(report, subject) {
  const { shape, measurement } = subject;
  const title = ["Metrics of ", h("code", {}, shape.label)];
  if (!measurement) return card(title, null, remark(`Not measured: ${shape.missing}.`));
  /** @type {HTMLElement[]} */
  const groups = [];
  /** @type {string[]} Why metrics are missing. */
  const reasons = [];
  for (const name of Object.keys(report.metrics)) {
    if (METRIC_HEADINGS[name]) groups.push(h("table", {}, h("caption", {}, METRIC_HEADINGS[name])));
    const { value, method, missing } = quantityOf(report, subject, name);
    if (value == null && missing && !reasons.includes(missing)) reasons.push(missing);
    const how =
      value == null ? missing && `note ${reasons.indexOf(missing) + 1}` : method && term(method);
    const row = h(
      "tr",
      {},
      h("th", { scope: "row" }, metricTerm(report, name)),
      h("td", { class: "number" }, metricText(report, subject, name)),
      h("td", { class: "method" }, how),
    );
    groups.at(-1)?.append(row);
  }
  return card(
    title,
    measurementChoices("kernels", subject) ??
      `For one launch, of ${format(measurement.duration_ns, "ns")}`,
    h("div", { class: "metrics" }, groups),
    reasons.length > 0 && remark(reasons.map((reason, i) => `Note ${i + 1}: ${reason}. `)),
  );
}

/**
 * @param {Report} report @param {Context} context @param {Kernel} kernel @param {Subject} chosen
 */
function shapesCard(report, context, kernel, chosen) {
  /** @param {Subject} subject */
  const link = (subject) =>
    h(
      "a",
      { href: subjectHref("kernels", subject), "data-stay": true },
      h("code", {}, subject.shape.label),
    );
  const shapes = table(
    kernel.shapes.map(subjectOf),
    [
      {
        title: "Shape",
        wide: true,
        help: GLOSSARY.shape,
        value: ({ shape }) => shape.label,
        cell: link,
      },
      { title: "GPU time", unit: "ns", value: ({ shape }) => shape.total_ns },
      { title: "Launches", unit: "count", value: ({ shape }) => shape.launches },
      { title: "Mean", unit: "ns", value: ({ shape }) => shape.mean_ns },
      {
        title: "Registers",
        unit: "count",
        help: GLOSSARY.registers,
        value: ({ shape }) => shape.registers,
      },
      {
        title: "Shared",
        unit: "bytes",
        help: GLOSSARY["shared memory"],
        value: ({ shape }) => shape.shared_bytes,
      },
      {
        title: "Local",
        unit: "bytes",
        help: GLOSSARY["local memory"],
        value: ({ shape }) => shape.local_bytes,
      },
      metricColumn(report, "theoretical_occupancy_pct"),
      { title: "Counters", value: ({ measurement }) => measurement?.method ?? "none" },
    ],
    {
      context,
      key: "shapes",
      limit: 10,
      current: ({ shape }) => kernel.shapes.length > 1 && shape === chosen.shape,
    },
  );
  return card("Shapes", null, shapes, omitted(kernel.shapes.length, kernel.shape_count, "shapes"));
}

/** @param {Report} report @param {Kernel} kernel */
function sitesCard(report, kernel) {
  const sites = table(
    kernel.sites,
    [
      {
        title: "Site",
        wide: true,
        help: GLOSSARY.site,
        value: (site) => siteOf(report, site.stack_id),
        cell: (site) => siteWithStack(report, site.stack_id),
      },
      { title: "Launches", unit: "count", value: (site) => site.launches },
      {
        title: "GPU time",
        unit: "ns",
        value: (site) => site.total_ns,
        cell: ({ total_ns }) => meter(share(total_ns, kernel.total_ns), format(total_ns, "ns")),
      },
    ],
    { limit: 6 },
  );
  if (kernel.sites.length === 1) sites.querySelector("details")?.setAttribute("open", "");
  return card("Call sites", null, sites, omitted(kernel.sites.length, kernel.site_count, "sites"));
}

/** @param {Report} report @param {Context} context @param {Kernel} kernel */
export function kernelPage(report, context, kernel) {
  const { id } = kernel;
  const subject = chosenSubject(report, context, kernel.shapes[0]);
  const buckets = report.durations[id];
  const findings = report.findings.filter(({ function_id }) => function_id === id);
  const links = linkRow([
    ["Timeline", href("timeline", { q: `"${kernel.short_name}"` })],
    subject.shape.occupancy && ["Occupancy", subjectHref("occupancy", subject)],
    subject.measurement && ["Coalescing", subjectHref("coalescing", subject)],
    subject.measurement && ["Roofline", subjectHref("roofline", subject)],
    report.source.kernels.some(({ function_id }) => function_id === id) && [
      "Source",
      href("source", { id }),
    ],
  ]);
  return [
    h(
      "header",
      { class: "heading" },
      h("h2", {}, h("a", { href: href("kernels") }, "Kernels"), " / ", kernel.short_name),
      links,
      kernel.name !== kernel.short_name &&
        h("code", { class: "full-name", tabindex: 0 }, kernel.name),
    ),
    untracedNotice(report),
    tiles([
      [
        term("GPU time"),
        format(kernel.total_ns, "ns"),
        kernel.total_ns != null &&
          `${format(share(kernel.total_ns, report.totals.total_ns), "percent")} of all kernels`,
      ],
      ["Launches", format(kernel.launches, "count")],
      [
        "Mean duration",
        format(kernel.mean_ns, "ns"),
        kernel.stddev_ns != null && term("spread", `± ${format(kernel.stddev_ns, "ns")}`),
      ],
      ["Shortest", format(kernel.min_ns, "ns")],
      ["Longest", format(kernel.max_ns, "ns")],
    ]),
    findings.length > 0 && card("Findings", null, findingList(report, findings)),
    h(
      "div",
      { class: "columns" },
      card(
        "Launches by duration",
        null,
        buckets ? histogram(context, buckets) : remark("No launch was timed."),
      ),
      sitesCard(report, kernel),
    ),
    shapesCard(report, context, kernel, subject),
    metricsCard(report, subject),
  ];
}
