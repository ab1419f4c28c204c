// Loads the data, and chooses the views that it calls for.
import { readJson } from "page/core/payload.js";
import { openShell } from "page/shell.js";
import { loadEvents } from "page/timeline/events.js";
import { coalescingView } from "page/views/coalescing.js";
import { diffView } from "page/views/diff.js";
import { flameView } from "page/views/flame.js";
import { kernelsView } from "page/views/kernels.js";
import { memoryView } from "page/views/memory.js";
import { occupancyView } from "page/views/occupancy.js";
import { overviewView } from "page/views/overview.js";
import { ranksView } from "page/views/ranks.js";
import { rooflineView } from "page/views/roofline.js";
import { sourceView } from "page/views/source.js";
import { tablesView } from "page/views/tables.js";
import { timelineView } from "page/views/timeline.js";
import { present } from "page/widgets/blocks.js";

/** @import { Child } from "page/core/dom.js" */
/** @import { Context, Diff, Report, Stack } from "page/types.js" */

/** @param {Report} report */
async function openReport(report) {
  const { memory, source, timeline, unified } = report;
  // Long lists are blocks of their own. Each goes to its place in the report.
  await Promise.all([
    loadEvents(timeline).then((events) => (report.events = events)),
    readJson("kernels").then((list) => (report.kernels = list)),
    readJson("frames").then((list) => (report.frames = list)),
    readJson("stacks").then(
      (/** @type {Stack[]} */ list) =>
        (report.stacks = new Map(list.map((stack) => [stack.id, stack]))),
    ),
    readJson("spaces").then((list) => (memory.spaces = list)),
    readJson("holders").then((list) => (memory.holders = list)),
    readJson("managed").then((list) => (unified.allocations = list)),
    readJson("source").then((list) => (source.kernels = list)),
    readJson("labels").then((list) => (timeline.labels = list)),
    readJson("sampled").then((list) => (timeline.sampled = list)),
  ]);
  for (const kernel of report.kernels) for (const shape of kernel.shapes) shape.kernel = kernel;
  report.shapes = report.kernels.flatMap(({ shapes }) => shapes);
  report.shapes.sort((a, b) => (b.total_ns ?? 0) - (a.total_ns ?? 0));
  if (report.shapes.some(({ device }) => device !== report.shapes[0].device))
    for (const shape of report.shapes) shape.label += ` on GPU ${shape.device}`;
  report.kernelById = new Map(report.kernels.map((kernel) => [kernel.id, kernel]));
  report.shapeById = new Map(report.shapes.map((shape) => [shape.id, shape]));

  /**
   * @param {string} key @param {string} title
   * @param {(report: Report, context: Context) => Child} draw
   */
  const view = (key, title, draw) => ({ key, title, draw: draw.bind(null, report) });
  const views = present([
    view("overview", "Overview", overviewView),
    view("timeline", "Timeline", timelineView),
    view("kernels", "Kernels", kernelsView),
    view("roofline", "Roofline", rooflineView),
    view("occupancy", "Occupancy", occupancyView),
    view("coalescing", "Coalescing", coalescingView),
    view("memory", "Memory", memoryView),
    view("flame", "Flame graph", flameView),
    report.source.kernels.length > 0 && view("source", "Source", sourceView),
    report.sections.some(({ key }) => key === "ranks") && view("ranks", "Ranks", ranksView),
    view("tables", "Tables", tablesView),
  ]);
  openShell(report.run.command ?? report.run.file, views);
}

/** @param {Diff} diff */
function openDiff(diff) {
  const view = { key: "diff", title: "Comparison", draw: diffView.bind(null, diff) };
  openShell(`${diff.before.file} → ${diff.after.file}`, [view]);
}

export async function start() {
  const data = await readJson("main");
  if (data.diff) openDiff(data.diff);
  else await openReport(data);
}
