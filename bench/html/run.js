// Times the HTML report on synthetic captures, from writing it to redrawing its timeline:
//
//     node bench/html/run.js [LAUNCHES...]
import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { generate, gpuprof, launchBrowser } from "./tools.js";

/** @import { Browser, Page } from "playwright-core" */

const SIZES = [10, 135_000, 1_000_000, 10_000_000];
const REPEATS = 5;
const ZOOM_STEPS = 45;

/** @param {number[]} values */
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

/** @param {string} capture @param {string} file */
function timeWriting(capture, file) {
  const began = performance.now();
  gpuprof("report", capture, "--format", "html", "-o", file);
  return performance.now() - began;
}

/** From asking for the file to a painted timeline. @param {Browser} browser @param {string} file */
async function timeOpening(browser, file) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(`${pathToFileURL(file)}#timeline`);
  const painted = await page.waitForFunction(
    () => performance.getEntriesByName("timeline").length > 0 && performance.now(),
  );
  return { page, ms: Number(await painted.jsonValue()) };
}

/**
 * The time of a frame at each zoom, from the whole run down to single events.
 * @param {Page} page
 */
async function timeRedrawing(page) {
  const times = [];
  for (const key of ["r", ...Array(ZOOM_STEPS).fill("w")]) {
    const frames = [];
    for (const press of [key, "a", "d"]) frames.push(await page.evaluate(timeFrame, press));
    times.push(median(frames));
  }
  return times;
}

/** Runs in the page. Reading a pixel makes the browser paint what was drawn. @param {string} key */
async function timeFrame(key) {
  dispatchEvent(new KeyboardEvent("keydown", { key }));
  await new Promise(requestAnimationFrame);
  const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector(".surface canvas"));
  canvas.getContext("2d")?.getImageData(0, 0, 1, 1);
  return performance.now() - performance.getEntriesByName("timeline")[0].startTime;
}

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : SIZES;
const browser = await launchBrowser();
console.log("| Launches | Writing | File | Usable after | Redraw, median | Redraw, worst zoom |");
console.log("|---|---|---|---|---|---|");
for (const launches of sizes) {
  const few = Math.ceil(launches / 450);
  const capture = generate(
    `launches-${launches}`,
    `launches=${launches} kernels=46 streams=2 copies=${2 * few} syncs=${few} ranges=${4 * few} allocations=20`,
  );
  const file = capture.replace(/db$/, "html");
  const writing = Array.from({ length: REPEATS }, () => timeWriting(capture, file));
  const opening = [];
  /** @type {number[]} */
  let frames = [];
  for (let i = 0; i < REPEATS; i++) {
    const { page, ms } = await timeOpening(browser, file);
    opening.push(ms);
    if (i === 0) frames = await timeRedrawing(page);
    await page.close();
  }
  const cells = [
    launches.toLocaleString("en-US"),
    `${median(writing).toFixed(0)} ms`,
    `${(statSync(file).size / 1e6).toFixed(1)} MB`,
    `${median(opening).toFixed(0)} ms`,
    `${median(frames).toFixed(1)} ms`,
    `${Math.max(...frames).toFixed(1)} ms`,
  ];
  console.log(`| ${cells.join(" | ")} |`);
}
await browser.close();
