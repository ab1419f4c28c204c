// The roofline's axes and ceilings.
import { clamp, svg } from "page/core/dom.js";
import { format, tick } from "page/core/format.js";
import { boxAround } from "page/plots/labels.js";

/** @import { LabelSpace } from "page/plots/labels.js" */
/** @import { Ceiling } from "page/types.js" */

/** @typedef {{ intensity: number, rate: number }} Place */

const MARGIN = { left: 92, top: 12, right: 16, bottom: 46 };
/** The ratio of an axis's ends to its outermost values. */
const ROOM = 2.5;
/** Compute ceilings closer than this ratio share a line. */
const SAME_CEILING = 1.05;

/**
 * A logarithmic axis with room around `values`.
 * @param {number[]} values @param {number} from @param {number} to
 */
function logarithmicAxis(values, from, to) {
  const low = Math.log10(Math.min(...values) / ROOM);
  const high = Math.log10(Math.max(...values) * ROOM);
  const every = Math.ceil((high - low) / 12);
  const decades = [];
  for (let power = Math.ceil(low); power <= high; power += every) decades.push(10 ** power);
  return {
    low: 10 ** low,
    high: 10 ** high,
    decades,
    /** What is beyond an end lies on it. @param {number} value */
    at: (value) => from + clamp((Math.log10(value) - low) / (high - low), 0, 1) * (to - from),
  };
}

/**
 * @param {Ceiling[]} ceilings @param {Place[]} places @param {number} width @param {number} height
 */
export function createFrame(ceilings, places, width, height) {
  const box = { ...MARGIN, right: width - MARGIN.right, bottom: height - MARGIN.bottom };
  const slopes = ceilings.filter((ceiling) => ceiling.is_memory);
  const roofs = ceilings.filter((ceiling) => !ceiling.is_memory).sort((a, b) => b.peak - a.peak);
  const ridges = roofs.flatMap((roof) => slopes.map((slope) => roof.peak / slope.peak));
  const intensities = [1, ...places.map(({ intensity }) => intensity), ...ridges];
  const rates = [1e12, ...places.map(({ rate }) => rate), ...roofs.map(({ peak }) => peak)];
  const x = logarithmicAxis(intensities.filter(Number.isFinite), box.left, box.right);
  const y = logarithmicAxis(rates, box.bottom, box.top);
  return { box, slopes, roofs, x, y };
}

/** @typedef {ReturnType<typeof createFrame>} Frame */

/** @param {Frame} frame @param {string} xTitle */
export function drawAxes({ box, x, y }, xTitle) {
  const middleX = (box.left + box.right) / 2;
  return svg(
    "g",
    { class: "axes" },
    svg("path", { class: "edge", d: `M${box.left} ${box.top}V${box.bottom}H${box.right}` }),
    x.decades.map((value) => [
      svg("path", { d: `M${x.at(value)} ${box.top}V${box.bottom}` }),
      svg(
        "text",
        { x: x.at(value), y: box.bottom + 16, "text-anchor": "middle" },
        value < 1 ? Number(value.toPrecision(1)) : format(value, "count"),
      ),
    ]),
    y.decades.map((value) => [
      svg("path", { d: `M${box.left} ${y.at(value)}H${box.right}` }),
      svg(
        "text",
        { x: box.left - 8, y: y.at(value) + 4, "text-anchor": "end" },
        tick(value, "flop/s"),
      ),
    ]),
    svg("text", { x: middleX, y: box.bottom + 38, "text-anchor": "middle" }, xTitle),
  );
}

/** @param {Frame} frame @param {LabelSpace} space @param {Ceiling} slope @param {boolean} chosen */
function drawSlope({ x, y, roofs }, space, slope, chosen) {
  const from = Math.max(x.low, y.low / slope.peak);
  const to = Math.min(x.high, (roofs[0]?.peak ?? y.high) / slope.peak);
  const [x1, y1, x2, y2] = [x.at(from), y.at(from * slope.peak), x.at(to), y.at(to * slope.peak)];
  const angle = Math.atan2(y2 - y1, x2 - x1);
  const text = `${slope.title} ${format(slope.peak, "bytes/s")}`;
  const [across, down] = [Math.cos(angle), Math.sin(angle)];
  const length = space.widthOf(text);
  /** The spots that the label would cover. @param {number} offset */
  const spots = (offset) =>
    Array.from({ length: length / 8 + 2 }, (_, i) =>
      boxAround(
        x1 + (offset + 8 * i) * across + 9 * down,
        y1 + (offset + 8 * i) * down - 9 * across,
        6,
      ),
    );
  const offsets = Array.from({ length: 12 }, (_, i) => 16 + 30 * i);
  const offset = offsets.find((at) => spots(at).every((spot) => space.isFree(spot))) ?? 16;
  space.taken.push(...spots(offset));
  space.takeLine(x1, y1, x2, y2);
  const transform = `translate(${x1} ${y1}) rotate(${(angle * 180) / Math.PI})`;
  return svg(
    "g",
    { class: chosen ? "ceiling" : "ceiling other" },
    svg("path", { d: `M${x1} ${y1}L${x2} ${y2}` }),
    svg("text", { transform, x: offset, y: -5 }, text),
  );
}

/**
 * @param {Frame} frame @param {LabelSpace} space
 * @param {string} level The memory that the points are for.
 */
export function drawCeilings(frame, space, level) {
  const { box, slopes, roofs, x, y } = frame;
  /** @type {Ceiling[][]} */
  const lines = [];
  for (const roof of roofs) {
    const last = lines.at(-1);
    if (last && last[0].peak / roof.peak < SAME_CEILING) last.push(roof);
    else lines.push([roof]);
  }
  const sloping = slopes.map((slope) => drawSlope(frame, space, slope, slope.key === level));
  const fastest = Math.max(...slopes.map(({ peak }) => peak), 0);
  const flat = lines.map((line) => {
    const { peak } = line[0];
    const titles = line.map(({ title }, i) =>
      i && line[i - 1].title.startsWith("Tensor") ? title.replace("Tensor ", "") : title,
    );
    const text = `${titles.join(", ")}: ${format(peak, "flop/s")}`;
    const width = space.widthOf(text);
    const left = fastest ? x.at(peak / fastest) : box.left;
    let place = null;
    for (let right = box.right - 4; !place && right - width > box.left; right -= 20)
      place = space.take(right - width, y.at(peak) - 15, width);
    space.takeLine(left, y.at(peak), box.right, y.at(peak));
    return svg(
      "g",
      { class: "ceiling flat" },
      svg("path", { d: `M${left} ${y.at(peak)}H${box.right}` }),
      place && svg("text", place, text),
    );
  });
  return [sloping, flat];
}
