// Draws the rows that are in view, and the selection over them.
import { prepareCanvas } from "page/core/dom.js";
import { format } from "page/core/format.js";
import { canvasFont, colour } from "page/core/theme.js";
import { createPen, drawLane } from "page/timeline/draw_lane.js";
import { lowerBound } from "page/timeline/lanes.js";
import { laneTop, placeOf } from "page/timeline/locate.js";
import { LANE_HEIGHT } from "page/timeline/model.js";
import { ticksOf } from "page/timeline/ruler.js";

/** @import { Series } from "page/timeline/groups.js" */
/** @import { Model, Row } from "page/timeline/model.js" */

const MOST_ARROWS = 64;

/**
 * Each pixel shows its highest value, so that no peak is lost.
 * @param {CanvasRenderingContext2D} context @param {Model} model @param {Row} row
 * @param {Series} series
 */
function drawSeries(context, model, row, series) {
  const { times, values } = series;
  const bottom = row.top + row.height - 1;
  const scale = (row.height - 5) / (series.top || 1);
  let first = lowerBound(times, model.start);
  let [left, height] = [0, 0];
  const hue = colour(series.unit === "bytes" ? "violet" : "teal");
  const steps = new Path2D();
  const tops = new Path2D();
  for (let x = 0; x <= model.width; x++) {
    const next = lowerBound(times, model.time(x + 1), first);
    let most = -1;
    for (let i = Math.max(first - 1, 0); i < next; i++) most = Math.max(most, values[i] ?? -1);
    // A zero leaves a line, and what was not measured nothing.
    const level = most < 0 ? 0 : Math.max(Math.ceil(Math.min(most, series.top) * scale), 1);
    const pixels = x < model.width ? level : -1;
    if (pixels !== height) {
      steps.rect(left, bottom - height, x - left, height);
      tops.rect(left, bottom - height, x - left, Math.min(height, 2));
      [left, height] = [x, pixels];
    }
    first = next;
  }
  context.fillStyle = `${hue}66`;
  context.fill(steps);
  context.fillStyle = hue;
  context.fill(tops);
  const top = `0 to ${format(series.top, series.unit)}`;
  context.fillStyle = colour("veil");
  context.fillRect(0, row.top + 1, context.measureText(top).width + 8, 14);
  context.fillStyle = colour("muted");
  context.fillText(top, 4, row.top + 12);
}

/** @param {CanvasRenderingContext2D} context @param {Model} model */
function drawSelection(context, model) {
  /** Outlines a slice and returns where it begins. @param {number} slice */
  const outline = (slice) => {
    const { top } = placeOf(model, slice);
    if (top === null) return null;
    const [left, right] = model.interval(slice).map((time) => model.x(time));
    const from = Math.max(left, -4);
    if (right > 0 && left < model.width)
      context.strokeRect(from, top, Math.min(right, model.width + 4) - from, LANE_HEIGHT - 2);
    return { x: left, y: top + LANE_HEIGHT / 2 };
  };
  context.strokeStyle = context.fillStyle = colour("text");
  context.lineWidth = 2;
  const selected = outline(model.selected);
  context.lineWidth = 1;
  for (const slice of model.linked.slice(0, MOST_ARROWS)) {
    const other = outline(slice);
    if (!selected || !other) continue;
    const [from, to] = selected.x <= other.x ? [selected, other] : [other, selected];
    context.beginPath();
    context.moveTo(from.x, from.y);
    context.bezierCurveTo(from.x - 12, to.y, to.x - 24, to.y, to.x, to.y);
    context.stroke();
    context.fill(new Path2D(`M${to.x} ${to.y}l-7 -4v8z`));
  }
}

/**
 * @param {HTMLCanvasElement} canvas @param {Model} model @param {number} scroll
 * @param {number} height
 */
export function drawRows(canvas, model, scroll, height) {
  const context = prepareCanvas(canvas, model.width, height);
  const pen = createPen(context, model);
  context.font = canvasFont(11);
  context.textRendering = "optimizeSpeed";
  context.fillStyle = colour("grid");
  for (const time of ticksOf(model).times)
    context.fillRect(Math.floor(model.x(time)), 0, 1, height);

  context.translate(0, -scroll);
  for (const row of model.rows) {
    if (row.top + row.height < scroll || row.top > scroll + height) continue;
    if (row.series) drawSeries(context, model, row, row.series);
    else if (row.track)
      model.lanes[row.track.id].forEach((lane, i) => drawLane(pen, model, lane, laneTop(row, i)));
    context.fillStyle = colour("grid");
    context.fillRect(0, row.top + row.height - 1, model.width, 1);
  }
  if (model.selected >= 0) drawSelection(context, model);
  if (model.span) {
    const left = Math.max(model.x(model.span[0]), -2);
    const right = Math.min(model.x(model.span[1]), model.width + 2);
    context.fillStyle = colour("highlight");
    context.fillRect(left, scroll, Math.max(right - left, 0), height);
    context.fillStyle = colour("accent");
    for (const x of [left, right]) context.fillRect(x, scroll, 1, height);
  }
}
