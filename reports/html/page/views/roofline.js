import { h } from "page/core/dom.js";
import { counted, format } from "page/core/format.js";
import { href } from "page/core/route.js";
import { markerIcon, rooflinePlace, rooflinePlot } from "page/plots/roofline.js";
import { card, choices, facts, lead, legend, present, remark } from "page/widgets/blocks.js";
import {
  BOUND_COLUMN,
  chosenSubject,
  coverageNotice,
  measuredSubjects,
  metricColumn,
  metricText,
  quantityOf,
  subjectColumns,
  subjectHref,
  withoutCounters,
} from "page/widgets/metric.js";
import { table } from "page/widgets/table.js";
import { term } from "page/widgets/tip.js";

/** @import { Context, Measurement, Report, Shape } from "page/types.js" */

/** More points than this hide each other. They are the ones with most GPU time. */
const MOST_POINTS = 500;

/**
 * @param {Report} report @param {{ shape: Shape, measurement: Measurement }} subject
 * @param {string} level
 */
function pointOf(report, subject, level) {
  const { shape, measurement } = subject;
  const intensity = level === "l2" ? measurement.l2_intensity : measurement.intensity;
  const movesNothing = quantityOf(report, subject, `${level}_bytes`).value === 0;
  const place = rooflinePlace(movesNothing ? Infinity : intensity, measurement.flop_rate);
  if (!place) return null;
  /** @param {string} name */
  const relativeError = (name) => {
    const { value, error } = quantityOf(report, subject, name);
    return value && error ? error / value : 0;
  };
  const [ofRate, ofBytes] = [relativeError("compute_pct"), relativeError(`${level}_bytes`)];
  const atMost = measurement.is_upper_bound ? "at most " : "";
  return {
    place,
    error:
      measurement.method === "sampled" ? { intensity: ofRate + ofBytes, rate: ofRate } : undefined,
    ns: measurement.total_ns,
    name: shape.kernel.short_name,
    look: measurement.bound ?? "unknown",
    href: subjectHref("kernels", subject),
    measurement,
    describe: () => [
      h("div", { class: "name" }, shape.kernel.short_name),
      h("code", { class: "under" }, shape.label),
      facts([
        ["GPU time", format(measurement.total_ns, "ns")],
        ["Rate", atMost + format(place.rate, "flop/s")],
        [
          "Intensity",
          movesNothing ? "no traffic" : `${atMost}${format(place.intensity, "number")} FLOP/B`,
        ],
        ["Bound", measurement.bound ?? "unknown"],
        ["Of its roof", metricText(report, subject, "roof_pct")],
      ]),
    ],
  };
}

/** @param {{ look: string }[]} points */
function boundLegend(points) {
  return legend([
    ...["memory", "compute", "latency"].map((bound) => [
      markerIcon(bound),
      term("bound", `${bound}-bound`),
    ]),
    points.some(({ look }) => look === "unknown") && [markerIcon("unknown"), "bound not known"],
    h("span", { class: "muted" }, "Area grows with GPU time."),
  ]);
}

/** @param {number} unplaced @param {{ measurement: Measurement }[]} subjects */
function unplacedRemark(unplaced, subjects) {
  const idle = subjects.filter(({ measurement }) => measurement.flop_rate === 0).length;
  const reasons = present([
    idle > 0 && `${counted(idle, "row")} below with no floating-point work`,
    unplaced > idle &&
      `${counted(unplaced - idle, "row")} below whose arithmetic or traffic was not measured`,
  ]);
  return unplaced > 0 && remark(`A roofline has no place for ${reasons.join(", nor for ")}.`);
}

/**
 * A metric or, from samples, the most that it can be.
 * @param {Report} report @param {string} name @param {string} title
 * @param {"intensity" | "l2_intensity" | "flop_rate"} key
 * @returns {import("page/widgets/table.js").Column<import("page/widgets/metric.js").Subject>}
 */
function boundedColumn(report, name, title, key) {
  const column = metricColumn(report, name, { title });
  /** @param {import("page/widgets/metric.js").Subject} subject */
  const bound = ({ measurement }) => (measurement?.is_upper_bound ? measurement[key] : null);
  return {
    ...column,
    value: (subject) => bound(subject) ?? column.value(subject),
    cell: (subject) =>
      bound(subject) == null
        ? metricText(report, subject, name)
        : `≤ ${format(bound(subject), report.metrics[name].unit)}`,
  };
}

/** @param {Report} report @param {Context} context */
export function rooflineView(report, context) {
  const { parameters } = context;
  const all = measuredSubjects(report);
  if (all.length === 0)
    return withoutCounters(
      report,
      "The roofline",
      "`--counters sampled` measures any kernel without stopping it, and `--counters all` counts every one.",
    );
  const chosen = parameters.shape ? chosenSubject(report, context, all[0].shape) : null;
  const level = parameters.level === "l2" ? "l2" : "dram";

  // GPUs of one model share a chart.
  /** @param {Shape} shape */
  const deviceOf = (shape) => report.devices.find(({ id }) => id === shape.device);
  const models = [...new Set(all.map(({ shape }) => deviceOf(shape)?.name))];
  const model = models[Number(parameters.model)] ?? deviceOf((chosen ?? all[0]).shape)?.name;
  const subjects = all.filter(({ shape }) => deviceOf(shape)?.name === model);
  const ceilings = deviceOf((subjects[0] ?? all[0]).shape)?.ceilings ?? [];
  const placed = present(subjects.map((subject) => pointOf(report, subject, level)));
  const points = placed
    .map((point) => ({ ...point, current: point.measurement === chosen?.measurement }))
    .filter(({ current }, i) => current || i < MOST_POINTS);
  const unplaced = unplacedRemark(subjects.length - placed.length, subjects);

  /**
   * @param {string} text @param {Record<string, string | number>} change @param {boolean} current
   * @returns {[string, string, boolean]}
   */
  const option = (text, change, current) => [
    text,
    href("roofline", { ...parameters, ...change }),
    current,
  ];
  return [
    lead(
      ["No kernel can rise above the ", term("roofline"), ". "],
      "Under the slope, memory sets the pace: move fewer bytes. Under a flat ceiling, arithmetic does. ",
      "A point far below both is waiting, or doing other work.",
    ),
    coverageNotice(report),
    card(
      model ?? "Roofline",
      [
        models.length > 1 &&
          choices(models.map((name, i) => option(name ?? "GPU", { model: i }, name === model))),
        choices([
          option("DRAM traffic", { level: "" }, level === "dram"),
          option("L2 traffic", { level: "l2" }, level === "l2"),
        ]),
      ],
      points.length > 0 && [rooflinePlot(context, ceilings, points, level), boundLegend(points)],
      points.some(({ measurement }) => measurement.is_upper_bound) &&
        remark([
          term("sampled", "Sampled"),
          " points are upper bounds, since a pipe's use includes integer work. Their bars show the error.",
        ]),
      points.some(({ place }) => place.intensity === Infinity) &&
        remark("Points on the right edge had no traffic at all."),
      unplaced,
      placed.length > points.length && remark(`The ${MOST_POINTS} with most GPU time are drawn.`),
    ),
    card(
      "Distance from the roof",
      null,
      table(
        subjects,
        [
          ...subjectColumns("kernels"),
          BOUND_COLUMN,
          {
            title: "Busiest unit",
            help: "The part of the GPU that is nearest to its peak, and how near.",
            value: ({ measurement }) => measurement?.busiest_unit,
            cell: ({ measurement }) =>
              measurement?.busiest_unit &&
              `${measurement.busiest_unit}, ${format(measurement.busiest_pct, "percent")}`,
          },
          level === "l2"
            ? boundedColumn(report, "l2_arithmetic_intensity", "Intensity", "l2_intensity")
            : boundedColumn(report, "arithmetic_intensity", "Intensity", "intensity"),
          boundedColumn(report, "flops_per_s", "Rate", "flop_rate"),
          metricColumn(report, `${level}_bytes_per_s`),
          metricColumn(report, "roof_pct", { bar: true }),
        ],
        { context, current: ({ measurement }) => measurement === chosen?.measurement },
      ),
    ),
  ];
}
