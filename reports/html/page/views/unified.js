// Unified memory, in the memory view.
import { h } from "page/core/dom.js";
import { counted, format } from "page/core/format.js";
import { GLOSSARY } from "page/core/glossary.js";
import { href } from "page/core/route.js";
import { faultMap, MAP_LAYERS } from "page/plots/fault_map.js";
import {
  card,
  choices,
  facts,
  legend,
  notice,
  prose,
  remark,
  swatch,
  tiles,
} from "page/widgets/blocks.js";
import { kernelLink, siteOf, siteWithStack } from "page/widgets/code.js";
import { missingValue } from "page/widgets/metric.js";
import { table } from "page/widgets/table.js";
import { explained, term } from "page/widgets/tip.js";

/** @import { Context, ManagedAllocation, Report, Traffic } from "page/types.js" */

/** @type {Record<string, [string, string]>} */
const CAUSES = {
  user: ["prefetches", "The program asked for them, with cudaMemPrefetchAsync."],
  fault: ["faults", "Somebody touched them and had to wait."],
  speculation: ["speculation", "The driver moved them along with a neighbour that faulted."],
  eviction: ["eviction", "The GPU's memory was full."],
  access_counters: ["access counters", "The driver saw them used often from afar."],
  unknown: ["no known cause", "The driver did not say why."],
};

/** @param {Traffic} traffic @param {string | null} whyUnknown Of the number of faults. */
function trafficTiles(traffic, whyUnknown) {
  /** @param {number} count */
  const faults = (count) => (whyUnknown ? missingValue(whyUnknown) : format(count, "count"));
  return tiles([
    [term("GPU fault", "GPU faults"), faults(traffic.gpu_faults)],
    [term("CPU fault", "CPU faults"), faults(traffic.cpu_faults)],
    [term("migration", "Moved to the GPU"), format(traffic.to_device_bytes, "bytes")],
    [term("migration", "Moved to the host"), format(traffic.to_host_bytes, "bytes")],
    traffic.peer_bytes > 0 && ["Between GPUs", format(traffic.peer_bytes, "bytes")],
    ["Kernels waited", format(traffic.stall_ns, "ns")],
  ]);
}

/** @param {Report} report @param {ManagedAllocation} allocation */
function toucherTable(report, { touchers }) {
  if (touchers.length === 0) return null;
  return table(
    touchers,
    [
      {
        title: "Faulted at",
        wide: true,
        value: ({ stack_id }) => siteOf(report, stack_id),
        cell: ({ stack_id }) => siteWithStack(report, stack_id),
      },
      {
        title: "On",
        value: ({ function_id }) => function_id,
        cell({ on_gpu, function_id }) {
          const kernel = report.kernelById.get(function_id);
          return kernel ? kernelLink(kernel) : on_gpu ? "the GPU" : "the host";
        },
      },
      { title: "Faults", unit: "count", value: ({ faults }) => faults },
    ],
    { limit: 5 },
  );
}

/** @param {Report} report @param {Context} context @param {ManagedAllocation} allocation */
function allocationCard(report, context, allocation) {
  const layer = MAP_LAYERS.findIndex(({ key }) => key === context.parameters.layer);
  const layers = [{ key: "", title: "All" }, ...MAP_LAYERS].map(
    ({ key, title }, i) =>
      /** @type {[string, string, boolean]} */ ([
        title,
        href("memory", { ...context.parameters, layer: key }),
        i - 1 === layer,
      ]),
  );
  const site = siteOf(report, allocation.stack_id);
  const causes = Object.entries(allocation.cause_bytes).map(
    ([cause, bytes]) =>
      /** @type {[any, string]} */ ([
        ["Moved by ", explained(...CAUSES[cause])],
        format(bytes, "bytes"),
      ]),
  );
  const mapped = allocation.map.length > 0;
  return card(
    [format(allocation.bytes, "bytes"), site && [" from ", h("code", {}, site)]],
    mapped && choices(layers),
    allocation.advice && notice("plain", h("b", {}, "Fix: "), prose(allocation.advice)),
    mapped
      ? faultMap(context, report.unified, allocation, layer)
      : remark("It had no faults or migrations to map."),
    mapped &&
      legend([
        h("span", { class: "muted" }, "Addresses run upwards, and time to the right."),
        ...(layer >= 0
          ? [[swatch(MAP_LAYERS[layer].colour), "stronger where there is more"]]
          : [
              [swatch("orange"), "moved to the GPU"],
              [swatch("teal"), "moved to the host"],
              [h("b", {}, "▪ "), term("GPU fault")],
              [h("b", {}, "| "), term("CPU fault")],
            ]),
      ]),
    h(
      "div",
      { class: "columns" },
      facts([
        ...causes,
        allocation.bouncing_bytes > 0 && [
          term("thrashing", "Pages that bounce"),
          format(allocation.bouncing_bytes, "bytes"),
        ],
        [
          "Active",
          h(
            "a",
            { href: href("timeline", { span: `${allocation.first_ns},${allocation.last_ns}` }) },
            `for ${format(allocation.last_ns - allocation.first_ns, "ns")}`,
          ),
        ],
      ]),
      toucherTable(report, allocation),
    ),
  );
}

/**
 * Null if the program had no faults or migrations.
 * @param {Report} report @param {Context} context
 */
export function unifiedCards(report, context) {
  const { unified } = report;
  const { allocations } = unified;
  if (allocations.length === 0 && unified.cpu_faults + unified.gpu_faults === 0) return null;
  const chosen =
    allocations.find(({ id }) => id === Number(context.parameters.block)) ?? allocations[0];
  /** @param {ManagedAllocation} allocation */
  const link = ({ id, stack_id }) => {
    const target = href("memory", { ...context.parameters, block: id });
    return h(
      "a",
      { href: target, "data-stay": true },
      h("code", {}, siteOf(report, stack_id) ?? `Allocation ${id}`),
    );
  };
  const summary = card(
    term("unified memory", "Unified memory"),
    unified.allocation_count > allocations.length &&
      `The ${allocations.length} that cost most, of ${counted(unified.allocation_count, "allocation")}`,
    trafficTiles(unified, report.run.unknown_faults_reason),
    allocations.length > 1 &&
      table(
        allocations,
        [
          {
            title: "Allocated at",
            wide: true,
            value: ({ stack_id }) => siteOf(report, stack_id),
            cell: link,
          },
          { title: "Size", unit: "bytes", value: (row) => row.bytes },
          {
            title: "GPU faults",
            unit: "count",
            help: GLOSSARY["GPU fault"],
            value: (row) => row.gpu_faults,
          },
          {
            title: "CPU faults",
            unit: "count",
            help: GLOSSARY["CPU fault"],
            value: (row) => row.cpu_faults,
          },
          { title: "To the GPU", unit: "bytes", value: (row) => row.to_device_bytes },
          { title: "To the host", unit: "bytes", value: (row) => row.to_host_bytes },
          { title: "Kernels waited", unit: "ns", value: (row) => row.stall_ns },
        ],
        { context, key: "managed", limit: 6, current: (row) => row === chosen },
      ),
  );
  summary.id = "section-unified";
  return [summary, chosen && allocationCard(report, context, chosen)];
}
