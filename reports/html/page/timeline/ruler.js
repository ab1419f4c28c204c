// The time axis.
import { prepareCanvas } from "page/core/dom.js";
import { format, instant } from "page/core/format.js";
import { canvasFont, colour } from "page/core/theme.js";

/** @import { Model } from "page/timeline/model.js" */

const HEIGHT = 24;
const TICK_SPACING = 100;

/** Round times in view. @param {Model} model */
export function ticksOf(model) {
  const least = Math.max(TICK_SPACING * model.nsPerPixel, 1);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
  const times = [];
  for (let time = Math.ceil(model.start / step) * step; time <= model.end; time += step)
    times.push(time);
  return { step, times };
}

/** @param {HTMLCanvasElement} canvas @param {Model} model */
export function drawRuler(canvas, model) {
  const context = prepareCanvas(canvas, model.width, HEIGHT);
  const { step, times } = ticksOf(model);
  context.font = canvasFont(11);
  context.fillStyle = colour("muted");
  for (const time of times) {
    const x = Math.floor(model.x(time));
    context.fillRect(x, HEIGHT - 6, 1, 6);
    const label = instant(time, step, model.end);
    if (x + 4 + context.measureText(label).width < model.width)
      context.fillText(label, x + 4, HEIGHT - 8);
  }
  if (!model.span) return;
  const left = Math.max(model.x(model.span[0]), 0);
  const right = Math.min(model.x(model.span[1]), model.width);
  if (right < left) return;
  const text = format(model.span[1] - model.span[0], "ns");
  const width = context.measureText(text).width + 12;
  const middle = (left + right) / 2;
  context.fillStyle = colour("accent");
  context.fillRect(left, HEIGHT - 2, right - left, 2);
  context.fillRect(middle - width / 2, 4, width, HEIGHT - 4);
  context.fillStyle = colour("card");
  context.fillText(text, middle - width / 2 + 6, HEIGHT - 7);
}
