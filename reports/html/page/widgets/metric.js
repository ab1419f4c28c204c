// Metrics, with their method, their error, or the reason that they are missing.
import { h } from "page/core/dom.js";
import { capitalised, counted, format, share } from "page/core/format.js";
import { GLOSSARY } from "page/core/glossary.js";
import { href } from "page/core/route.js";
import { choices, meter, nothing, notice, prose } from "page/widgets/blocks.js";
import { shapeLink } from "page/widgets/code.js";
import { absence } from "page/widgets/notices.js";
import { explained, term, withTip } from "page/widgets/tip.js";

/** @import { Context, Measurement, Quantity, Report, Shape } from "page/types.js" */
/** @import { Column } from "page/widgets/table.js" */

/** A shape, with the one of its measurements that is shown. */
/** @typedef {{ shape: Shape, measurement: Measurement | undefined }} Subject */

/** @param {Shape} shape @returns {Subject} */
export const subjectOf = (shape) => ({ shape, measurement: shape.measurements[0] });

/** Every measurement, most GPU time first. @param {Report} report */
export function measuredSubjects(report) {
  return report.shapes
    .flatMap((shape) => shape.measurements.map((measurement) => ({ shape, measurement })))
    .sort((a, b) => b.measurement.total_ns - a.measurement.total_ns);
}

/**
 * The subject that the URL names, or else `fallback`.
 * @param {Report} report @param {Context} context @param {Shape} fallback
 */
export function chosenSubject(report, { parameters }, fallback) {
  const shape = report.shapeById.get(Number(parameters.shape)) ?? fallback;
  const measurement = shape.measurements.find(({ id }) => id === Number(parameters.m));
  return measurement ? { shape, measurement } : subjectOf(shape);
}

/** @param {string} view @param {Subject} subject */
export function subjectHref(view, { shape, measurement }) {
  const id = view === "kernels" ? shape.kernel.id : null;
  const m = measurement === shape.measurements[0] ? null : measurement?.id;
  return href(view, { id, shape: shape.id, m });
}

/**
 * Where a shape does several amounts of work, links to each.
 * @param {string} view @param {Subject} subject
 */
export function measurementChoices(view, { shape, measurement: chosen }) {
  if (shape.measurements.length < 2) return null;
  return choices(
    shape.measurements.map((measurement) => [
      `${counted(measurement.launches, "launch", "launches")} near ${format(measurement.duration_ns, "ns")}`,
      subjectHref(view, { shape, measurement }),
      measurement === chosen,
    ]),
  );
}

/** @param {Report} report @param {Subject} subject @param {string} name @returns {Quantity} */
export function quantityOf(report, { shape, measurement }, name) {
  if (name === "theoretical_occupancy_pct" && shape.occupancy)
    return { value: shape.occupancy.theoretical_pct, method: "computed" };
  const entry = measurement ? measurement.metrics[report.metrics[name].index] : shape.missing;
  if (typeof entry === "number") return { value: entry, method: measurement?.method };
  return entry && typeof entry === "object" ? entry : { value: null, missing: entry };
}

/** A dash that tells why it is there. @param {string} reason */
export function missingValue(reason) {
  const why = capitalised(reason);
  return h(
    "span",
    { class: "missing", role: "img", "aria-label": why, ...withTip(() => why) },
    "–",
  );
}

/** @param {Quantity} quantity @param {string} unit */
export function quantityText({ value, error, method, missing }, unit) {
  if (value == null) return missingValue(missing ?? "not measured");
  const margin = method === "sampled" && [
    " ",
    h(
      "small",
      withTip(() => GLOSSARY.sampled),
      error
        ? `± ${format(unit === "percent" ? Math.ceil(10 * error) / 10 : error, unit)}`
        : "sampled",
    ),
  ];
  return [format(value, unit), margin];
}

/** @param {Report} report @param {Subject} subject @param {string} name */
export const metricText = (report, subject, name) =>
  quantityText(quantityOf(report, subject, name), report.metrics[name].unit);

/** @param {Report} report @param {string} name */
function metricHelp(report, name) {
  const { explanation, formula } = report.metrics[name];
  return [explanation, h("code", { class: "under" }, formula)];
}

/** @param {Report} report @param {string} name */
export function metricTerm(report, name, title = report.metrics[name].title) {
  return explained(title, metricHelp(report, name));
}

/**
 * @param {Report} report @param {string} name
 * @param {{ title?: string, bar?: boolean }} options
 * @returns {Column<Subject>}
 */
export function metricColumn(report, name, { title = report.metrics[name].title, bar } = {}) {
  /** @param {Subject} subject */
  const value = (subject) => quantityOf(report, subject, name).value;
  /** @param {Subject} subject */
  const text = (subject) => metricText(report, subject, name);
  return {
    title,
    unit: report.metrics[name].unit,
    help: metricHelp(report, name),
    value,
    cell: bar ? (subject) => meter(value(subject), text(subject)) : text,
  };
}

/**
 * The name and GPU time that begin a table of subjects.
 * @param {string} view @returns {Column<Subject>[]}
 */
export function subjectColumns(view, wholeShape = false) {
  return [
    {
      title: "Kernel",
      wide: true,
      value: ({ shape }) => shape.kernel.short_name,
      cell: (subject) => shapeLink(subject.shape, subjectHref(view, subject)),
    },
    {
      title: "GPU time",
      unit: "ns",
      help: GLOSSARY["GPU time"],
      value: ({ shape, measurement }) => (wholeShape ? shape : (measurement ?? shape)).total_ns,
    },
  ];
}

/** @type {Column<Subject>} */
export const BOUND_COLUMN = {
  title: "Bound",
  help: GLOSSARY.bound,
  value: ({ measurement }) => measurement?.bound,
  cell: ({ shape, measurement }) =>
    measurement?.bound
      ? h("span", { class: `bound ${measurement.bound}` }, measurement.bound)
      : missingValue(shape.missing ?? "what was measured does not decide it"),
};

/** @param {Report} report */
export const withoutKernels = (report) =>
  nothing("No kernels", absence(report, "The program launched no kernels.", "No launch"));

/**
 * Where a row's metrics are those of one measurement, the share of its time that they stand for.
 * @template {Subject} Row
 * @param {Row[]} rows @param {(row: Row) => number | null} totalOf
 * @returns {Column<Row> | false} False if they stand for nearly all of it in every row.
 */
export function standsForColumn(rows, totalOf) {
  /** @param {Row} row */
  const value = (row) => (row.measurement ? share(row.measurement.total_ns, totalOf(row)) : null);
  const help =
    "The share of this row's time that its measured figures stand for. The rest has another shape or amount of work: see the kernel's page.";
  return (
    rows.some((row) => (value(row) ?? 100) < 95) && {
      title: "Stands for",
      unit: "percent",
      help,
      value,
    }
  );
}

/**
 * Why a view that needs counters has nothing to show.
 * @param {Report} report @param {string} what
 * @param {string} advice For when counters were on, and no notice explains their absence.
 */
export function withoutCounters(report, what, advice) {
  if (report.shapes.length === 0) return withoutKernels(report);
  const { counters, source, notices } = report.run;
  const remedy =
    counters === "off"
      ? `Run again without \`${source ? "--source" : "--counters off"}\`.`
      : notices.filter((text) => /counter/i.test(text)).join(" ") || advice;
  const why = capitalised(report.shapes[0].missing ?? "");
  return nothing(`${what} needs hardware counters`, prose(`${why}. ${remedy}`));
}

/** Says how much of the kernel time a view leaves out, if any. @param {Report} report */
export function coverageNotice(report) {
  const covered = share(report.totals.measured_ns, report.totals.total_ns);
  const skipped = report.shapes.find(({ missing }) => missing);
  if (covered == null || covered >= 99.5) return null;
  return notice(
    "plain",
    [
      term("measurement", "Measurements"),
      ` stand for ${format(covered, "percent")} of kernel time.`,
    ],
    skipped && ` The longest without one is ${skipped.kernel.short_name}: ${skipped.missing}.`,
  );
}
