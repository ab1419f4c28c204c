// The timeline's events, as columns. See put_timeline.c for how they are coded.
//
// An event is drawn as a slice on its track. One that holds the call that launched it has a second
// slice on that call's thread. A slice is named by one number: twice its event's row, plus 1 for
// the call.
import { readColumn } from "page/core/payload.js";

/** @import { Timeline } from "page/types.js" */

/** In the `call` column: the event cannot be traced to a call. */
const NO_CALL = -2;

/**
 * @template {string} Name
 * @param {string} table @param {Name[]} names @param {number} count
 */
async function readTable(table, names, count) {
  const columns = await Promise.all(names.map((name) => readColumn(`${table}.${name}`, count)));
  return /** @type {Record<Name, Float64Array>} */ (
    Object.fromEntries(names.map((name, i) => [name, columns[i]]))
  );
}

/** @param {Timeline} timeline */
export async function loadEvents(timeline) {
  const [types, rows] = await Promise.all([
    readTable(
      "types",
      ["track", "label", "call_track", "call_label", "range_label", "stack_id", "shape_id"],
      timeline.types,
    ),
    readTable(
      "events",
      ["type", "start", "duration", "call_start", "call", "gaps", "count", "bytes", "address"],
      timeline.events,
    ),
  ]);
  const { type, start, duration, call_start: callStart, call, gaps, count, bytes, address } = rows;
  for (let i = 1; i < timeline.events; i++) {
    start[i] += start[i - 1] + duration[i - 1];
    callStart[i] += callStart[i - 1] + Math.max(call[i - 1], 0);
    address[i] += address[i - 1];
  }

  /** @param {Float64Array} own @returns {(slice: number) => number} */
  const ofType =
    (own, ofCall = own) =>
    (slice) =>
      (slice & 1 ? ofCall : own)[type[slice >> 1]];
  /** @param {number} slice */
  const exists = (slice) =>
    slice >= 0 &&
    slice < 2 * timeline.events &&
    (!(slice & 1) || (call[slice >> 1] >= 0 && types.call_track[type[slice >> 1]] >= 0));

  return {
    sliceLimit: 2 * timeline.events,
    exists,
    track: ofType(types.track, types.call_track),
    label: ofType(types.label, types.call_label),
    rangeLabel: ofType(types.range_label),
    stack: ofType(types.stack_id),
    shape: ofType(types.shape_id),
    /** @param {number} slice */
    start: (slice) => (slice & 1 ? callStart : start)[slice >> 1],
    /** @param {number} slice */
    duration: (slice) => (slice & 1 ? call : duration)[slice >> 1],
    /** The duration, less the gaps inside a group. @param {number} slice */
    busy: (slice) => (slice & 1 ? call[slice >> 1] : duration[slice >> 1] - gaps[slice >> 1]),
    /** @param {number} slice */
    count: (slice) => (slice & 1 ? 1 : count[slice >> 1]),
    /** @param {number} slice */
    bytes: (slice) => (slice & 1 ? 0 : bytes[slice >> 1]),
    /** @param {number} slice */
    address: (slice) => address[slice >> 1],

    /** The call that launched a slice, or all that a call launched. @param {number} slice */
    linked(slice) {
      if (exists(slice ^ 1)) return [slice ^ 1];
      // A graph's nodes know when their call began, and that call is an event of its own.
      const row = slice >> 1;
      const isCall = call[row] === NO_CALL;
      const time = (isCall ? start : callStart)[row];
      const times = isCall ? callStart : start;
      const thread = types.call_track[type[row]];
      /** @type {number[]} */
      const found = [];
      if (thread < 0) return found;
      for (let i = times.indexOf(time); i >= 0; i = times.indexOf(time, i + 1))
        if (types.call_track[type[i]] === thread && (call[i] === NO_CALL) !== isCall)
          found.push(2 * i);
      return found;
    },
  };
}

/** @typedef {Awaited<ReturnType<typeof loadEvents>>} Events */
