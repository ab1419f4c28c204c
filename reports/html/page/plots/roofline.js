// The roofline plot, for a report and for a diff.
import { fill, h, svg } from "page/core/dom.js";
import { shortenedApart } from "page/core/format.js";
import { boxAround, LabelSpace } from "page/plots/labels.js";
import { createFrame, drawAxes, drawCeilings } from "page/plots/roofline_frame.js";
import { withTip } from "page/widgets/tip.js";

/** @import { Child } from "page/core/dom.js" */
/** @import { Frame, Place } from "page/plots/roofline_frame.js" */
/** @import { Ceiling, Context } from "page/types.js" */

/**
 * @typedef {object} Point
 * @property {Place} place
 * @property {Place} [error] How far off it may be, as a share of each value.
 * @property {Place} [from] Where it was before: an arrow leads from there.
 * @property {number} ns Its area grows with this.
 * @property {string} name
 * @property {string} look A class of the style sheet. Some have a shape of their own.
 * @property {string} [href]
 * @property {boolean} [current]
 * @property {() => Child} describe
 */

const HEIGHT = 520;
const MOST_LABELS = 12;
const LONGEST_LABEL = 32;
const [SMALLEST_RADIUS, LARGEST_RADIUS] = [3.5, 15];

/** @param {string} look @param {number} x @param {number} y @param {number} r */
function marker(look, x, y, r) {
  /** @type {Record<string, string>} */
  const paths = {
    compute: `M${x - 0.9 * r} ${y - 0.9 * r}h${1.8 * r}v${1.8 * r}h${-1.8 * r}z`,
    latency: `M${x} ${y - 1.2 * r}l${1.15 * r} ${2 * r}h${-2.3 * r}z`,
    unknown: `M${x} ${y - 1.2 * r}l${1.2 * r} ${1.2 * r}l${-1.2 * r} ${1.2 * r}l${-1.2 * r} ${-1.2 * r}z`,
  };
  return paths[look]
    ? svg("path", { class: `marker ${look}`, d: paths[look] })
    : svg("circle", { class: `marker ${look}`, cx: x, cy: y, r });
}

/** For a legend. @param {string} look */
export const markerIcon = (look) =>
  svg(
    "svg",
    { class: "roofline", width: 16, height: 14, "aria-hidden": "true" },
    marker(look, 7, 8, 5),
  );

/** @param {Frame} frame @param {Place} place @param {Place} error */
function errorBars({ x, y }, { intensity, rate }, error) {
  /** @param {Frame["x"]} axis @param {number} value @param {number} share */
  const ends = (axis, value, share) => [
    axis.at(share < 1 ? value * (1 - share) : 0),
    axis.at(value * (1 + share)),
  ];
  const [left, right] = ends(x, intensity, error.intensity);
  const [bottom, top] = ends(y, rate, error.rate);
  const d = `M${left} ${y.at(rate)}H${right}M${x.at(intensity)} ${bottom}V${top}`;
  return svg("path", { class: "error", d });
}

/**
 * From a ring to the edge of the point.
 * @param {number} x1 @param {number} y1 @param {number} x2 @param {number} y2
 * @param {number} radius
 */
function arrow(x1, y1, x2, y2, radius) {
  const length = Math.hypot(x2 - x1, y2 - y1) - radius;
  if (length < 4) return null;
  const transform = `translate(${x1} ${y1}) rotate(${(Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI})`;
  return svg(
    "g",
    { class: "arrow", transform },
    svg("path", { d: `M0 0H${length - 2}M${length - 8} -4l7 4l-7 4` }),
    marker("before", 0, 0, SMALLEST_RADIUS),
  );
}

/** @param {Frame} frame @param {Point[]} points @param {string} level */
function drawPlot(frame, points, level) {
  const space = new LabelSpace(frame.box);
  const most = Math.max(...points.map(({ ns }) => ns), 1);
  const placed = points.map((point) => {
    const radius = Math.max(LARGEST_RADIUS * Math.sqrt(point.ns / most), SMALLEST_RADIUS);
    const [x, y] = [frame.x.at(point.place.intensity), frame.y.at(point.place.rate)];
    space.taken.push(boxAround(x, y, radius));
    if (point.from)
      space.takeLine(frame.x.at(point.from.intensity), frame.y.at(point.from.rate), x, y);
    return { ...point, x, y, radius };
  });
  const ceilings = drawCeilings(frame, space, level);

  // The largest come first, so they get the labels and lie under the small ones.
  const names = points.map(({ name }) => name);
  const named = new Set();
  const labels = [...placed.filter(({ current }) => current), ...placed].map((point) => {
    if (named.size >= MOST_LABELS || named.has(point.name)) return null;
    const text = shortenedApart(point.name, names, LONGEST_LABEL);
    const place = space.beside(point.x, point.y, point.radius, text);
    if (!place) return null;
    named.add(point.name);
    const { x, y, tie } = place;
    return [
      tie && svg("path", { class: "tie", d: `M${point.x} ${point.y}L${tie.x} ${tie.y}` }),
      svg("text", { class: "label", x, y }, text),
    ];
  });
  const markers = placed.map(({ x, y, radius, from, ...point }) => {
    const attributes = { href: point.href, tabindex: 0, "aria-label": point.name };
    return [
      from && arrow(frame.x.at(from.intensity), frame.y.at(from.rate), x, y, radius),
      svg(
        point.href ? "a" : "g",
        { ...attributes, "aria-current": point.current && "true", ...withTip(point.describe) },
        marker(point.look, x, y, radius),
      ),
    ];
  });
  const errors = points.map(({ place, error }) => error && errorBars(frame, place, error));
  return [errors, ceilings, labels, markers];
}

/**
 * @param {Context} context @param {Ceiling[]} ceilings @param {Point[]} somePoints
 * @param {string} level The key of the memory whose bytes the intensities count.
 */
export function rooflinePlot(context, ceilings, somePoints, level) {
  const points = somePoints.toSorted((a, b) => b.ns - a.ns);
  const element = h("div", { style: `height:${HEIGHT}px` });
  context.onMount(() => {
    const places = points.flatMap(({ place, from }) => (from ? [place, from] : [place]));
    const width = element.clientWidth;
    const frame = createFrame(ceilings, places, width, HEIGHT);
    const xTitle = `Arithmetic intensity: operations for each byte of ${level.toUpperCase()} traffic`;
    const attributes = { class: "roofline", width, height: HEIGHT, "aria-label": "Roofline" };
    fill(element, svg("svg", attributes, drawAxes(frame, xTitle), drawPlot(frame, points, level)));
  });
  return element;
}

/**
 * Null where a logarithmic plot has no room for it.
 * @param {number | null} intensity @param {number | null} rate
 */
export function rooflinePlace(intensity, rate) {
  return intensity && rate && intensity > 0 && rate > 0 ? { intensity, rate } : null;
}
