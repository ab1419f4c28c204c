// Finds the slices whose names hold the query, and steps through them in time order.
import { lowerBound } from "page/timeline/lanes.js";

/** @import { Model } from "page/timeline/model.js" */

/**
 * Marks the matches in `model`, and returns their number.
 * @param {Model} model @param {string} query In lower case. In double quotes, a whole name.
 */
export function search(model, query) {
  model.matches.clear();
  if (!query) return 0;
  const whole = /^"(.*)"$/s.exec(query)?.[1];
  const matching = Uint8Array.from(model.timeline.labels, ({ name, function_id: id }) => {
    if (whole)
      return Number(
        (model.report.kernelById.get(id ?? 0)?.short_name ?? name).toLowerCase() === whole,
      );
    const fullName = id ? model.report.kernelById.get(id)?.name : "";
    return Number(`${name}\n${fullName}`.toLowerCase().includes(query));
  });
  let count = 0;
  for (const lane of model.lanes.flat()) {
    const indexes = [];
    for (let i = 0; i < lane.slices.length; i++)
      if (matching[model.events.label(lane.slices[i])]) indexes.push(i);
    model.matches.set(lane, new Uint32Array(indexes));
    count += indexes.length;
  }
  return count;
}

/**
 * The first match past `time`. The slice `past` parts those that start just then.
 * @param {Model} model @param {1 | -1} step @param {number} time @param {number} past
 */
function matchPast(model, step, time, past) {
  let best = -1;
  for (const [lane, indexes] of model.matches) {
    const first = lowerBound(indexes, lowerBound(lane.starts, step > 0 ? time : time + 1));
    let nearest = NaN;
    for (let i = step > 0 ? first : first - 1; i in indexes; i += step) {
      const slice = lane.slices[indexes[i]];
      const start = lane.starts[indexes[i]];
      if (step * (start - nearest) > 0) break;
      if (step * (start - time || slice - past) <= 0) continue;
      nearest = start;
      if (best < 0 || step * (start - model.events.start(best) || slice - best) < 0) best = slice;
    }
  }
  return best;
}

/**
 * The match after the selected slice, or before it if `step` is -1. Wraps around; -1 if none.
 * @param {Model} model @param {1 | -1} step
 */
export function nextMatch(model, step) {
  const from = model.selected < 0 ? Math.round(model.start) : model.events.start(model.selected);
  const found = matchPast(model, step, from, model.selected);
  return found >= 0 ? found : matchPast(model, step, -step * Infinity, -1);
}
