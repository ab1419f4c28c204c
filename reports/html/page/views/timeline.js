import { fill, h } from "page/core/dom.js";
import { counted, format } from "page/core/format.js";
import { sliceDetails, spanDetails } from "page/timeline/details.js";
import { drawRows } from "page/timeline/draw.js";
import { rowHeading } from "page/timeline/gutter.js";
import { fitSelection, listen, zoomStep } from "page/timeline/input.js";
import { placeOf } from "page/timeline/locate.js";
import { createMinimap } from "page/timeline/minimap.js";
import { LANE_HEIGHT, Model } from "page/timeline/model.js";
import { drawRuler } from "page/timeline/ruler.js";
import { nextMatch, search } from "page/timeline/search.js";
import { nothing } from "page/widgets/blocks.js";
import { filterField } from "page/widgets/filter.js";
import { absence, reductionNotice, untracedNotice } from "page/widgets/notices.js";

/** @import { Actions } from "page/timeline/input.js" */
/** @import { Context, Report } from "page/types.js" */

/** Browsers refuse a page that rewrites its URL on every frame. */
const REMEMBER_AFTER_MS = 150;
const TALLEST_PRINT = 1100;

function hint() {
  /** @param {string} text */
  const key = (text) => h("kbd", {}, text);
  return h(
    "p",
    { class: "muted hint" },
    "Click an event for its details and call stack. Drag across a span for its totals. ",
    [key("W"), key("S"), " or Ctrl and the wheel zoom, ", key("A"), key("D"), " pan, "],
    [key("F"), " fits the selection, the arrow keys select, and ", key("?"), " lists all keys."],
  );
}

/**
 * @param {Model} model @param {Context} context @param {Actions} actions @param {() => void} redraw
 */
function toolbar(model, context, actions, redraw) {
  const count = h("span", { class: "muted matches", role: "status" });
  /** @param {1 | -1} direction */
  const step = (direction) => actions.reveal(nextMatch(model, direction));
  const field = filterField(context, "Find a kernel, call or range", (query) => {
    const matches = search(model, query);
    fill(count, query && counted(matches, "match", "matches"));
    redraw();
  });
  field.onkeydown = (event) => {
    if (event.key === "Enter") step(event.shiftKey ? -1 : 1);
  };
  /** @param {string} text @param {string} label @param {() => void} action */
  const button = (text, label, action) => {
    const onclick = () => {
      action();
      actions.moved();
    };
    return h("button", { title: label, "aria-label": label, onclick }, text);
  };
  return h(
    "div",
    { class: "toolbar" },
    field,
    button("‹", "Previous match", () => step(-1)),
    button("›", "Next match", () => step(1)),
    count,
    button("+", "Zoom in", () => zoomStep(model, 1, null)),
    button("−", "Zoom out", () => zoomStep(model, -1, null)),
    button("Fit", "Fit the selection", () => fitSelection(model)),
    button("Whole run", "Whole run", () => model.show(model.first, model.last)),
  );
}

/** @param {Report} report @param {Context} context */
export function timelineView(report, context) {
  if (report.timeline.events === 0)
    return nothing(
      "Nothing to show on a timeline",
      absence(report, "The program made no CUDA calls.", "No CUDA call"),
    );
  const model = new Model(report, context.parameters);
  const ruler = h("canvas");
  const canvas = h("canvas", { role: "img", "aria-label": "Events over time" });
  const gutter = h("div", { class: "gutter" });
  const surface = h("div", { class: "surface" }, canvas);
  const tracks = h("div", { class: "tracks" }, surface, gutter);
  const scroller = h("div", { class: "scroller", tabindex: 0, "aria-label": "Tracks" }, tracks);
  const details = h("div", { class: "details", "aria-live": "polite", tabindex: 0 });
  const inView = h("b");
  let [frame, timer] = [0, 0];

  const draw = () => {
    frame = 0;
    const began = performance.now();
    const room = context.printing ? TALLEST_PRINT : scroller.clientHeight;
    drawRows(canvas, model, scroller.scrollTop, Math.min(room, model.height));
    drawRuler(ruler, model);
    minimap.update();
    fill(inView, format(model.end - model.start, "ns"));
    performance.clearMeasures("timeline");
    performance.measure("timeline", { start: began });
  };
  const redraw = () => (frame ||= requestAnimationFrame(draw));
  const describe = () => {
    if (model.selected >= 0) fill(details, sliceDetails(model, actions.reveal));
    else fill(details, model.span ? spanDetails(model, model.span) : hint());
    details.scrollTop = 0;
  };
  const layOut = () => {
    model.layOut();
    tracks.style.height = `${model.height}px`;
    fill(
      gutter,
      model.rows.map((row) => rowHeading(model, row, fold)),
    );
  };
  /** @param {string} key */
  const fold = (key) => {
    if (!model.folded.delete(key)) model.folded.add(key);
    layOut();
    /** @type {HTMLElement | null} */ (gutter.querySelector(`[data-group="${key}"]`))?.focus();
    actions.moved();
  };

  /** @type {Actions} */
  const actions = {
    moved() {
      redraw();
      clearTimeout(timer);
      timer = window.setTimeout(() => context.remember(model.parameters()), REMEMBER_AFTER_MS);
    },
    chosen() {
      describe();
      actions.moved();
    },
    reveal(slice) {
      if (slice < 0) return;
      model.span = null;
      model.select(slice);
      const [start, end] = model.interval(slice);
      if (end - start < 2 * model.nsPerPixel) model.fit(start, end, 20);
      else if (end < model.start || start > model.end) model.pan(model.x(start) - model.width / 3);
      const track = model.events.track(slice);
      const group = model.groups.find((item) => item.tracks.some(({ id }) => id === track));
      if (group && model.folded.delete(group.key)) layOut();
      const top = placeOf(model, slice).top ?? 0;
      if (
        top < scroller.scrollTop ||
        top + LANE_HEIGHT > scroller.scrollTop + scroller.clientHeight
      )
        scroller.scrollTop = top - scroller.clientHeight / 2;
      actions.chosen();
    },
  };
  const minimap = createMinimap(model, actions.moved);
  listen(model, surface, actions, context.signal);
  scroller.addEventListener("scroll", redraw);
  context.signal.addEventListener("abort", () => {
    clearTimeout(timer);
    cancelAnimationFrame(frame);
  });
  layOut();
  describe();
  context.onMount(() => {
    model.width = Math.max(surface.clientWidth, 1);
    minimap.mount();
    draw();
  });

  return h(
    "div",
    { class: "timeline" },
    reductionNotice(report),
    untracedNotice(report),
    toolbar(model, context, actions, redraw),
    h(
      "div",
      { class: "card stage" },
      h("div", { class: "band" }, h("span", {}, "GPU activity, whole run"), minimap.element),
      h("div", { class: "band" }, h("span", {}, inView, " in view"), ruler),
      scroller,
    ),
    h("div", { class: "card details-card" }, details),
  );
}
