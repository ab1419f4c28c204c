// The whole run in one strip: how busy the GPU was, and which part is in view.
import { clamp, h, prepareCanvas } from "page/core/dom.js";
import { colour } from "page/core/theme.js";
import { busyTimes } from "page/timeline/activity.js";

/** @import { Model } from "page/timeline/model.js" */

const HEIGHT = 30;
const NARROWEST_WINDOW = 6;

/** @param {HTMLCanvasElement} canvas @param {Model} model */
function drawActivity(canvas, model) {
  const context = prepareCanvas(canvas, model.width, HEIGHT);
  const step = (model.last - model.first) / model.width;
  context.fillStyle = colour("blue");
  busyTimes(model, model.width).forEach((ns, x) => {
    const height = ns > 0 ? clamp(ns / step, 0.12, 1) * (HEIGHT - 4) : 0;
    context.fillRect(x, HEIGHT - height, 1, height);
  });
}

/** @param {Model} model @param {() => void} changed */
export function createMinimap(model, changed) {
  const canvas = h("canvas");
  const frame = h("div", { class: "minimap-window" });
  const element = h("div", { class: "minimap", "aria-hidden": "true" }, canvas, frame);
  /** @param {PointerEvent} event */
  const timeAt = (event) => {
    const share = (event.clientX - element.getBoundingClientRect().left) / model.width;
    return model.first + clamp(share, 0, 1) * (model.last - model.first);
  };

  // Dragging the window moves it. Dragging elsewhere draws a new one, and a click jumps there.
  element.addEventListener("pointerdown", (down) => {
    const { start, end } = model;
    const from = timeAt(down);
    const moving = down.target === frame && end - start < 0.9 * (model.last - model.first);
    element.setPointerCapture(down.pointerId);
    if (!moving) model.show(from - (end - start) / 2, from + (end - start) / 2);
    changed();
    element.onpointermove = (event) => {
      const to = timeAt(event);
      if (moving) model.show(start + to - from, end + to - from);
      else if (Math.abs(event.clientX - down.clientX) > 3)
        model.show(Math.min(from, to), Math.max(from, to));
      changed();
    };
  });
  element.addEventListener("lostpointercapture", () => (element.onpointermove = null));

  return {
    element,
    mount: () => drawActivity(canvas, model),
    update() {
      const scale = model.width / (model.last - model.first);
      const width = Math.max((model.end - model.start) * scale, NARROWEST_WINDOW);
      frame.style.left = `${Math.min((model.start - model.first) * scale, model.width - width)}px`;
      frame.style.width = `${width}px`;
    },
  };
}
