// Draws any section of the text report; see reports/document.h.
import { h } from "page/core/dom.js";
import { counted, format } from "page/core/format.js";
import { COLUMN_HELP } from "page/core/glossary.js";
import { card, facts, meter, notice, prose, remark, tiles } from "page/widgets/blocks.js";
import { quantityText } from "page/widgets/metric.js";
import { table } from "page/widgets/table.js";
import { explained } from "page/widgets/tip.js";

/** @import { Child } from "page/core/dom.js" */
/** @import { Cell, Context, FullCell, Section } from "page/types.js" */
/** @import { SectionColumn, SectionFact, SectionTable } from "page/types.js" */

const [DETAIL, PROSE, BAR, SIGNED] = [1, 4, 8, 16];
/** Only a word this long may be broken, so that a site keeps its line number whole. */
const LONG_WORD = /\S{28}/;

/** @param {Cell} cell @returns {FullCell} */
export const fullCell = (cell) =>
  cell !== null && typeof cell === "object" ? cell : { value: cell };

/** @param {Cell} someCell @param {SectionColumn} column @returns {Child} */
function cellContent(someCell, column) {
  const cell = fullCell(someCell);
  const { value, brief, tone, unit = column.unit } = cell;
  if (typeof value === "string" || brief) {
    const title = brief && typeof value === "string" ? value : null;
    const text = String(brief ?? value);
    return h(
      "span",
      { class: `${tone ?? ""} ${LONG_WORD.test(text) ? "long-word" : ""}`, title },
      text,
    );
  }
  if (value == null && !cell.missing) return null;
  const sign = column.flags & SIGNED && value && value > 0 ? "+" : "";
  const text = h("span", { class: tone }, sign, quantityText({ ...cell, value }, unit));
  return column.flags & BAR ? meter(value, text) : text;
}

/** @param {SectionTable} block @param {Context} context @param {string} key */
function sectionTable({ title, columns, rows, row_count: count }, context, key) {
  const shown = columns
    .map((column, i) => ({ ...column, i }))
    .filter(
      ({ flags, i }) => !(flags & DETAIL) && rows.some((row) => fullCell(row[i]).value != null),
    );
  if (shown.length === 0) return null;
  const drawn = shown.map(({ i, ...column }) => ({
    title: column.title ?? "",
    help: COLUMN_HELP[column.key],
    unit: column.unit === "text" ? undefined : column.unit,
    wraps: column.unit === "text" || Boolean(column.flags & PROSE),
    value: (/** @type {Cell[]} */ row) => fullCell(row[i]).value,
    cell: (/** @type {Cell[]} */ row) => cellContent(row[i], column),
  }));
  return [
    title && h("h3", {}, title),
    table(rows, drawn, { context, key, limit: 15 }),
    count > rows.length &&
      remark(
        `The first ${format(rows.length, "count")} of ${counted(count, "row")}. `,
        prose("`--format csv` or `--format json` gives them all."),
      ),
  ];
}

/** Numbers alone make tiles. @param {SectionFact[]} blocks */
function factList(blocks) {
  const shown = blocks.filter(({ column, cell }) => column.title && fullCell(cell).value != null);
  if (shown.length === 0) return null;
  /** @type {[Child, Child][]} */
  const pairs = shown.map(({ column, cell }) => {
    const help = COLUMN_HELP[column.key];
    return [help ? explained(column.title, help) : column.title, cellContent(cell, column)];
  });
  const allNumbers = shown.every(
    ({ column, cell }) => column.unit !== "text" && !fullCell(cell).brief,
  );
  return allNumbers ? tiles(pairs) : facts(pairs);
}

/** @param {Section} section @param {Context} context */
export function sectionCard({ key, title, blocks }, context) {
  /** @type {SectionFact[]} */
  const neighbours = [];
  const children = blocks.map((block, i) => {
    if (block.kind === "table") return sectionTable(block, context, `${key}.${block.key}`);
    if (block.kind === "note")
      return block.tone === "plain"
        ? remark(prose(block.text))
        : notice(block.tone, prose(block.text));
    neighbours.push(block);
    return blocks[i + 1]?.kind === "fact" ? null : factList(neighbours.splice(0));
  });
  if (!children.some(Boolean)) return null;
  const element = card(title, null, children);
  element.id = `section-${key}`;
  return element;
}
