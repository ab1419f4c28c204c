// Finds places for labels on a plot, so that none covers another or a point.
import { canvasFont } from "page/core/theme.js";

/** @typedef {{ left: number, top: number, right: number, bottom: number }} Box */

const LABEL_SIZE = 11;
const LINE_HEIGHT = 14;
const DISTANCES = [4, 14, 28, 46, 70];
/** To the right first, then the left, then the diagonals. */
const DIRECTIONS = [0, 4, 1, 7, 3, 5, 2, 6].map((eighth) => (eighth * Math.PI) / 4);

/** @param {number} x @param {number} y @param {number} radius @returns {Box} */
export function boxAround(x, y, radius) {
  return { left: x - radius, top: y - radius, right: x + radius, bottom: y + radius };
}

/** @param {number} x1 @param {number} y1 @param {number} x2 @param {number} y2 */
function boxesAlong(x1, y1, x2, y2) {
  const steps = Math.ceil(Math.hypot(x2 - x1, y2 - y1) / 8) || 1;
  return Array.from({ length: steps + 1 }, (_, i) =>
    boxAround(x1 + ((x2 - x1) * i) / steps, y1 + ((y2 - y1) * i) / steps, 1),
  );
}

/** @param {Box} a @param {Box} b */
const overlap = (a, b) =>
  a.left < b.right && a.right > b.left && a.top < b.bottom && a.bottom > b.top;

export class LabelSpace {
  /** @param {Box} bounds */
  constructor(bounds) {
    this.bounds = bounds;
    /** @type {Box[]} */
    this.taken = [];
    /** @type {Box[]} Those of `taken` that hold text. */
    this.texts = [];
    this.ruler = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(1, 1).getContext("2d")
    );
    this.ruler.font = canvasFont(LABEL_SIZE);
  }

  /** @param {string} text */
  widthOf(text) {
    return this.ruler.measureText(text).width;
  }

  /** @param {Box} box */
  isFree(box) {
    const { left, top, right, bottom } = this.bounds;
    const inside = box.left >= left && box.right <= right && box.top >= top && box.bottom <= bottom;
    return inside && !this.taken.some((other) => overlap(box, other));
  }

  /**
   * Takes the room for a line of text, if it is free, and returns where to write.
   * @param {number} left @param {number} top @param {number} width
   */
  take(left, top, width) {
    const box = { left: left - 2, top, right: left + width + 2, bottom: top + LINE_HEIGHT };
    if (!this.isFree(box)) return null;
    this.taken.push(box);
    this.texts.push(box);
    return { x: left, y: top + LABEL_SIZE };
  }

  /** @param {number} x1 @param {number} y1 @param {number} x2 @param {number} y2 */
  takeLine(x1, y1, x2, y2) {
    this.taken.push(...boxesAlong(x1, y1, x2, y2));
  }

  /**
   * The nearest free place around a point, or null. A label that ends up far away has a `tie`: the
   * end of a line from the point.
   * @param {number} x @param {number} y @param {number} radius @param {string} text
   */
  beside(x, y, radius, text) {
    const width = this.widthOf(text);
    for (const distance of DISTANCES)
      for (const angle of DIRECTIONS) {
        const [across, down] = [Math.cos(angle), Math.sin(angle)];
        const tie = { x: x + (radius + distance) * across, y: y + (radius + distance) * down };
        const left = tie.x + (width / 2) * (Math.round(across) - 1);
        const top = tie.y + (LINE_HEIGHT / 2) * (Math.round(down) - 1);
        const line = distance > DISTANCES[0] ? boxesAlong(x, y, tie.x, tie.y) : [];
        if (line.some((spot) => this.texts.some((box) => overlap(spot, box)))) continue;
        const place = this.take(left, top, width);
        if (!place) continue;
        this.taken.push(...line);
        return { ...place, tie: line.length ? tie : null };
      }
    return null;
  }
}
