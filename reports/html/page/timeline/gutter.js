// The names beside the timeline's rows.
import { h } from "page/core/dom.js";
import { explained, term } from "page/widgets/tip.js";

/** @import { Term } from "page/core/glossary.js" */
/** @import { Model, Row } from "page/timeline/model.js" */

/** @type {Record<string, Term>} */
const TRACK_TERMS = {
  ranges: "NVTX range",
  projections: "projection",
  calls: "CUDA call",
  cpu_faults: "CPU fault",
  loads: "module load",
  profiler: "profiler time",
  kernels: "stream",
  copies: "copy",
  migrations: "migration",
  gpu_faults: "GPU fault",
  thrashing: "thrashing",
  idle: "idle",
  throttles: "throttle",
  unsampled: "sampled",
};

/** @param {Model} model @param {Row} row @param {(key: string) => void} fold */
export function rowHeading(model, { top, height, group, track, series }, fold) {
  const style = `top:${top}px;height:${height}px`;
  if (series) return h("div", { class: "track", style }, explained(series.title, series.help));
  if (track) {
    const owner = h("span", { class: "muted", title: track.owner_name }, track.owner_name);
    return h("div", { class: "track", style }, term(TRACK_TERMS[track.kind], track.title), owner);
  }
  const attributes = {
    class: "track-group",
    style,
    "data-group": group.key,
    "aria-expanded": String(!model.folded.has(group.key)),
    onclick: () => fold(group.key),
  };
  return h("button", attributes, group.name);
}
