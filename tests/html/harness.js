// Opens reports in one browser, and fails any test whose page complains or asks for anything.
import assert from "node:assert/strict";
import { copyFileSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { after, before } from "node:test";
import { pathToFileURL } from "node:url";
import { gpuprof, launchBrowser, ROOT, run, SCRATCH } from "../../bench/html/tools.js";

const FIXTURES = join(ROOT, "tests/fixtures");
let browser;

// Node 18 runs hooks only inside a suite, so each file's `describe` calls this.
export function useBrowser() {
  before(async () => (browser = await launchBrowser()));
  after(() => browser?.close());
}

/** The real captures. */
export const fixtures = () =>
  readdirSync(FIXTURES)
    .filter((name) => name.endsWith(".db"))
    .map((name) => join(FIXTURES, name));

/** A copy of a capture after some SQL. Without `from`, it starts as an empty one. */
export function edited(name, from, sql) {
  const capture = join(SCRATCH, `${name}.db`);
  if (from) copyFileSync(from, capture);
  run("tests/html/edit_capture", capture, sql);
  return capture;
}

export function reportOf(capture) {
  const file = join(SCRATCH, basename(capture).replace(/db$/, "html"));
  gpuprof("report", capture, "--format", "html", "-o", file);
  return file;
}

/** The numbers of a query's first row. */
export function numbers(capture, sql) {
  const [, row] = gpuprof("query", capture, "--format", "csv", sql).split(/\r?\n/);
  return row.split(",").map(Number);
}

export const withCommas = (number) => number.toLocaleString("en-US");

/** Calls `use` with the page of `file#hash`. */
export async function withPage(file, hash, use, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 }, ...options });
  const address = pathToFileURL(file).href;
  const complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("dialog", (dialog) => complaints.push(dialog.message()));
  page.on("request", (request) => {
    if (!request.url().startsWith(address)) complaints.push(`asked for ${request.url()}`);
  });
  page.setDefaultTimeout(20_000);
  try {
    await page.goto(`${address}#${hash}`);
    await page.waitForSelector("article, #splash[role=alert]");
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(complaints, []);
  }
}

/** Goes to a view, and returns its text once it is drawn. */
export async function visit(page, hash) {
  await page.evaluate(async (target) => {
    if (new URL(target.replace(/^#?/, "#"), location).hash === location.hash) return;
    location.hash = target;
    await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
  }, hash);
  return page.innerText("main");
}

export const links = (page, selector) =>
  page.$$eval(selector, (all) => [...new Set(all.map((link) => link.getAttribute("href")))]);

/** Waits until the URL's parameter differs from `old`, and returns it. */
export async function changedParameter(page, name, old = null) {
  const found = await page.waitForFunction(
    ([key, was]) => {
      const value = new URLSearchParams(location.hash.split("?")[1]).get(key);
      return value !== was && [value];
    },
    [name, old],
  );
  return (await found.jsonValue())[0];
}

/** Visits every view and some of the links in each, and calls `check` with the text of each. */
export async function crawl(page, check = () => {}) {
  const seen = new Set();
  for (const view of await links(page, "nav a")) {
    await visit(page, view);
    const inside = await links(page, "main a[href]");
    for (const target of [view, ...inside.slice(0, 6), ...inside.slice(-3)]) {
      if (seen.has(target)) continue;
      seen.add(target);
      const text = await visit(page, target);
      assert.doesNotMatch(text, /\b(NaN|undefined|Infinity|null|false)\b(?![>,])|\[object/, target);
      const spill = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
      assert.ok(spill <= 0, `${target} is ${spill} pixels too wide`);
      await check(text, target);
    }
  }
}
