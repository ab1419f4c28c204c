import { h } from "page/core/dom.js";
import { format } from "page/core/format.js";
import { markerIcon, rooflinePlace, rooflinePlot } from "page/plots/roofline.js";
import { card, facts, legend, present, remark } from "page/widgets/blocks.js";
import { sectionCard } from "page/widgets/section.js";
import { term } from "page/widgets/tip.js";

/** @import { Context, Diff } from "page/types.js" */

/** They come in the order of the time that they gained or lost. */
const MOST_ARROWS = 100;

/** @param {Diff["kernels"][number]} kernel */
function pointOf({ short_name: name, before, after }) {
  const [from, to] = [before, after].map((side) => rooflinePlace(side.intensity, side.flop_rate));
  const place = to ?? from;
  /** @param {(side: typeof before) => number | null} value @param {string} unit */
  const change = (value, unit) => `${format(value(before), unit)} → ${format(value(after), unit)}`;
  return (
    place && {
      place,
      from: (to && from) ?? undefined,
      ns: Math.max(before.total_ns, after.total_ns),
      name,
      look: to ? "after" : "before",
      describe: () => [
        h("div", { class: "name" }, name),
        facts([
          ["GPU time", change((side) => side.total_ns || null, "ns")],
          ["Rate", change((side) => side.flop_rate, "flop/s")],
          ["FLOP/B", change((side) => side.intensity, "number")],
        ]),
      ],
    }
  );
}

/** @param {Diff} diff @param {Context} context */
function rooflineCard({ before, after, kernels }, context) {
  const placed = present(kernels.map(pointOf));
  const points = placed.slice(0, MOST_ARROWS);
  const title = ["On the ", term("roofline")];
  if (points.length === 0)
    return card(
      title,
      null,
      remark("Neither run has counters for a kernel that does floating-point work."),
    );
  // Samples give no tensor ceilings, and the other side's points may need them.
  const { card: model, ceilings } = before.ceilings.length > after.ceilings.length ? before : after;
  return card(
    title,
    `Ceilings of ${model}`,
    rooflinePlot(context, ceilings, points, "dram"),
    legend([
      [markerIcon("before"), before.file],
      [markerIcon("after"), after.file],
      h(
        "span",
        { class: "muted" },
        "An arrow upwards is faster; to the right, fewer bytes for each operation.",
      ),
    ]),
    placed.length > points.length &&
      remark(`The ${MOST_ARROWS} whose time changed most are drawn.`),
  );
}

/** @param {Diff} diff @param {Context} context */
export function diffView(diff, context) {
  return diff.sections.map((section) => [
    sectionCard(section, context),
    section.key === "kernels" && rooflineCard(diff, context),
  ]);
}
