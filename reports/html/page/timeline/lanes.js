// Sorts slices into lanes: rows of a track in which they lie side by side.

/** @import { Events } from "page/timeline/events.js" */
/** @import { Timeline } from "page/types.js" */

/**
 * @typedef {object} Lane
 * @property {Uint32Array} slices By start.
 * @property {Float64Array} starts
 * @property {Float64Array} reach The latest end so far, which unlike the ends never falls.
 * @property {Float64Array} busyBefore Sums of busy time, with one more entry than `slices`.
 */

/** Slices that overlap more deeply than this share the last lane. */
const DEEPEST_RANGES = 24;
const DEEPEST_OTHERS = 4;

/**
 * The first index from `low` on whose value is at least `value`.
 * @param {ArrayLike<number>} sorted @param {number} value
 */
export function lowerBound(sorted, value, low = 0) {
  // Drawing asks for the next pixel again and again, so the answer is usually near.
  let high = low;
  for (let step = 1; high < sorted.length && sorted[high] < value; step *= 4) {
    low = high + 1;
    high += step;
  }
  high = Math.min(high, sorted.length);
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {Events} events @param {Uint32Array} slices @returns {Lane} */
function makeLane(events, slices) {
  const starts = new Float64Array(slices.length);
  const reach = new Float64Array(slices.length);
  const busyBefore = new Float64Array(slices.length + 1);
  for (let i = 0, end = -Infinity; i < slices.length; i++) {
    starts[i] = events.start(slices[i]);
    reach[i] = end = Math.max(end, starts[i] + events.duration(slices[i]));
    busyBefore[i + 1] = busyBefore[i] + events.busy(slices[i]);
  }
  return { slices, starts, reach, busyBefore };
}

/**
 * Each slice takes the first free lane. Longer ones go first, so nested ranges stack up.
 * @param {Events} events @param {number[]} slices @param {number} deepest
 */
function stackUp(events, slices, deepest) {
  slices.sort(
    (a, b) => events.start(a) - events.start(b) || events.duration(b) - events.duration(a),
  );
  /** @type {number[][]} */
  const lanes = [];
  /** @type {number[]} */
  const ends = [];
  for (const slice of slices) {
    const start = events.start(slice);
    let lane = 0;
    while (lane < ends.length && lane < deepest - 1 && ends[lane] > start) lane++;
    (lanes[lane] ??= []).push(slice);
    ends[lane] = start + events.duration(slice);
  }
  return lanes.map((lane) => makeLane(events, new Uint32Array(lane)));
}

/** @type {WeakMap<Events, Lane[][]>} */
const built = new WeakMap();

/** The lanes of each track, by its id. @param {Timeline} timeline @param {Events} events */
export function lanesOf(timeline, events) {
  let lanes = built.get(events);
  if (lanes) return lanes;
  /** @type {number[][]} */
  const slices = timeline.tracks.map(() => []);
  for (let slice = 0; slice < events.sliceLimit; slice++)
    if (events.exists(slice)) slices[events.track(slice)].push(slice);
  lanes = [];
  for (const { id, kind } of timeline.tracks) {
    const nests = kind === "ranges" || kind === "projections";
    lanes[id] = stackUp(events, slices[id], nests ? DEEPEST_RANGES : DEEPEST_OTHERS);
  }
  built.set(events, lanes);
  return lanes;
}

/**
 * The index in `lane` of the slice nearest to `time`, or -1 if none is within `tolerance`.
 * @param {Events} events @param {Lane} lane @param {number} time @param {number} tolerance
 */
export function nearestSlice(events, lane, time, tolerance) {
  let best = -1;
  const next = lowerBound(lane.starts, time);
  for (const i of [lowerBound(lane.reach, time), next - 1, next]) {
    if (i < 0 || i >= lane.slices.length) continue;
    const end = lane.starts[i] + events.duration(lane.slices[i]);
    const distance = Math.max(lane.starts[i] - time, time - end, 0);
    if (distance <= tolerance) [best, tolerance] = [i, distance];
  }
  return best;
}
