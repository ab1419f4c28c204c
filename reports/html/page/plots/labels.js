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

export class LabelSpace {
  /** @param {Box} bounds */
  constructor(bounds) {
    this.bounds = bounds;
    /** @type {Box[]} */
    this.taken = [];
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
  isFree({ left, top, right, bottom }) {
    const { bounds } = this;
    if (left < bounds.left || right > bounds.right || top < bounds.top || bottom > bounds.bottom)
      return false;
    return !this.taken.some(
      (box) => left < box.right && right > box.left && top < box.bottom && bottom > box.top,
    );
  }

  /**
   * Takes the room for a line of text, if it is free, and returns where to write.
   * @param {number} left @param {number} top @param {number} width
   */
  take(left, top, width) {
    const box = { left: left - 2, top, right: left + width + 2, bottom: top + LINE_HEIGHT };
    if (!this.isFree(box)) return null;
    this.taken.push(box);
    return { x: left, y: top + LABEL_SIZE };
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
        const place = this.take(left, top, width);
        if (place) return { ...place, tie: distance > DISTANCES[0] ? tie : null };
      }
    return null;
  }
}
