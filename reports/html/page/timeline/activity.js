// Where in the run the GPU's work lies.
import { lowerBound } from "page/timeline/lanes.js";

/** @import { Model } from "page/timeline/model.js" */

const GPU_KINDS = ["kernels", "copies", "migrations"];
const STEPS = 4096;
/** The share of GPU time that the first view must hold. */
const MAIN_SHARE = 0.85;

/** @param {Model} model */
const gpuLanes = ({ timeline, lanes }) =>
  timeline.tracks.filter(({ kind }) => GPU_KINDS.includes(kind)).flatMap(({ id }) => lanes[id]);

/**
 * The GPU time in each of `count` equal steps of the run.
 * @param {Model} model @param {number} count
 */
export function busyTimes(model, count) {
  const step = (model.last - model.first) / count;
  const busy = new Float64Array(count);
  for (const lane of gpuLanes(model)) {
    for (let i = 0, next = 0, before = 0; i < count; i++) {
      const time = model.first + (i + 1) * step;
      next = lowerBound(lane.starts, time, next);
      if (next === 0) continue;
      // The last slice to have started may run on past this step.
      const last = lane.slices[next - 1];
      const [start, end] = model.interval(last);
      const ahead = end > time ? (model.events.busy(last) * (end - time)) / (end - start) : 0;
      busy[i] += lane.busyBefore[next] - ahead - before;
      before = lane.busyBefore[next] - ahead;
    }
  }
  return busy;
}

/**
 * The stretch to show first, or null without GPU work. Start-up and the profiler's counting often
 * take most of a run, with a few launches scattered through them, so those are left out of sight.
 * @param {Model} model @returns {[number, number] | null}
 */
export function mainStretch(model) {
  const lanes = gpuLanes(model);
  if (lanes.length === 0) return null;
  const first = lanes.reduce((least, lane) => Math.min(least, lane.starts[0]), Infinity);
  const last = lanes.reduce((most, lane) => Math.max(most, lane.reach.at(-1) ?? 0), -Infinity);

  const busy = busyTimes(model, STEPS);
  const wanted = MAIN_SHARE * busy.reduce((sum, ns) => sum + ns);
  let [from, to] = [0, STEPS];
  for (let low = 0, high = 0, sum = 0; high < STEPS;) {
    sum += busy[high++];
    while (low < high - 1 && sum - busy[low] >= wanted) sum -= busy[low++];
    if (sum >= wanted && high - low < to - from) [from, to] = [low, high];
  }
  const step = (model.last - model.first) / STEPS;
  const room = (to - from) * 0.25;
  return [
    Math.max(model.first + (from - room) * step, first),
    Math.min(model.first + (to + room) * step, last),
  ];
}
