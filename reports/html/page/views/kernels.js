import { fill, h } from "page/core/dom.js";
import { counted, format, share } from "page/core/format.js";
import { GLOSSARY } from "page/core/glossary.js";
import { currentRoute } from "page/core/route.js";
import { kernelPage } from "page/views/kernel.js";
import { card, meter, remark } from "page/widgets/blocks.js";
import { kernelLink, siteOf } from "page/widgets/code.js";
import { filterField } from "page/widgets/filter.js";
import {
  BOUND_COLUMN,
  metricColumn,
  missingValue,
  standsForColumn,
  subjectOf,
  withoutKernels,
} from "page/widgets/metric.js";
import { untracedNotice } from "page/widgets/notices.js";
import { table } from "page/widgets/table.js";

/** @import { Context, Kernel, Report } from "page/types.js" */

/** @param {Report} report @param {Kernel} kernel */
const topSite = (report, kernel) => siteOf(report, kernel.sites[0]?.stack_id) ?? "";

/**
 * Metrics are those of each kernel's longest shape.
 * @param {Report} report @param {Context} context @param {Kernel[]} kernels
 */
function kernelTable(report, context, kernels) {
  const counters = report.totals.measured_ns > 0;
  const rows = kernels.map((kernel) => ({ kernel, ...subjectOf(kernel.shapes[0]) }));
  /** @param {number | null} ns */
  const time = (ns) =>
    ns == null ? missingValue(report.run.untimed_reason ?? "not measured") : format(ns, "ns");
  return table(
    rows,
    [
      {
        title: "Kernel",
        wide: true,
        help: GLOSSARY.kernel,
        value: ({ kernel }) => kernel.short_name,
        cell: ({ kernel }) => [
          kernelLink(kernel),
          h("code", { class: "under" }, topSite(report, kernel)),
        ],
      },
      {
        title: "GPU time",
        unit: "ns",
        help: GLOSSARY["GPU time"],
        value: ({ kernel }) => kernel.total_ns,
        cell: ({ kernel }) => time(kernel.total_ns),
      },
      {
        title: "Share",
        unit: "percent",
        value: ({ kernel }) => kernel.total_ns,
        cell: ({ kernel }) =>
          kernel.total_ns == null
            ? time(null)
            : meter(share(kernel.total_ns, report.totals.total_ns)),
      },
      { title: "Launches", unit: "count", value: ({ kernel }) => kernel.launches },
      {
        title: "Mean",
        unit: "ns",
        value: ({ kernel }) => kernel.mean_ns,
        cell: ({ kernel }) => time(kernel.mean_ns),
      },
      {
        title: "Spread",
        unit: "ns",
        help: GLOSSARY.spread,
        value: ({ kernel }) => kernel.stddev_ns,
      },
      counters
        ? metricColumn(report, "achieved_occupancy_pct", { title: "Occupancy" })
        : metricColumn(report, "theoretical_occupancy_pct"),
      counters && metricColumn(report, "roof_pct", { title: "Of roof" }),
      counters && BOUND_COLUMN,
      standsForColumn(rows, ({ kernel }) => kernel.total_ns),
    ],
    // The order may have changed since the view was drawn.
    { context: { ...context, parameters: currentRoute().parameters }, limit: 100 },
  );
}

/** @param {Report} report @param {Context} context */
export function kernelsView(report, context) {
  const chosen = report.kernelById.get(Number(context.parameters.id));
  if (chosen) return kernelPage(report, context, chosen);
  if (report.kernels.length === 0) return withoutKernels(report);
  const [title, body] = [h("span", { role: "status" }), h("div")];
  const field = filterField(context, "Filter by name or site", (query) => {
    const kernels = report.kernels.filter((kernel) =>
      `${kernel.short_name}\n${kernel.name}\n${topSite(report, kernel)}`
        .toLowerCase()
        .includes(query),
    );
    const all = counted(report.kernels.length, "kernel");
    fill(title, query ? `${format(kernels.length, "count")} of ${all}` : all);
    fill(
      body,
      kernels.length ? kernelTable(report, context, kernels) : remark("No kernel matches."),
    );
  });
  return [untracedNotice(report), card(title, field, body)];
}
