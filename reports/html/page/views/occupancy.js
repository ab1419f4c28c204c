import { h } from "page/core/dom.js";
import { capitalised, format, tick } from "page/core/format.js";
import { GLOSSARY } from "page/core/glossary.js";
import { chart } from "page/plots/chart.js";
import {
  card,
  lead,
  legend,
  notice,
  nothing,
  stackedBar,
  swatch,
  tiles,
} from "page/widgets/blocks.js";
import { kernelLink } from "page/widgets/code.js";
import {
  chosenSubject,
  measurementChoices,
  metricColumn,
  metricTerm,
  metricText,
  quantityOf,
  standsForColumn,
  subjectColumns,
  subjectOf,
  withoutKernels,
} from "page/widgets/metric.js";
import { table } from "page/widgets/table.js";
import { term } from "page/widgets/tip.js";

/** @import { Term } from "page/core/glossary.js" */
/** @import { Context, Knob, Occupancy, Report, Shape } from "page/types.js" */
/** @import { Subject } from "page/widgets/metric.js" */

const [THEORETICAL, ACHIEVED] = ["theoretical_occupancy_pct", "achieved_occupancy_pct"];

/** @type {{ knob: Knob, name: Term, title: string, unit: string }[]} */
const KNOBS = [
  { knob: "block_size", name: "block size", title: "Threads in a block", unit: "count" },
  { knob: "registers", name: "registers", title: "Registers for a thread", unit: "count" },
  {
    knob: "shared_bytes",
    name: "shared memory",
    title: "Shared memory for a block",
    unit: "bytes",
  },
];

/**
 * @param {Report} report @param {Context} context @param {Shape} shape @param {Occupancy} occupancy
 */
function curves(report, context, shape, occupancy) {
  return KNOBS.map(({ knob, name, title, unit }) => {
    const { settings, values } = report.curves[occupancy.curves_key][knob];
    if (settings.length === 0) return null;
    const limits = occupancy.limiter === name;
    const xs = [0, ...settings];
    const steps = [values[0], ...values];
    return h(
      "div",
      {},
      h("h3", {}, term(name, title), limits && h("span", { class: "badge warning" }, "limiter")),
      chart(context, {
        label: `Theoretical occupancy by ${title.toLowerCase()}`,
        height: 190,
        xs,
        xUnit: unit,
        binary: true,
        yUnit: "percent",
        yMax: 100,
        lines: [{ values: steps, colour: limits ? "orange" : "blue", steps: -1, filled: true }],
        mark: {
          x: shape[knob],
          y: occupancy.theoretical_pct,
          text: `now ${tick(shape[knob], unit)}`,
        },
        describe: (i) => [h("b", {}, format(steps[i], "percent")), ` up to ${format(xs[i], unit)}`],
      }),
    );
  });
}

/** @param {Report} report @param {Context} context @param {Subject} subject */
function subjectCard(report, context, subject) {
  const { shape } = subject;
  const { occupancy } = shape;
  if (!occupancy) return null;
  const achieved = quantityOf(report, subject, ACHIEVED);
  return card(
    [kernelLink(shape.kernel, shape), " ", h("code", {}, shape.label)],
    measurementChoices("occupancy", subject),
    tiles([
      [metricTerm(report, THEORETICAL, "Theoretical"), metricText(report, subject, THEORETICAL)],
      [
        metricTerm(report, ACHIEVED, "Achieved"),
        metricText(report, subject, ACHIEVED),
        achieved.missing,
      ],
      [term("limiter", "Limiter"), capitalised(occupancy.limiter)],
      [["Blocks on an ", term("SM")], format(occupancy.blocks_per_sm, "count")],
      [
        term("wave", "Waves"),
        format(occupancy.waves, "number"),
        term("tail", `${format(occupancy.tail_pct, "percent")} tail`),
      ],
    ]),
    occupancy.advice && notice("plain", h("b", {}, "To raise it: "), occupancy.advice),
    h("div", { class: "columns three" }, curves(report, context, shape, occupancy)),
  );
}

/** @param {Report} report @param {Subject} subject */
function comparison(report, subject) {
  const theoretical = quantityOf(report, subject, THEORETICAL).value ?? 0;
  const achieved = quantityOf(report, subject, ACHIEVED).value ?? 0;
  return stackedBar(
    [
      { name: "achieved", amount: achieved, colour: "blue", text: format(achieved, "percent") },
      {
        name: "theoretical",
        amount: theoretical - achieved,
        colour: "sky",
        hatched: true,
        text: format(theoretical, "percent"),
      },
    ],
    100,
  );
}

/** @param {Report} report @param {Context} context */
export function occupancyView(report, context) {
  if (report.shapes.length === 0) return withoutKernels(report);
  const shapes = report.shapes.filter(({ occupancy }) => occupancy);
  if (shapes.length === 0)
    return nothing("Occupancy is unknown", "The capture lacks the GPU's limits.");
  const chosen = chosenSubject(report, context, shapes[0]);
  return [
    lead(
      [term("occupancy", "Occupancy"), " is how full each ", term("SM"), " is of warps. "],
      "The curves show what it would be if you changed one thing. It matters most for a kernel that is latency-bound.",
    ),
    subjectCard(report, context, chosen),
    card(
      "All kernel shapes",
      legend([
        [swatch("blue"), "achieved"],
        [swatch("sky", true), "theoretical"],
      ]),
      table(
        shapes.map(subjectOf),
        [
          ...subjectColumns("occupancy", true),
          metricColumn(report, ACHIEVED, { title: "Achieved" }),
          standsForColumn(shapes.map(subjectOf), ({ shape }) => shape.total_ns),
          { title: "", value: () => null, cell: (subject) => comparison(report, subject) },
          metricColumn(report, THEORETICAL, { title: "Theoretical" }),
          {
            title: "Limiter",
            help: GLOSSARY.limiter,
            value: ({ shape }) => shape.occupancy?.limiter,
          },
          {
            title: "Waves",
            unit: "number",
            help: GLOSSARY.wave,
            value: ({ shape }) => shape.occupancy?.waves,
          },
          {
            title: "Tail",
            unit: "percent",
            help: GLOSSARY.tail,
            value: ({ shape }) => shape.occupancy?.tail_pct,
          },
        ],
        { context, current: ({ shape }) => shape === chosen.shape },
      ),
    ),
  ];
}
