// From a point of the timeline to a slice, and back.
import { lowerBound, nearestSlice } from "page/timeline/lanes.js";
import { LANE_HEIGHT, TRACK_PADDING } from "page/timeline/model.js";

/** @import { Model, Row } from "page/timeline/model.js" */

const TOLERANCE_PIXELS = 3;

/** @param {Row} row @param {number} lane */
export const laneTop = (row, lane) => row.top + TRACK_PADDING + lane * LANE_HEIGHT;

/** @param {Model} model @param {number} y */
export const rowAt = (model, y) => model.rows.find((row) => y < row.top + row.height);

/** The slice under a point, or -1. @param {Model} model @param {number} x @param {number} y */
export function sliceAt(model, x, y) {
  const row = rowAt(model, y);
  if (!row?.track) return -1;
  const lane = model.lanes[row.track.id][Math.floor((y - laneTop(row, 0)) / LANE_HEIGHT)];
  if (!lane) return -1;
  const tolerance = TOLERANCE_PIXELS * model.nsPerPixel;
  return lane.slices[nearestSlice(model.events, lane, model.time(x), tolerance)] ?? -1;
}

/**
 * Where a slice lies. `top` is null while its group is folded.
 * @param {Model} model @param {number} slice
 */
export function placeOf(model, slice) {
  const track = model.events.track(slice);
  const start = model.events.start(slice);
  const row = model.rows.find((item) => item.track?.id === track);
  for (const [depth, lane] of model.lanes[track].entries())
    for (let index = lowerBound(lane.starts, start); lane.starts[index] === start; index++)
      if (lane.slices[index] === slice)
        return { lane, index, top: row ? laneTop(row, depth) : null };
  throw new RangeError(`slice ${slice} is in no lane`);
}

/**
 * The slice that an arrow key leads to: along the lane by `across`, or to another lane by `down`.
 * With nothing selected, the first in view.
 * @param {Model} model @param {number} across @param {number} down
 */
export function neighbour(model, across, down) {
  const lanes = model.rows.flatMap(({ track }) => (track ? model.lanes[track.id] : []));
  if (model.selected < 0) {
    for (const lane of lanes) {
      const index = lowerBound(lane.reach, model.start);
      if (lane.starts[index] <= model.end) return lane.slices[index];
    }
    return lanes[0]?.slices[0] ?? -1;
  }
  const { lane, index } = placeOf(model, model.selected);
  if (across) return lane.slices[index + across] ?? model.selected;
  const next = lanes[lanes.indexOf(lane) + down];
  if (!next) return model.selected;
  return next.slices[nearestSlice(model.events, next, lane.starts[index], Infinity)];
}
