import { fill, h } from "page/core/dom.js";
import { counted, format, share } from "page/core/format.js";
import { eventColour } from "page/core/palette.js";
import { href } from "page/core/route.js";
import { card, choices, lead, legend, nothing, swatch } from "page/widgets/blocks.js";
import { placeOfFrame } from "page/widgets/code.js";
import { filterField } from "page/widgets/filter.js";
import { term, withTip } from "page/widgets/tip.js";

/** @import { Context, Report } from "page/types.js" */

/** `start` is the time of all that lies to its left. */
/** @typedef {{ name: string, place: string, colour: string, link?: string }} Look */
/**
 * @typedef {Look & { index: number, depth: number, events: number, ns: number, start: number }} Box
 */

const [ROOT, FRAME, KERNEL] = [0, 1, 2];
const NODE_NUMBERS = 5;
const ROW_HEIGHT = 22;
/** As shares of the width. */
const NARROWEST_DRAWN = 0.001;
const NARROWEST_NAMED = 0.02;

/** @param {Report} report @param {number} kind @param {any} id @returns {Look} */
function lookOf(report, kind, id) {
  if (kind === ROOT) return { name: "All GPU work", place: "", colour: "grey" };
  if (kind === FRAME) {
    const frame = report.frames[id];
    const name = frame.function ?? "(no symbol)";
    return {
      name,
      place: placeOfFrame(frame),
      colour: frame.is_user ? "own-frame" : "library-frame",
    };
  }
  if (kind === KERNEL) {
    const name = report.kernelById.get(id)?.short_name ?? "Unknown kernel";
    return {
      name,
      place: "kernel",
      colour: eventColour("kernel", name),
      link: href("kernels", { id }),
    };
  }
  return { name: id ? `Copy ${id}` : "Memset", place: "", colour: eventColour(id ?? "memset", "") };
}

/** @param {Report} report @param {any[]} nodes @returns {Box[]} */
function layOut(report, nodes) {
  const starts = [0];
  return Array.from({ length: nodes.length / NODE_NUMBERS }, (_, index) => {
    const [kind, id, depth, events, ns] = nodes.slice(
      index * NODE_NUMBERS,
      (index + 1) * NODE_NUMBERS,
    );
    const start = starts[depth];
    starts[depth] += ns;
    starts[depth + 1] = start;
    return { ...lookOf(report, kind, id), index, depth, events, ns, start };
  });
}

/**
 * The boxes that lead to `focus`, itself, and those under it that are wide enough to see.
 * @param {Box[]} boxes @param {Box} focus
 */
function visibleBoxes(boxes, focus) {
  const shown = [];
  for (let i = focus.index, depth = focus.depth; depth >= 0; i--)
    if (boxes[i].depth === depth) {
      shown.unshift(boxes[i]);
      depth--;
    }
  for (let i = focus.index + 1; boxes[i]?.depth > focus.depth; i++)
    if (boxes[i].ns >= focus.ns * NARROWEST_DRAWN) shown.push(boxes[i]);
  return shown;
}

/** @param {Report} report @param {Context} context */
export function flameView(report, context) {
  const { parameters } = context;
  const hasOwn = report.frames.some((frame) => frame.is_user);
  const frames = parameters.frames === "all" || !hasOwn ? "all" : "own";
  const boxes = layOut(report, report.flames[frames]);
  const total = boxes[0].ns;
  if (total === 0) return nothing("No GPU time to show", "No kernel or copy was timed.");
  const wanted = boxes[Number(parameters.node)];
  const focus = wanted?.ns ? wanted : boxes[0];
  const shown = visibleBoxes(boxes, focus);
  const depth = shown.reduce((most, box) => Math.max(most, box.depth), 0);
  const graph = h("div", { class: "flame", style: `height:${(depth + 1) * ROW_HEIGHT}px` });

  /** @param {Box} box @param {string} query */
  const drawBox = (box, query) => {
    const width = Math.min(box.ns / focus.ns, 1);
    const left = Math.max((box.start - focus.start) / focus.ns, 0);
    const matches = query && `${box.name} ${box.place}`.toLowerCase().includes(query);
    const named = width >= NARROWEST_NAMED;
    const describe = () => [
      h("div", { class: "name" }, box.name),
      h("div", { class: "muted" }, box.place),
      h("b", {}, format(box.ns, "ns")),
      `, ${format(share(box.ns, total), "percent")}, in ${counted(box.events, "operation")}`,
    ];
    return h(
      "a",
      {
        href: box.link ?? href("flame", { ...parameters, q: query, node: box.index || null }),
        class: query ? (matches ? "match" : "dimmed") : null,
        style: `left:${100 * left}%;width:${100 * width}%;top:${box.depth * ROW_HEIGHT}px;--fill:var(--${box.colour})`,
        tabindex: named ? null : -1,
        "aria-label": `${box.name}, ${format(box.ns, "ns")}`,
        ...withTip(describe),
      },
      named && [box.name, " ", h("small", {}, box.index ? box.place : format(total, "ns"))],
    );
  };
  const field = filterField(context, "Highlight a function", (query) =>
    fill(
      graph,
      shown.map((box) => drawBox(box, query)),
    ),
  );
  return [
    lead(
      [
        "Each box is as wide as the ",
        term("GPU time"),
        " launched from inside it, and lies under its caller. ",
      ],
      "Click a function to zoom in, and a box above it to zoom out.",
    ),
    card(
      "GPU time by host call stack",
      [
        hasOwn &&
          choices([
            ["Your code", href("flame"), frames === "own"],
            ["With libraries", href("flame", { frames: "all" }), frames === "all"],
          ]),
        field,
      ],
      graph,
      legend([
        hasOwn && [swatch("own-frame"), "your code"],
        frames === "all" && [swatch("library-frame"), "libraries"],
        [swatch("blue"), "kernels"],
        [swatch("orange"), swatch("pink"), swatch("teal"), "copies"],
      ]),
    ),
  ];
}
