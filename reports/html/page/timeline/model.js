// The state of the timeline: what is in view, selected, searched for and folded away.
import { clamp } from "page/core/dom.js";
import { parseInterval } from "page/core/route.js";
import { mainStretch } from "page/timeline/activity.js";
import { groupsOf } from "page/timeline/groups.js";
import { lanesOf } from "page/timeline/lanes.js";

/** @import { Group, Series } from "page/timeline/groups.js" */
/** @import { Lane } from "page/timeline/lanes.js" */
/** @import { Report, Track } from "page/types.js" */

export const LANE_HEIGHT = 20;
export const TRACK_PADDING = 3;
const GROUP_HEIGHT = 24;
const SERIES_HEIGHT = 36;
const NARROWEST_NS = 20;

/**
 * A band of the timeline: a track, a series, or else its group's heading.
 * @typedef {{ top: number, height: number, group: Group, track?: Track, series?: Series }} Row
 */

export class Model {
  /** @param {Report} report @param {Record<string, string>} parameters */
  constructor(report, parameters) {
    this.report = report;
    this.timeline = report.timeline;
    this.events = report.events;
    this.lanes = lanesOf(this.timeline, this.events);
    this.groups = groupsOf(report, this.lanes);
    this.width = 1;
    this.start = this.first = this.timeline.start_ns;
    this.end = this.last = Math.max(this.timeline.end_ns, this.first + NARROWEST_NS);
    this.span = parseInterval(parameters.span);
    this.folded = new Set(parameters.folded?.split(","));
    /** @type {Row[]} */
    this.rows = [];
    this.height = 0;
    this.selected = -1;
    /** @type {number[]} The other end of the selected slice's launch. */
    this.linked = [];
    /** @type {Map<Lane, Uint32Array>} The indexes in each lane that match the query, if any. */
    this.matches = new Map();

    this.layOut();
    this.select(parseInt(parameters.slice));
    const view = parseInterval(parameters.t);
    if (view) this.show(...view);
    else if (this.span) this.fit(...this.span);
    else if (parameters.at) this.fitAround(Number(parameters.at) || 0);
    else this.fitActivity();
    if (parameters.stack && this.selected < 0)
      this.selectLongest(Number(parameters.stack), Number(parameters.kernel));
  }

  /** @param {number} time */
  fitAround(time) {
    const reach = (this.last - this.first) / 200;
    this.show(time - reach, time + reach);
  }

  /**
   * Goes to the longest event that came from a call stack.
   * @param {number} stackId @param {number} kernelId If set, only its launches will do.
   */
  selectLongest(stackId, kernelId) {
    const { events } = this;
    let longest = -1;
    for (let slice = 0; slice < events.sliceLimit; slice += 2)
      if (
        events.stack(slice) === stackId &&
        (!kernelId || this.timeline.labels[events.label(slice)].function_id === kernelId) &&
        !(events.duration(slice) <= events.duration(longest))
      )
        longest = slice;
    this.select(longest);
    if (longest >= 0) this.fit(...this.interval(longest), 4);
  }

  parameters() {
    return {
      t: `${Math.floor(this.start)},${Math.ceil(this.end)}`,
      span: this.span?.map(Math.round).join(","),
      slice: this.selected < 0 ? null : this.selected,
      folded: [...this.folded].join(","),
      // These only say where to begin.
      at: null,
      stack: null,
      kernel: null,
    };
  }

  layOut() {
    this.rows = [];
    this.height = 0;
    /** @param {Omit<Row, "top">} row */
    const add = (row) => {
      this.rows.push({ ...row, top: this.height });
      this.height += row.height;
    };
    for (const group of this.groups) {
      add({ group, height: GROUP_HEIGHT });
      if (this.folded.has(group.key)) continue;
      for (const track of group.tracks) {
        const height = this.lanes[track.id].length * LANE_HEIGHT + 2 * TRACK_PADDING - 1;
        add({ group, track, height });
      }
      for (const series of group.series) add({ group, series, height: SERIES_HEIGHT });
    }
  }

  get nsPerPixel() {
    return (this.end - this.start) / this.width;
  }

  /** @param {number} time */
  x(time) {
    return (time - this.start) / this.nsPerPixel;
  }

  /** @param {number} x */
  time(x) {
    return this.start + x * this.nsPerPixel;
  }

  /** @param {number} start @param {number} end */
  show(start, end) {
    const length = clamp(end - start, NARROWEST_NS, this.last - this.first);
    this.start = clamp(start, this.first, this.last - length);
    this.end = this.start + length;
  }

  /** Shows an interval with some room around it. @param {number} start @param {number} end */
  fit(start, end, room = 0.08) {
    const margin = Math.max((end - start) * room, NARROWEST_NS);
    this.show(start - margin, end + margin);
  }

  fitActivity() {
    const stretch = mainStretch(this);
    if (stretch) this.fit(...stretch, 0.03);
  }

  /** @param {number} factor Below 1 to zoom in. @param {number} time Stays where it is. */
  zoom(factor, time) {
    factor = Math.max(factor, NARROWEST_NS / (this.end - this.start));
    this.show(time - (time - this.start) * factor, time + (this.end - time) * factor);
  }

  /** @param {number} pixels */
  pan(pixels) {
    const shift = pixels * this.nsPerPixel;
    this.show(this.start + shift, this.end + shift);
  }

  /** @param {number} slice Anything that is no slice clears the selection. */
  select(slice) {
    this.selected = this.events.exists(slice) ? slice : -1;
    this.linked = this.selected < 0 ? [] : this.events.linked(slice);
  }

  /** @param {number} slice @returns {[number, number]} */
  interval(slice) {
    const start = this.events.start(slice);
    return [start, start + this.events.duration(slice)];
  }

  /** @param {number} id */
  label(id) {
    const label = this.timeline.labels[id];
    return { ...label, kernel: this.report.kernelById.get(label.function_id ?? 0) };
  }

  /** @param {number} slice */
  labelOf(slice) {
    return this.label(this.events.label(slice));
  }
}

/** @typedef {ReturnType<Model["label"]>} Label */
