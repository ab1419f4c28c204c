// Line and bar charts, drawn by uPlot in the page's colours and units.
import { h } from "page/core/dom.js";
import { format, instant, tick } from "page/core/format.js";
import { parseInterval } from "page/core/route.js";
import { canvasFont, colour } from "page/core/theme.js";
import { hideTip, showTip } from "page/widgets/tip.js";

/** @import Chart from "uplot" */
/** @import { Child } from "page/core/dom.js" */
/** @import { Context } from "page/types.js" */

/**
 * @typedef {object} Line
 * @property {(number | null)[]} values
 * @property {string} colour
 * @property {1 | -1} [steps] A value holds after its x, or before it.
 * @property {boolean} [filled]
 * @property {boolean} [dashed]
 */

/**
 * @typedef {object} Options
 * @property {string} label For those who cannot see it.
 * @property {number} height
 * @property {number[]} xs
 * @property {string} xUnit
 * @property {string} yUnit
 * @property {Line[]} lines
 * @property {(index: number) => Child} describe
 * @property {boolean} [logarithmic] The x axis.
 * @property {boolean} [binary] Its ticks are powers of two apart.
 * @property {string} [zoomKey] The parameter of the URL that holds its zoom.
 * @property {number} [yMax]
 * @property {{ x: number, y: number, text: string }} [mark]
 */

const POWERS_OF_TWO = Array.from({ length: 50 }, (_, i) => 2 ** i);
const ROUND_NUMBERS = Array.from(
  { length: 48 },
  (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3),
);

/** @param {string} unit @returns {Chart.Axis} */
function axis(unit) {
  const line = { stroke: colour("grid"), width: 1 };
  return {
    stroke: colour("muted"),
    font: canvasFont(11),
    grid: line,
    ticks: { ...line, size: 4 },
    values: (_, splits) =>
      splits.map((value) =>
        unit === "instant"
          ? instant(value, splits[1] - splits[0], splits.at(-1))
          : tick(value, unit),
      ),
    ...(unit === "bytes" && { incrs: POWERS_OF_TWO }),
    ...(unit === "count" && { incrs: ROUND_NUMBERS }),
  };
}

/** A few round values for a logarithmic axis. @param {number} low @param {number} high */
function logarithmicSplits(low, high) {
  if (high / low < 5) {
    const step = ROUND_NUMBERS.find((number) => (high - low) / number < 6) ?? high;
    return Array.from(
      { length: high / step - Math.ceil(low / step) + 1 },
      (_, i) => (Math.ceil(low / step) + i) * step,
    );
  }
  return ROUND_NUMBERS.filter(
    (number, i) => number >= low && number <= high && (high / low < 200 || i % 3 === 0),
  );
}

/** @param {Chart} plot @param {NonNullable<Options["mark"]>} mark */
function drawMark({ ctx: context, bbox, valToPos }, { x, y, text }) {
  const scale = devicePixelRatio;
  const [left, top] = [valToPos(x, "x", true), valToPos(y, "y", true)];
  if (left < bbox.left - 1 || left > bbox.left + bbox.width + 1) return;
  const onRight = left > bbox.left + bbox.width * 0.6;
  context.save();
  context.setLineDash([]);
  context.font = `600 ${canvasFont(11 * scale)}`;
  context.fillStyle = colour("text");
  context.strokeStyle = colour("card");
  context.lineWidth = 4 * scale;
  context.lineJoin = "round";
  context.textAlign = onRight ? "right" : "left";
  context.textBaseline = "alphabetic";
  context.beginPath();
  context.arc(left, top, 4.5 * scale, 0, 2 * Math.PI);
  context.stroke();
  context.fill();
  const textLeft = left + (onRight ? -6 : 6) * scale;
  context.strokeText(text, textLeft, top - 8 * scale);
  context.fillText(text, textLeft, top - 8 * scale);
  context.restore();
}

/** @param {Line} line @returns {Chart.Series} */
function series({ colour: name, steps, filled, dashed }) {
  return {
    stroke: colour(name),
    width: 2,
    points: { show: false },
    ...(filled && { fill: `${colour(name)}55` }),
    ...(dashed && { dash: [6, 4] }),
    ...(steps && { paths: uPlot.paths.stepped?.({ align: steps }) }),
  };
}

/** @param {Chart} plot @param {Context} context @param {string} key */
function keepZoom(plot, context, key) {
  const zoom = parseInterval(context.parameters[key]);
  if (zoom) plot.setScale("x", { min: zoom[0], max: zoom[1] });
  plot.hooks.setScale = [
    ({ scales, data: [xs] }) => {
      const { min = 0, max = 0 } = scales.x;
      const whole = min === xs[0] && max === xs[xs.length - 1];
      context.remember({ [key]: whole ? null : `${Math.floor(min)},${Math.ceil(max)}` });
    },
  ];
}

/**
 * Dragging across it zooms in, and a double click zooms out.
 * @param {Context} context @param {Options} options
 */
export function chart(context, options) {
  const { xs, lines, mark, yMax, logarithmic } = options;
  const attributes = { class: "chart", role: "img", "aria-label": options.label };
  const element = h("div", { ...attributes, style: `height:${options.height}px` });
  context.onMount(() => {
    const plot = new uPlot(
      {
        width: element.clientWidth,
        height: options.height,
        padding: [22, 24, 0, 0],
        legend: { show: false },
        cursor: { y: false, points: { show: false } },
        scales: {
          x: { time: false, distr: logarithmic ? 3 : 1, range: (_, low, high) => [low, high] },
          y: { range: (_, low, high) => [0, yMax ?? (high || 1)] },
        },
        axes: [
          {
            ...axis(options.xUnit),
            size: 28,
            space: options.xUnit === "count" ? 44 : 70,
            ...(options.binary && { incrs: POWERS_OF_TWO }),
            ...(logarithmic && {
              splits: (_, index, low, high) => logarithmicSplits(low, high),
              filter: (_, splits) => splits,
            }),
          },
          { ...axis(options.yUnit), size: options.yUnit === "percent" ? 44 : 64 },
        ],
        series: [{}, ...lines.map(series)],
        hooks: { draw: mark ? [(drawn) => drawMark(drawn, mark)] : [] },
      },
      [xs, ...lines.map(({ values }) => values)],
      element,
    );
    plot.over.addEventListener("mousemove", (event) => {
      const x = plot.posToVal(event.clientX - plot.over.getBoundingClientRect().left, "x");
      const index =
        lines[0].steps === -1 ? xs.findIndex((at) => at >= x) : xs.findLastIndex((at) => at <= x);
      if (index >= 0) showTip(options.describe(index), event);
    });
    if (options.zoomKey) keepZoom(plot, context, options.zoomKey);
    plot.over.addEventListener("mouseleave", hideTip);
    context.signal.addEventListener("abort", () => plot.destroy());
  });
  return element;
}

/**
 * @param {Context} context @param {number[]} buckets The low and high bound and the count of each.
 */
export function histogram(context, buckets) {
  // An empty step on either side keeps a lone bucket from filling the chart.
  const [low, high] = [Math.max(buckets[0], 1), buckets[buckets.length - 2]];
  const room = Math.max((high / low) ** 0.05, 1.15);
  const [xs, values] = [[low / room], [0]];
  for (let i = 0; i < buckets.length; i += 3) {
    xs.push(Math.max(buckets[i], 1));
    values.push(buckets[i + 2]);
    if (buckets[i + 1] === buckets[i + 3]) continue;
    xs.push(buckets[i + 1]);
    values.push(0);
  }
  xs.push(high * room);
  values.push(0);
  return chart(context, {
    label: `Launches by duration, from ${format(low, "ns")} to ${format(high, "ns")}`,
    height: 200,
    xs,
    xUnit: "ns",
    yUnit: "count",
    logarithmic: true,
    lines: [{ values, colour: "blue", steps: 1, filled: true }],
    describe: (i) => [
      h("b", {}, format(values[i], "count")),
      ` from ${format(xs[i], "ns")} to ${format(xs[i + 1] ?? xs[i], "ns")}`,
    ],
  });
}
