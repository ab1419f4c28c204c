// One managed allocation's faults and migrations, by address and by time.
import { h, prepareCanvas } from "page/core/dom.js";
import { format, instant, tick } from "page/core/format.js";
import { canvasFont, colour } from "page/core/theme.js";
import { facts } from "page/widgets/blocks.js";
import { hideTip, showTip } from "page/widgets/tip.js";

/** @import { Context, ManagedAllocation, Report } from "page/types.js" */

/** In the order of a cell's numbers, after its column and row. */
export const MAP_LAYERS = [
  { key: "cpu", title: "CPU faults", colour: "yellow", unit: "count" },
  { key: "gpu", title: "GPU faults", colour: "red", unit: "count" },
  { key: "in", title: "Moved to the GPU", colour: "orange", unit: "bytes" },
  { key: "out", title: "Moved to the host", colour: "teal", unit: "bytes" },
];

const CELL_NUMBERS = 2 + MAP_LAYERS.length;
const ROW_HEIGHT = 5;
const MARGIN = { left: 64, top: 8, right: 8, bottom: 24 };

/** @typedef {{ left: number, top: number, width: number, amounts: number[] }} Cell */

/**
 * Migrations fill a cell, half each if they went both ways, and faults mark it.
 * @param {CanvasRenderingContext2D} context @param {Cell} cell
 */
function drawAll(context, { left, top, width, amounts: [cpu, gpu, toGpu, toHost] }) {
  context.fillStyle = colour("orange");
  if (toGpu) context.fillRect(left, top, width, ROW_HEIGHT);
  context.fillStyle = colour("teal");
  if (toHost) context.fillRect(left, top, toGpu ? width / 2 : width, ROW_HEIGHT);
  context.fillStyle = colour(toGpu || toHost ? "ink" : "text");
  if (cpu) context.fillRect(left + 1, top, 1, ROW_HEIGHT);
  if (gpu) context.fillRect(Math.round(left + width / 2), top + 1.5, 2, 2);
}

/**
 * @param {Context} viewContext @param {Report["unified"]} unified
 * @param {ManagedAllocation} allocation
 * @param {number} layer An index of MAP_LAYERS, or -1 for all.
 */
export function faultMap(viewContext, { map_columns: columns, map_rows: rows }, allocation, layer) {
  const canvas = h("canvas", {
    role: "img",
    "aria-label": "Faults and migrations by address and time",
  });
  const element = h("div", { class: "fault-map" }, canvas);
  const { map, bytes, first_ns: first } = allocation;
  const length = allocation.last_ns - first;
  const height = rows * ROW_HEIGHT;
  /** @param {number} part */
  const timeAt = (part) => instant(first + length * part, length / columns, allocation.last_ns);

  viewContext.onMount(() => {
    const width = element.clientWidth - MARGIN.left - MARGIN.right;
    const context = prepareCanvas(canvas, element.clientWidth, height + MARGIN.top + MARGIN.bottom);
    context.translate(MARGIN.left, MARGIN.top);
    context.font = canvasFont(11);
    context.fillStyle = colour("sunken");
    context.fillRect(0, 0, width, height);
    context.fillStyle = colour("muted");
    for (const part of [0, 0.25, 0.5, 0.75, 1]) {
      context.textAlign = "right";
      context.fillText(tick(bytes * part, "bytes"), -6, height * (1 - part) + 4);
      context.textAlign = part === 0 ? "left" : part === 1 ? "right" : "center";
      context.fillText(timeAt(part), width * part, height + 17);
    }

    /** @type {Map<number, Cell>} */
    const cells = new Map();
    let most = 1;
    for (let i = 0; i < map.length; i += CELL_NUMBERS) {
      const [column, row, ...amounts] = map.slice(i, i + CELL_NUMBERS);
      const [left, right] = [column, column + 1].map((at) => Math.round((at * width) / columns));
      const top = height - (row + 1) * ROW_HEIGHT;
      cells.set(row * columns + column, { left, top, width: right - left, amounts });
      most = Math.max(most, amounts[layer] ?? 0);
    }
    for (const cell of cells.values()) {
      if (layer < 0) drawAll(context, cell);
      else if (cell.amounts[layer]) {
        context.globalAlpha = 0.35 + 0.65 * Math.sqrt(cell.amounts[layer] / most);
        context.fillStyle = colour(MAP_LAYERS[layer].colour);
        context.fillRect(cell.left, cell.top, cell.width, ROW_HEIGHT);
      }
    }

    canvas.onmouseleave = hideTip;
    canvas.onmousemove = (event) => {
      const column = Math.floor(((event.offsetX - MARGIN.left) / width) * columns);
      const row = Math.floor((height + MARGIN.top - event.offsetY) / ROW_HEIGHT);
      const cell = column >= 0 && column < columns && cells.get(row * columns + column);
      if (!cell) return hideTip();
      const where = `${format((bytes * row) / rows, "bytes")} in, at ${timeAt(column / columns)}`;
      const amounts = facts(
        MAP_LAYERS.map(
          ({ title, unit }, i) => cell.amounts[i] > 0 && [title, format(cell.amounts[i], unit)],
        ),
      );
      showTip([h("b", {}, where), amounts], event);
    };
  });
  return element;
}
