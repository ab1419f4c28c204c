import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import { generate } from "../../bench/html/tools.js";
import {
  changedParameter,
  numbers,
  reportOf,
  useBrowser,
  withCommas,
  withPage,
} from "./harness.js";

const interval = (text) => text.split(",").map(Number);
const length = (text) => interval(text)[1] - interval(text)[0];

/** The timeline's own view of a slice, in whole nanoseconds, from its details. */
async function selectedStart(page) {
  const [, digits, unit] = (await page.innerText(".details")).match(/Start\s+([\d.\u202f]+) (\S+)/);
  return Math.round(
    parseFloat(digits.replaceAll("\u202f", "")) * { s: 1e9, ms: 1e6, µs: 1e3 }[unit],
  );
}

describe("the timeline", () => {
  useBrowser();
  let capture, file;
  before(() => {
    capture = generate(
      "loop",
      "launches=3000 kernels=6 copies=40 syncs=20 ranges=50 allocations=20 faults=30",
    );
    file = reportOf(capture);
  });

  it("zooms and pans by keys, and opens again at the same place", () =>
    withPage(file, "timeline", async (page) => {
      await page.keyboard.press("r");
      const whole = await changedParameter(page, "t");
      await page.keyboard.press("w");
      const zoomed = await changedParameter(page, "t", whole);
      assert.ok(length(zoomed) < 0.7 * length(whole));
      await page.keyboard.press("d");
      const panned = await changedParameter(page, "t", zoomed);
      assert.ok(interval(panned)[0] > interval(zoomed)[0]);
      const shown = await page.innerText(".band b");
      await page.reload();
      assert.equal(await page.innerText(".band b"), shown);
    }));

  it("zooms with the wheel and moves with the minimap", () =>
    withPage(file, "timeline", async (page) => {
      await page.click("text=Whole run >> visible=true >> nth=0");
      const whole = await changedParameter(page, "t");
      await page.hover(".surface", { position: { x: 300, y: 40 } });
      await page.keyboard.down("Control");
      for (let i = 0; i < 3; i++) await page.mouse.wheel(0, -300);
      await page.keyboard.up("Control");
      const zoomed = await changedParameter(page, "t", whole);
      assert.ok(length(zoomed) < 0.6 * length(whole));
      await page.click(".minimap", { position: { x: 1000, y: 10 } });
      assert.ok(interval(await changedParameter(page, "t", zoomed))[0] > interval(zoomed)[0]);
    }));

  it("gives a clicked kernel's details and stack, and leads to its call and back", () => {
    const [start, duration, latency] = numbers(
      capture,
      "SELECT start_ns, duration_ns, latency_ns FROM kernels WHERE id = 1500",
    );
    return withPage(file, `timeline?t=${start},${start + duration}`, async (page) => {
      await page.click(".surface", { position: { x: 500, y: 35 } });
      assert.equal(await selectedStart(page), start);
      assert.ok((await page.locator(".details .frames li").count()) > 0);
      await page.click(".details button.link");
      assert.equal(await selectedStart(page), start - latency);
      await page.keyboard.press("l");
      assert.equal(await selectedStart(page), start);
    });
  });

  it("steps through events by the arrow keys", () => {
    const [first, second] = [1, 2].map(
      (id) => numbers(capture, `SELECT start_ns FROM kernels WHERE id = ${id}`)[0],
    );
    return withPage(file, "timeline?t=0,1e15", async (page) => {
      await page.keyboard.press("ArrowRight");
      assert.equal(await selectedStart(page), first);
      await page.keyboard.press("ArrowRight");
      assert.equal(await selectedStart(page), second);
      await page.keyboard.press("ArrowDown");
      assert.notEqual(await selectedStart(page), second);
    });
  });

  it("finds every match and cycles through them in order", () => {
    const [count, first, last] = numbers(
      capture,
      "SELECT count(*), min(start_ns), max(start_ns) FROM api_calls WHERE name LIKE '%Synchronize%'",
    );
    return withPage(file, "timeline?t=0,1000", async (page) => {
      await page.keyboard.press("/");
      await page.keyboard.type("SYNCHRONIZE");
      assert.equal(await page.innerText(".matches"), `${count} matches`);
      await page.keyboard.press("Enter");
      assert.equal(await selectedStart(page), first);
      await page.keyboard.press("Shift+Enter");
      assert.equal(await selectedStart(page), last);
      await page.keyboard.press("Enter");
      assert.equal(await selectedStart(page), first);
    });
  });

  it("totals a dragged span", () =>
    withPage(file, "timeline", async (page) => {
      const { x, y } = await page.locator(".surface").boundingBox();
      await page.mouse.move(x + 300, y + 40);
      await page.mouse.down();
      await page.mouse.move(x + 700, y + 40, { steps: 3 });
      await page.mouse.up();
      const [from, to] = interval(await changedParameter(page, "span"));
      const [count] = numbers(
        capture,
        `SELECT count(*) FROM kernels WHERE start_ns <= ${to} AND start_ns + duration_ns >= ${from}`,
      );
      assert.ok(count > 0);
      assert.match(
        await page.innerText(".details dl"),
        new RegExp(`Kernels\\s+${withCommas(count)} `),
      );
    }));

  it("folds a group away", () =>
    withPage(file, "timeline", async (page) => {
      const tracks = await page.locator(".track").count();
      await page.click(".track-group");
      assert.equal(await changedParameter(page, "folded"), "g0");
      assert.ok((await page.locator(".track").count()) < tracks);
    }));

  it("links a graph's launch to all its kernels", () =>
    withPage(
      reportOf(generate("graph", "launches=400 kernels=5 graph=100")),
      "timeline?t=0,1000&q=GraphLaunch",
      async (page) => {
        await page.click("[aria-label='Next match']");
        assert.match(await page.innerText(".details"), /Launched\s+.* and 99 more/);
        await page.keyboard.press("l");
        assert.match(await page.innerText(".details"), /Launched by\s+\w*GraphLaunch/);
      },
    ));

  it("says when it was reduced, and still has every launch in its totals", () => {
    const long = generate("long", "launches=1300000 kernels=6 streams=2");
    const [calls] = numbers(long, "SELECT sum(calls) FROM call_totals");
    return withPage(reportOf(long), "overview", async (page) => {
      assert.match(await page.innerText("main"), /reduced for display/);
      await page.keyboard.press("2");
      await page.waitForSelector(".timeline .notice");
      await page.keyboard.press("r");
      await page.keyboard.press("m");
      const totals = await page.innerText(".details dl");
      assert.match(totals, /Kernels\s+1,300,000 /);
      assert.match(totals, new RegExp(`CUDA calls\\s+${withCommas(calls)} `));
    });
  });
});
