// Draws one lane. The work is bounded by its pixels, however many slices are in view.
import { categoryColour, eventColour } from "page/core/palette.js";
import { colour } from "page/core/theme.js";
import { lowerBound } from "page/timeline/lanes.js";
import { LANE_HEIGHT } from "page/timeline/model.js";

/** @import { Lane } from "page/timeline/lanes.js" */
/** @import { Label, Model } from "page/timeline/model.js" */

const HEIGHT = LANE_HEIGHT - 2;
const THINNEST_SLICE = 2;
const NARROWEST_TEXT = 34;
const NARROWEST_CHARACTER = 4;

/** What one frame draws with. @param {CanvasRenderingContext2D} context @param {Model} model */
export function createPen(context, model) {
  const tile = new OffscreenCanvas(6, 6);
  const tileContext = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
  tileContext.fillStyle = "#fff7";
  for (let i = 0; i < 6; i++) tileContext.fillRect(i, 5 - i, 1, 1);

  /** @type {Map<number, Label & { fill: string, thinFill: string }>} */
  const looks = new Map();
  /** @param {number} slice */
  const lookOf = (slice) => {
    const id = model.events.label(slice);
    let look = looks.get(id);
    if (!look) {
      const label = model.label(id);
      const thinFill = colour(categoryColour(label.category));
      const fill = label.grouped ? thinFill : colour(eventColour(label.category, label.name));
      looks.set(id, (look = { ...label, fill, thinFill }));
    }
    return look;
  };
  const hatch = /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat"));
  return { context, lookOf, hatch };
}

/** @typedef {ReturnType<typeof createPen>} Pen */

/**
 * Taller the busier it is. Work is never too low to see, but a trifle of idling stays a trifle.
 * @param {string} category @param {number} share
 */
function heightOf(category, share) {
  const least = category === "idle" ? 0.1 : 0.5;
  return 2 * Math.round((HEIGHT / 2) * (least + (1 - least) * Math.min(share, 1)));
}

/**
 * @param {Pen} pen @param {Model} model @param {number} slice @param {number} top
 * @param {boolean} dimmed
 */
function drawSlice({ context, lookOf, hatch }, model, slice, top, dimmed) {
  const [start, end] = model.interval(slice);
  const left = Math.max(Math.round(model.x(start)), -1);
  const width = Math.min(Math.round(model.x(end)), model.width + 1) - left;
  const { name, category, grouped, fill } = lookOf(slice);
  const painted = width > 4 ? width - 1 : width;
  const height = grouped ? heightOf(category, model.events.busy(slice) / (end - start)) : HEIGHT;
  context.fillStyle = dimmed ? colour("dimmed") : fill;
  context.fillRect(left, top + HEIGHT - height, painted, height);
  if (width > 8 && !dimmed && (grouped || category === "idle")) {
    context.fillStyle = hatch;
    context.fillRect(left, top + HEIGHT - height, painted, height);
  }
  if (width < NARROWEST_TEXT || height < HEIGHT - 2) return;
  let text = name.slice(0, width / NARROWEST_CHARACTER);
  const measured = context.measureText(text).width;
  if (text.length < name.length || measured > width - 8)
    text = `${text.slice(0, text.length * Math.min((width - 18) / measured, 1))}…`;
  context.fillStyle = colour(dimmed ? "muted" : "ink");
  context.fillText(text, left + 4, top + HEIGHT - 5, width - 6);
}

/** @param {Pen} pen @param {Model} model @param {Lane} lane @param {number} top */
export function drawLane(pen, model, lane, top) {
  const { events, nsPerPixel } = model;
  const { slices, starts, busyBefore } = lane;
  const matches = model.matches.get(lane);
  /** @param {number} i */
  const isWide = (i) => events.duration(slices[i]) >= THINNEST_SLICE * nsPerPixel;

  // Thin slices make a column for each pixel, and columns that look alike are painted as one.
  const run = { left: 0, right: 0, height: 0, fill: "" };
  const paintRun = () => {
    if (run.right === run.left) return;
    pen.context.fillStyle = run.fill;
    const width = Math.max(run.right - run.left, THINNEST_SLICE);
    pen.context.fillRect(run.left, top + HEIGHT - run.height, width, run.height);
  };

  let match = 0;
  for (let i = lowerBound(lane.reach, model.start); i < slices.length && starts[i] <= model.end;) {
    const x = Math.floor(model.x(starts[i]));
    const wide = isWide(i);
    let next = wide ? i + 1 : lowerBound(starts, model.time(x + 1), i + 1);
    if (next - 1 > i && isWide(next - 1)) next--;
    if (matches) match = lowerBound(matches, i, match);
    const dimmed = Boolean(matches && !(matches[match] < next));

    if (!wide) {
      const look = pen.lookOf(slices[matches && !dimmed ? matches[match] : i]);
      const height = heightOf(look.category, (busyBefore[next] - busyBefore[i]) / nsPerPixel);
      const fill = dimmed ? colour("dimmed") : look.thinFill;
      if (x > run.right || height !== run.height || fill !== run.fill) {
        paintRun();
        run.left = x;
        run.height = height;
        run.fill = fill;
      }
      run.right = Math.max(x + 1, Math.round(model.x(model.interval(slices[next - 1])[1])));
    } else if (starts[i] + events.duration(slices[i]) >= model.start)
      drawSlice(pen, model, slices[i], top, dimmed);
    i = next;
  }
  paintRun();
}
