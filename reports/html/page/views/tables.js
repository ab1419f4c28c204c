// The sections of the text report that have no picture of their own.
import { lead, nothing } from "page/widgets/blocks.js";
import { sectionCard } from "page/widgets/section.js";

/** @import { Context, Report } from "page/types.js" */

/** @param {Report} report @param {Context} context */
export function tablesView({ sections }, context) {
  const cards = sections
    .filter(({ key }) => key !== "ranks")
    .map((section) => sectionCard(section, context));
  return cards.length ? cards : nothing("No totals", "The program made no CUDA calls.");
}

/** @param {Report} report @param {Context} context */
export function ranksView({ sections }, context) {
  return [
    lead(
      "A rank is one process of a parallel job. Ranks wait for each other, so the slowest sets the pace for all.",
    ),
    sections.filter(({ key }) => key === "ranks").map((section) => sectionCard(section, context)),
  ];
}
