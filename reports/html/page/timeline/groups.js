// The headings of the timeline, each GPU and each process, with what goes under them.

/** @import { Lane } from "page/timeline/lanes.js" */
/** @import { Report, Track } from "page/types.js" */

/**
 * Values over time. Each holds until the next, and null was not measured.
 * @typedef {object} Series
 * @property {string} title
 * @property {string} help
 * @property {string} unit
 * @property {number} top The value at the top of its row.
 * @property {number[]} times
 * @property {(number | null)[]} values
 */

/** @typedef {{ key: string, name: string, tracks: Track[], series: Series[] }} Group */

/** @param {Report} report @param {Lane[][]} lanes @returns {Group[]} */
export function groupsOf(report, lanes) {
  /** @type {Map<string, Group>} */
  const groups = new Map();
  /** @param {string} key @param {string} name Used if the group is new. */
  const group = (key, name) => {
    const found = groups.get(key) ?? { key, name, tracks: [], series: [] };
    groups.set(key, found);
    return found;
  };
  /** @param {number | null} id */
  const gpu = (id, name = "") => group(`g${id}`, `GPU ${id ?? ""}${name && ": "}${name}`);
  /** @param {number | null} id @param {string | null} name */
  const process = (id, name = null) => group(`p${id}`, name ?? "Host");

  for (const { id, name } of report.devices) gpu(id, name);
  for (const { id, name } of report.timeline.processes) process(id, name);
  const { processes } = report.timeline;
  const host = process(processes.length === 1 ? processes[0].id : null);
  for (const track of report.timeline.tracks)
    if (lanes[track.id].length)
      (track.on_device ? gpu : process)(track.group_id).tracks.push(track);
  for (const { device, peak_bytes: top, times, used } of report.memory.spaces)
    (device < 0 ? host : gpu(device)).series.push({
      title: device < 0 ? "Pinned memory" : "Memory in use",
      help: "The sum of the allocations that are live.",
      unit: "bytes",
      top,
      times,
      values: used,
    });
  for (const track of report.timeline.sampled)
    gpu(track.device).series.push({
      ...track,
      top: track.unit === "%" ? 100 : track.highest,
      values: track.values.map((steps) => steps && steps * track.step),
    });
  return [...groups.values()].filter(({ tracks, series }) => tracks.length || series.length);
}
