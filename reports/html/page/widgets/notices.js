// What the reader must know before trusting the numbers.
import { h } from "page/core/dom.js";
import { capitalised, counted, format } from "page/core/format.js";
import { href } from "page/core/route.js";
import { notice, prose } from "page/widgets/blocks.js";
import { term } from "page/widgets/tip.js";

/** @import { Report } from "page/types.js" */

/** @type {Record<string, string>} */
const EVENT_NAMES = {
  launches: "kernel launches",
  transfers: "copies and memsets",
  calls: "other CUDA calls",
  range_spans: "NVTX ranges",
  range_projections: "ranges on the GPU",
  spans: "profiler and module-load spans",
  unified_events: "faults and migrations",
};

/** @param {Report} report */
export function reductionNotice({ timeline, run }) {
  if (timeline.reductions.length === 0) return null;
  const amounts = timeline.reductions.map(
    ({ table, grouped }) => `${format(grouped, "count")} ${EVENT_NAMES[table]}`,
  );
  return notice(
    "plain",
    h("b", {}, "The timeline was reduced for display. "),
    [`It shows ${amounts.join(" and ")} in `, term("group", "groups")],
    ". The start, middle and end of the run and its longest events are in full detail, and all totals are exact. ",
    prose(`\`gpuprof export ${run.file} --format chrome\` has every event.`),
  );
}

/**
 * Why something is absent: that the program did none of it, only if the whole run was recorded.
 * @param {Report} report @param {string} didNone @param {string} none Such as "No kernel".
 */
export function absence({ run }, didNone, none) {
  if (!run.complete) return `${none} was recorded, but the capture is incomplete.`;
  return run.window ? `${none} fell inside the window of capture (${run.window}).` : didNone;
}

/** @param {Report} report */
export function untracedNotice({ run }) {
  return (
    run.untraced_reason && notice("plain", `The GPU's times are missing: ${run.untraced_reason}.`)
  );
}

/** @param {Report} report */
function sourceNotice({ run, source }) {
  if (source.kernels.length === 0)
    return run.no_counts_note && notice("warning", prose(run.no_counts_note));
  const link = h("a", { href: href("source") }, "Source");
  return notice("plain", "This capture measured kernels line by line: see ", link, ".");
}

/** @param {Report} report */
export function captureNotices(report) {
  const { run } = report;
  const reason =
    run.incomplete_reason && `${capitalised(run.incomplete_reason).replace(/\.$/, "")}. `;
  return [
    !run.complete &&
      notice(
        "warning",
        [h("b", {}, "This capture is incomplete. "), reason],
        "The numbers cover only what was recorded.",
      ),
    run.lost_records > 0 &&
      notice(
        "warning",
        `${counted(run.lost_records, "record was", "records were")} lost or had no times.`,
      ),
    Boolean(run.exit_status) &&
      notice("warning", `The program ended with status ${run.exit_status}.`),
    run.notices.length > 0 &&
      notice(
        "plain",
        run.notices.map((text) => h("p", {}, prose(text))),
      ),
    untracedNotice(report),
    sourceNotice(report),
  ];
}
