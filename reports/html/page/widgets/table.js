// A table that sorts by any column, and shows long lists a page at a time.
import { fill, h } from "page/core/dom.js";
import { format } from "page/core/format.js";
import { present } from "page/widgets/blocks.js";
import { withTip } from "page/widgets/tip.js";

/** @import { Child } from "page/core/dom.js" */
/** @import { Context } from "page/types.js" */
/** @import { Optional } from "page/widgets/blocks.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string | null | undefined} value What it sorts by.
 * @property {(row: Row) => Child} [cell] What it shows, if not the value.
 * @property {string} [unit] Makes it a column of numbers.
 * @property {Child} [help]
 * @property {boolean} [wide] It takes the room that is left.
 * @property {boolean} [wraps] Its text may take several lines.
 */

/**
 * @template Row
 * @typedef {object} Options
 * @property {Context} [context] Keeps the order in the URL, under `key`.
 * @property {string} [key]
 * @property {(row: Row) => boolean} [current] Marks the row that the view is showing.
 * @property {number} [limit] How many rows it shows at first.
 */

const MORE_ROWS = 200;
/** So few rows take no more room than the button that would show them. */
const SPARE_ROWS = 2;

/** @template Row @param {Row[]} rows @param {Column<Row>} column @param {number} direction */
function sortedBy(rows, column, direction) {
  const keyed = rows.map((row) => ({ row, key: column.value(row) }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    return direction * (a < b ? -1 : Number(a > b));
  });
  return keyed.map(({ row }) => row);
}

/** @template Row @param {Column<Row>} column */
const classOf = (column) =>
  column.wide ? "wide" : column.unit ? "number" : column.wraps ? "wraps" : null;

/** @template Row @param {Column<Row>} column @param {Row} row */
function cellOf(column, row) {
  if (column.cell) return column.cell(row);
  const value = column.value(row);
  return typeof value === "number" ? format(value, column.unit ?? "id") : (value ?? "–");
}

/**
 * @template Row
 * @param {Row[]} rows @param {Optional<Column<Row>>} someColumns @param {Options<Row>} options
 */
export function table(rows, someColumns, { context, key = "sort", current, limit = 50 } = {}) {
  const columns = present(someColumns);
  // The column's number from 1, negative for falling order.
  let order = parseInt(context?.parameters[key] ?? "") || 0;
  const body = h("tbody");
  const more = h("button", { class: "more" });

  const headings = columns.map((column, i) => {
    const onclick = () => {
      order = Math.abs(order) === i + 1 ? -order : column.unit ? -(i + 1) : i + 1;
      context?.remember({ [key]: order });
      draw();
    };
    const help = column.help ? { class: "term", ...withTip(() => column.help) } : {};
    const button = column.title && h("button", { onclick, ...help }, column.title);
    return h("th", { scope: "col", class: classOf(column) }, button);
  });

  const draw = () => {
    const by = columns[Math.abs(order) - 1];
    headings.forEach((heading, i) => {
      heading.ariaSort = columns[i] !== by ? null : order > 0 ? "ascending" : "descending";
    });
    if (rows.length <= limit + SPARE_ROWS) limit = rows.length;
    const sorted = by ? sortedBy(rows, by, Math.sign(order)) : rows;
    const shown = sorted.filter((row, i) => i < limit || current?.(row));
    const lines = shown.map((row) => {
      const cells = columns.map((column) =>
        h("td", { class: classOf(column) }, cellOf(column, row)),
      );
      return h("tr", { "aria-current": current?.(row) && "true" }, cells);
    });
    fill(body, lines);
    more.hidden = rows.length === shown.length;
    fill(more, `${format(rows.length - shown.length, "count")} more`);
  };
  more.onclick = () => {
    limit += MORE_ROWS;
    draw();
  };
  draw();
  const grid = h("table", {}, h("thead", {}, h("tr", {}, headings)), body);
  return h("div", { class: "table" }, grid, more);
}
