// What the timeline says of a slice, and of a span.
import { h } from "page/core/dom.js";
import { format, instant } from "page/core/format.js";
import { eventColour } from "page/core/palette.js";
import { lowerBound } from "page/timeline/lanes.js";
import { rowAt, sliceAt } from "page/timeline/locate.js";
import { facts, swatch } from "page/widgets/blocks.js";
import { kernelLink, siteOf, stackList } from "page/widgets/code.js";
import { table } from "page/widgets/table.js";
import { term } from "page/widgets/tip.js";

/** @import { Child } from "page/core/dom.js" */
/** @import { Label, Model } from "page/timeline/model.js" */

/** @param {Label} label */
const named = ({ category, name }) => [swatch(eventColour(category, name)), name];

/** @param {Model} model @param {number} x @param {number} y @returns {Child} */
export function hoverText(model, x, y) {
  const series = rowAt(model, y)?.series;
  if (series) {
    const value = series.values[lowerBound(series.times, model.time(x)) - 1];
    return value != null && [h("b", {}, format(value, series.unit)), " ", series.title];
  }
  const slice = sliceAt(model, x, y);
  if (slice < 0) return null;
  const { events } = model;
  const amounts = [
    events.count(slice) > 1 && `${format(events.count(slice), "count")} ×`,
    events.bytes(slice) && format(events.bytes(slice), "bytes"),
    events.busy(slice) && format(events.busy(slice), "ns"),
  ];
  return [
    h("div", { class: "name" }, named(model.labelOf(slice))),
    h("b", {}, amounts.filter(Boolean).join(" ")),
    h("div", { class: "muted" }, siteOf(model.report, events.stack(slice))),
  ];
}

/** @param {Model} model @param {(slice: number) => void} reveal @returns {[Child, Child][]} */
function linkFacts(model, reveal) {
  const { events, selected, linked } = model;
  if (linked.length === 0) return [];
  const [other] = linked;
  const wait = events.start(other) - events.start(selected);
  const isCall = model.timeline.tracks.some(
    ({ id, kind }) => id === events.track(selected) && kind === "calls",
  );
  const link = h(
    "button",
    { class: "link", onclick: () => reveal(other) },
    model.labelOf(other).name,
  );
  const more = linked.length > 1 && ` and ${format(linked.length - 1, "count")} more`;
  return [
    [isCall ? "Launched" : "Launched by", [link, more]],
    [term("launch latency", "Latency"), format(isCall ? wait : -wait, "ns")],
  ];
}

/** @param {Model} model @param {(slice: number) => void} reveal */
export function sliceDetails(model, reveal) {
  const { events, report, selected: slice } = model;
  const label = model.labelOf(slice);
  const [count, bytes, busy] = [events.count(slice), events.bytes(slice), events.busy(slice)];
  const shape = report.shapeById.get(events.shape(slice));
  const address = events.address(slice);
  const range = events.rangeLabel(slice);
  const heading = address && label.category !== "cpu_fault" ? "Allocated at" : "Call stack";
  return h(
    "div",
    { class: "columns" },
    h(
      "div",
      {},
      h("h3", { class: "name" }, label.kernel ? kernelLink(label.kernel, shape) : named(label)),
      facts([
        ["Start", instant(events.start(slice), 1)],
        ["Duration", format(events.duration(slice), "ns")],
        label.grouped && [term("group", "Sum of durations"), format(busy, "ns")],
        !label.grouped &&
          busy < events.duration(slice) && [term("idle", "Of that, idle"), format(busy, "ns")],
        count > 1 && ["Count", format(count, "count")],
        bytes > 0 && ["Size", format(bytes, "bytes")],
        bytes > 0 && busy > 0 && ["Bandwidth", format((bytes / busy) * 1e9, "bytes/s")],
        address > 0 && ["Address", h("code", {}, `0x${address.toString(16)}`)],
        shape && [term("shape", "Shape"), h("code", {}, shape.label)],
        shape && [term("registers", "Registers"), shape.registers],
        range >= 0 && [term("NVTX range"), model.label(range).name],
        ...linkFacts(model, reveal),
      ]),
    ),
    events.stack(slice) > 0 &&
      h("div", {}, h("h3", {}, heading), stackList(report, events.stack(slice))),
  );
}

/**
 * What touches the span, by name. Time is cut to the span; a group counts whole where it begins.
 * @param {Model} model @param {[number, number]} span
 */
function spanTotals(model, [from, to]) {
  const { events } = model;
  /** @typedef {{ title: string, label: Label, count: number, ns: number, bytes: number }} Total */
  /** @type {Map<string, Map<number, Total>>} */
  const byKind = new Map();
  for (const { id, title } of model.groups.flatMap(({ tracks }) => tracks)) {
    const totals = byKind.get(title) ?? new Map();
    byKind.set(title, totals);
    for (const { slices, starts, reach } of model.lanes[id])
      for (let i = lowerBound(reach, from); i < slices.length && starts[i] <= to; i++) {
        const slice = slices[i];
        const end = starts[i] + events.duration(slice);
        let total = totals.get(events.label(slice));
        const label = total?.label ?? model.labelOf(slice);
        if ((label.grouped ? starts[i] : end) < from) continue;
        if (!total)
          totals.set(events.label(slice), (total = { title, label, count: 0, ns: 0, bytes: 0 }));
        total.count += events.count(slice);
        total.bytes += events.bytes(slice);
        const inside = label.grouped ? Infinity : Math.min(end, to) - Math.max(starts[i], from);
        total.ns += Math.min(inside, events.busy(slice));
      }
  }
  return [...byKind].map(([title, totals]) => ({ title, totals: [...totals.values()] }));
}

/** @param {Model} model @param {[number, number]} span */
export function spanDetails(model, span) {
  const kinds = spanTotals(model, span).filter(({ totals }) => totals.length);
  /** @type {[Child, Child][]} */
  const sums = kinds.map(({ title, totals }) => {
    /** @param {"count" | "ns" | "bytes"} key */
    const sum = (key) => totals.reduce((total, item) => total + item[key], 0);
    const amounts = [
      format(sum("count"), "count"),
      sum("ns") && format(sum("ns"), "ns"),
      sum("bytes") && format(sum("bytes"), "bytes"),
    ];
    return [title, amounts.filter(Boolean).join(" · ")];
  });
  const rows = kinds.flatMap(({ totals }) => totals).sort((a, b) => b.ns - a.ns);
  return h(
    "div",
    { class: "columns span-totals" },
    h(
      "div",
      {},
      h("h3", {}, `${format(span[1] - span[0], "ns")} selected, from ${instant(span[0], 1000)}`),
      facts(sums),
      rows.length === 0 && h("p", { class: "muted" }, "Nothing happened in this span."),
    ),
    rows.length > 0 &&
      table(rows, [
        {
          title: "Name",
          value: ({ label }) => label.name,
          cell: ({ label }) => (label.kernel ? kernelLink(label.kernel) : named(label)),
          wide: true,
        },
        { title: "Track", value: (row) => row.title },
        { title: "Count", value: (row) => row.count, unit: "count" },
        { title: "Time in span", value: (row) => row.ns, unit: "ns" },
        { title: "Size", value: (row) => row.bytes || null, unit: "bytes" },
      ]),
  );
}
