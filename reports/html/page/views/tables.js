// What the text report has, and no other view shows.
import { nothing, present } from "page/widgets/blocks.js";
import { sectionCard } from "page/widgets/section.js";

/** @import { Context, Report, Section } from "page/types.js" */

const SHOWN_ELSEWHERE = ["summary.kernels", "counters.measured", "timeline.parts"];

/** @param {Section} section @returns {Section} */
function remainder({ key, title, blocks }) {
  const kept = blocks.filter((block) =>
    block.kind === "table" ? !SHOWN_ELSEWHERE.includes(`${key}.${block.key}`) : key !== "summary",
  );
  return { key, title: key === "summary" ? "Copies" : title, blocks: kept };
}

/** @param {Report} report @param {Context} context */
export function tablesView({ sections }, context) {
  const own = sections.filter(({ key }) => key !== "ranks");
  // What was not measured is a long list, and the least often wanted.
  own.sort((a, b) => Number(a.key === "counters") - Number(b.key === "counters"));
  const cards = present(own.map((section) => sectionCard(remainder(section), context)));
  return cards.length
    ? cards
    : nothing("No totals", "This capture has no copies, ranges or other GPU work to add up.");
}
