import { h } from "page/core/dom.js";
import { counted, format, instant, share } from "page/core/format.js";
import { GLOSSARY } from "page/core/glossary.js";
import { href } from "page/core/route.js";
import { chart } from "page/plots/chart.js";
import { unifiedCards } from "page/views/unified.js";
import {
  card,
  choices,
  legend,
  meter,
  nothing,
  notice,
  remark,
  swatch,
  tiles,
} from "page/widgets/blocks.js";
import { siteOf, siteWithStack } from "page/widgets/code.js";
import { absence } from "page/widgets/notices.js";
import { table } from "page/widgets/table.js";
import { term } from "page/widgets/tip.js";

/** @import { Context, Failure, Holder, Owned, Report, Space } from "page/types.js" */
/** @import { Column } from "page/widgets/table.js" */

/** With more spaces than this, each is a short name to choose from. */
const FEW_SPACES = 3;

/** @param {Space} space */
const spaceName = ({ device, name }) =>
  device < 0
    ? `Pinned host memory${name ? ` on ${name}` : ""}`
    : `GPU ${device}${name ? `: ${name}` : ""}`;

/** @param {Report} report @returns {Column<Owned>[]} */
function ownerColumns(report) {
  return [
    {
      title: "Allocated at",
      wide: true,
      help: GLOSSARY.site,
      value: (holder) => siteOf(report, holder.stack_id),
      cell: (holder) => siteWithStack(report, holder.stack_id),
    },
    {
      title: "Kind",
      value: ({ kind, owner_name: owner }) => (owner ? `${kind} (${owner})` : kind),
    },
  ];
}

/** @param {Report} report @param {Failure} failure */
function failureCard(report, failure) {
  const { api, bytes, failures, reserved_bytes: reserved, capacity_bytes: capacity } = failure;
  return card(
    "Out of memory",
    siteWithStack(report, failure.stack_id),
    notice(
      "bad",
      h("b", {}, `${api ?? "An allocation"} of ${format(bytes, "bytes")} failed`),
      failures > 1 && ` ${counted(failures, "time")}, first`,
      ` at ${format(failure.time_ns, "ns")}. The program then held ${format(reserved, "bytes")}`,
      capacity ? ` of ${format(capacity, "bytes")}.` : ".",
    ),
    failure.holders.length > 0 &&
      table(failure.holders, [
        ...ownerColumns(report),
        { title: "Blocks", unit: "count", value: (holder) => holder.blocks },
        { title: "Held", unit: "bytes", value: (holder) => holder.bytes },
      ]),
  );
}

/** @param {Report} report @param {Context} context @param {Space} space */
function usageChart(report, context, space) {
  // The last value holds to the end of the run.
  const xs = [0, ...space.times, Math.max(report.time.wall_ns, space.times.at(-1) ?? 1)];
  const [used, reserved] = [space.used, space.reserved].map((values) => [
    0,
    ...values,
    values.at(-1) ?? 0,
  ]);
  const pooled = reserved.some((bytes, i) => bytes !== used[i]);
  return [
    chart(context, {
      label: `Memory in use over time, with a peak of ${format(space.peak_bytes, "bytes")}`,
      height: 240,
      xs,
      xUnit: "instant",
      zoomKey: "t",
      yUnit: "bytes",
      lines: [
        { values: used, colour: "violet", steps: 1, filled: true },
        ...(pooled
          ? [{ values: reserved, colour: "muted", steps: /** @type {1} */ (1), dashed: true }]
          : []),
      ],
      mark: {
        x: space.peak_ns,
        y: space.peak_bytes,
        text: `peak ${format(space.peak_bytes, "bytes")}`,
      },
      describe: (i) => [
        [h("b", {}, format(used[i], "bytes")), ` in use from ${instant(xs[i], 1000)}`],
        pooled && h("div", {}, `${format(reserved[i], "bytes")} reserved`),
      ],
    }),
    legend([
      [swatch("violet"), "in use"],
      pooled && ["┅ ", term("reserved")],
      h(
        "span",
        { class: "muted on-screen" },
        "Drag across the chart to zoom in; double-click to zoom out.",
      ),
    ]),
  ];
}

/** @param {Holder} holder */
function verdict({ leaked_bytes: leaked, owner }) {
  if (leaked) return h("span", { class: "badge bad" }, "leaked");
  const text = owner === "program" ? "not recorded to the end" : `kept by a ${owner}`;
  return h("span", { class: "badge" }, text);
}

/** @param {Report} report @param {Context} context @param {Space} space */
function holderCards(report, context, space) {
  const holders = report.memory.holders.filter(({ space_id }) => space_id === space.id);
  const atPeak = holders.filter((holder) => holder.peak_bytes > 0);
  const churning = holders.filter((holder) => holder.churns).sort((a, b) => b.call_ns - a.call_ns);
  const unfreed = holders
    .filter((holder) => holder.unfreed_blocks > 0)
    .sort((a, b) => b.leaked_bytes - a.leaked_bytes || b.unfreed_bytes - a.unfreed_bytes);
  /** @param {Holder[]} rows @param {string} key @param {Column<Holder>[]} columns */
  const holderTable = (rows, key, columns) =>
    table(rows, [...ownerColumns(report), ...columns], {
      context,
      key,
      limit: 10,
      current: (holder) => holder.stack_id === Number(context.parameters.stack),
    });
  return [
    h(
      "div",
      { class: "columns holders" },
      card(
        "Who held the peak",
        h(
          "a",
          { href: href("timeline", { at: space.peak_ns }) },
          `At ${format(space.peak_ns, "ns")}`,
        ),
        holderTable(atPeak, "peak", [
          { title: "Blocks", unit: "count", value: (holder) => holder.peak_blocks },
          {
            title: "Held",
            unit: "bytes",
            value: (holder) => holder.peak_bytes,
            cell: ({ peak_bytes: bytes }) =>
              meter(share(bytes, space.peak_bytes), format(bytes, "bytes"), "violet"),
          },
        ]),
      ),
      card(
        term("leak", "Never freed"),
        null,
        unfreed.length
          ? holderTable(unfreed, "unfreed", [
              { title: "Verdict", value: (holder) => holder.owner, cell: verdict },
              { title: "Blocks", unit: "count", value: (holder) => holder.unfreed_blocks },
              { title: "Size", unit: "bytes", value: (holder) => holder.unfreed_bytes },
            ])
          : remark("Everything here was freed."),
      ),
    ),
    churning.length > 0 &&
      card(
        term("churn", "Allocated and freed in a loop"),
        null,
        holderTable(churning, "churn", [
          { title: "Allocations", unit: "count", value: (holder) => holder.allocations },
          { title: "Total size", unit: "bytes", value: (holder) => holder.bytes },
          { title: "Time in calls", unit: "ns", value: (holder) => holder.call_ns },
        ]),
      ),
  ];
}

/** @param {Report} report @param {Context} context */
export function memoryView(report, context) {
  const { memory } = report;
  const { spaces, holders, failures } = memory;
  const unified = unifiedCards(report, context);
  if (spaces.length === 0 && failures.length === 0)
    return (
      unified ??
      nothing(
        "No allocations",
        absence(report, "The program allocated no GPU or pinned memory.", "No allocation"),
      )
    );
  const blamed = holders.find(({ stack_id }) => stack_id === Number(context.parameters.stack));
  const wanted = Number(context.parameters.space ?? blamed?.space_id);
  const space = spaces.find(({ id }) => id === wanted) ?? spaces.at(0);
  const options = spaces.map((item) => {
    const name =
      item.device >= 0 ? `GPU ${item.device}` : spaces.length > FEW_SPACES ? item.name : "Host";
    return /** @type {[string, string, boolean]} */ ([
      name,
      href("memory", { space: item.id }),
      item === space,
    ]);
  });
  const capacity = spaces.find(
    ({ peak_bytes }) => peak_bytes === memory.peak_bytes,
  )?.capacity_bytes;
  return [
    tiles([
      [
        "Peak GPU memory",
        format(memory.peak_bytes, "bytes"),
        capacity
          ? `${format(share(memory.peak_bytes, capacity), "percent")} of ${format(capacity, "bytes")}`
          : null,
      ],
      [term("pinned memory", "Peak pinned memory"), format(memory.host_peak_bytes, "bytes")],
      ["Allocations", format(memory.allocations, "count")],
      [
        term("leak", "Leaked"),
        format(memory.leaked_bytes || (memory.unproven_bytes ? null : 0), "bytes"),
        memory.unproven_bytes
          ? `${format(memory.unproven_bytes, "bytes")} ${memory.leaked_bytes ? "more " : ""}was live when recording stopped`
          : memory.leaked_blocks > 0 && counted(memory.leaked_blocks, "block"),
      ],
    ]),
    failures.map((failure) => failureCard(report, failure)),
    space && [
      card(
        spaceName(space),
        spaces.length > 1 && choices(options),
        usageChart(report, context, space),
      ),
      holderCards(report, context, space),
    ],
    unified,
  ];
}
