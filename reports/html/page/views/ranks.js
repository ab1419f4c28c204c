import { h } from "page/core/dom.js";
import { format } from "page/core/format.js";
import { card, lead, legend, stackedBar, swatch } from "page/widgets/blocks.js";
import { fullCell, sectionCard } from "page/widgets/section.js";

/** @import { Context, Report, SectionTable } from "page/types.js" */

/** @param {SectionTable} table */
function barsCard({ columns, rows }) {
  const ranks = rows.map((row) =>
    Object.fromEntries(columns.map(({ key }, i) => [key, Number(fullCell(row[i]).value)])),
  );
  /** @param {(typeof ranks)[number]} rank */
  const segmentsOf = ({ compute_ns: compute, communication_ns: nccl, overlap_ns: both }) =>
    [
      { name: "compute", amount: compute - both, colour: "blue" },
      { name: "both at once", amount: both, colour: "teal" },
      { name: "NCCL alone", amount: nccl - both, colour: "orange", hatched: true },
    ].map((segment) => ({ ...segment, text: format(segment.amount, "ns") }));
  const longest = Math.max(
    ...ranks.map((rank) => rank.compute_ns + rank.communication_ns - rank.overlap_ns),
  );
  const bars = ranks
    .sort((a, b) => a.rank - b.rank)
    .map((rank) =>
      h(
        "li",
        {},
        h(
          "span",
          {},
          `Rank ${rank.rank}`,
          rank.straggler > 0 && h("span", { class: "badge warning" }, "straggler"),
        ),
        stackedBar(segmentsOf(rank), longest),
      ),
    );
  const key = segmentsOf(ranks[0]).map(({ name, colour, hatched }) => [
    swatch(colour, hatched),
    name,
  ]);
  return card(
    "GPU time of each rank",
    legend(key),
    h("ul", { class: ranks.length > 16 ? "ranks many" : "ranks" }, bars),
  );
}

/** @param {Report} report @param {Context} context */
export function ranksView({ sections }, context) {
  const [section] = sections.filter(({ key }) => key === "ranks");
  const table = section.blocks.find((block) => block.kind === "table");
  return [
    lead(
      "A rank is one process of a parallel job. Ranks wait for each other, so the slowest sets the pace for all.",
    ),
    sectionCard(section, context),
    table && table.rows.length > 1 && barsCard(table),
  ];
}
