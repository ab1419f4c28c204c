// The timeline's mouse, touch and keys.
import { isTyping } from "page/core/dom.js";
import { hoverText } from "page/timeline/details.js";
import { neighbour, sliceAt } from "page/timeline/locate.js";
import { hideTip, showTip } from "page/widgets/tip.js";

/** @import { Model } from "page/timeline/model.js" */

/**
 * @typedef {object} Actions
 * @property {() => void} moved The view has changed.
 * @property {() => void} chosen The selected slice or span has changed.
 * @property {(slice: number) => void} reveal Selects a slice and brings it into view.
 */

const KEY_ZOOM = 1.5;
const KEY_PAN = 0.15;
const DRAG_PIXELS = 4;

/** Fits the span or the selected slice, or else the GPU's work. @param {Model} model */
export function fitSelection(model) {
  if (model.span) model.fit(...model.span);
  else if (model.selected >= 0) model.fit(...model.interval(model.selected), 1);
  else model.fitActivity();
}

/**
 * Zooms around the pointer, the selected slice or the middle.
 * @param {Model} model @param {1 | -1} direction @param {number | null} pointerX
 */
export function zoomStep(model, direction, pointerX) {
  const selectedX = model.selected < 0 ? -1 : model.x(model.events.start(model.selected));
  const x = pointerX ?? (selectedX >= 0 && selectedX <= model.width ? selectedX : model.width / 2);
  model.zoom(KEY_ZOOM ** -direction, model.time(x));
}

/**
 * @param {Model} model @param {HTMLElement} surface As tall as all rows together.
 * @param {Actions} actions @param {{ x: number | null }} pointer
 */
function listenToPointer(model, surface, actions, pointer) {
  /** @type {{ x: number, lastX: number, pans: boolean, dragged: boolean } | null} */
  let drag = null;
  /** @param {MouseEvent} event */
  const pointOf = (event) => {
    const { left, top } = surface.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };

  surface.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    const { x } = pointOf(event);
    const pans = event.shiftKey || event.button === 1 || event.pointerType === "touch";
    drag = { x, lastX: x, pans, dragged: false };
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    const { x, y } = pointOf(event);
    pointer.x = x;
    const text = drag ? null : hoverText(model, x, y);
    if (text) showTip(text, event);
    else hideTip();
    if (!drag || !(drag.dragged ||= Math.abs(x - drag.x) > DRAG_PIXELS)) return;
    if (drag.pans) model.pan(drag.lastX - x);
    else {
      const [from, to] = [Math.min(x, drag.x), Math.max(x, drag.x)].map((at) => model.time(at));
      model.span = [Math.floor(from), Math.ceil(to)];
      model.select(-1);
    }
    drag.lastX = x;
    actions.moved();
  });
  surface.addEventListener("pointerup", (event) => {
    if (drag && !drag.dragged) {
      const { x, y } = pointOf(event);
      model.span = null;
      model.select(sliceAt(model, x, y));
    }
    if (drag) actions.chosen();
  });
  surface.addEventListener("lostpointercapture", () => (drag = null));
  surface.addEventListener("pointerleave", () => {
    pointer.x = null;
    hideTip();
  });
  surface.addEventListener("dblclick", () => {
    fitSelection(model);
    actions.moved();
  });
  /** A plain vertical wheel is left to scroll the tracks. @param {WheelEvent} event */
  const onWheel = (event) => {
    const { deltaX, deltaY } = event;
    if (event.ctrlKey || event.metaKey)
      model.zoom(2 ** Math.tanh(deltaY / 150), model.time(pointOf(event).x));
    else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) model.pan(deltaX || deltaY);
    else return;
    event.preventDefault();
    hideTip();
    actions.moved();
  };
  surface.addEventListener("wheel", onWheel, { passive: false });
}

/**
 * @param {Model} model @param {HTMLElement} surface @param {Actions} actions
 * @param {AbortSignal} signal
 */
export function listen(model, surface, actions, signal) {
  /** @type {{ x: number | null }} */
  const pointer = { x: null };
  listenToPointer(model, surface, actions, pointer);

  /** @param {[number, number] | null} span */
  const mark = (span) => {
    model.span = span;
    model.select(-1);
    actions.chosen();
  };
  /** @type {Record<string, () => void>} */
  const keys = {
    w: () => zoomStep(model, 1, pointer.x),
    s: () => zoomStep(model, -1, pointer.x),
    a: () => model.pan(-KEY_PAN * model.width),
    d: () => model.pan(KEY_PAN * model.width),
    f: () => fitSelection(model),
    r: () => model.show(model.first, model.last),
    m: () => mark(model.selected < 0 ? [model.start, model.end] : model.interval(model.selected)),
    l: () => model.linked.length && actions.reveal(model.linked[0]),
    escape: () => mark(null),
    arrowleft: () => actions.reveal(neighbour(model, -1, 0)),
    arrowright: () => actions.reveal(neighbour(model, 1, 0)),
    arrowup: () => actions.reveal(neighbour(model, 0, -1)),
    arrowdown: () => actions.reveal(neighbour(model, 0, 1)),
  };
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    const action = keys[event.key.toLowerCase()];
    const scrollsDetails =
      event.key.startsWith("Arrow") && document.activeElement?.matches(".details");
    if (!action || isTyping(event) || scrollsDetails) return;
    event.preventDefault();
    hideTip();
    action();
    actions.moved();
  };
  addEventListener("keydown", onKey, { signal });
}
