import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import { generate, gpuprof, ROOT, SCRATCH } from "../../bench/html/tools.js";
import { everything } from "./captures.js";
import {
  changedParameter,
  crawl,
  numbers,
  reportOf,
  useBrowser,
  visit,
  withCommas,
  withPage,
} from "./harness.js";

const firstColumn = (page) => page.locator("tbody a.name").allInnerTexts();

describe("the page", () => {
  useBrowser();
  let capture, file;
  before(() => (file = reportOf((capture = everything()))));

  it("leads from a finding to its evidence, and back", () =>
    withPage(file, "", async (page) => {
      const name = await page.innerText(".finding:has-text('Uncoalesced') .name");
      await page.click(".finding:has-text('Uncoalesced') >> text=Coalescing");
      assert.equal(await page.innerText("[data-view=coalescing] h2 a"), name);
      await page.goBack();
      await page.click(".finding:has-text('Uncoalesced') >> text=Timeline");
      assert.equal(await page.innerText(".details h3"), name);
    }));

  it("sorts and filters kernels, and keeps both in the URL", () =>
    withPage(file, "kernels", async (page) => {
      await page.click("th >> text=Kernel");
      await page.keyboard.press("/");
      await page.keyboard.type("_00001");
      const expected = Array.from({ length: 10 }, (_, i) => `kernel_00001${i}`);
      assert.deepEqual(await firstColumn(page), expected);
      await page.reload();
      await page.waitForSelector("tbody");
      assert.deepEqual(await firstColumn(page), expected);
    }));

  it("shows a kernel's launches, histogram, metrics with their method, and stack", () =>
    withPage(file, "kernels?id=1", async (page) => {
      const [launches] = numbers(capture, "SELECT count(*) FROM kernels WHERE shape_id = 1");
      assert.match(
        await page.innerText(".tiles"),
        new RegExp(`Launches\\s+${withCommas(launches)}\\s`),
      );
      assert.match(
        await page.innerText(".metrics"),
        /Theoretical occupancy\s+\S+%\s+computed\s+Achieved occupancy\s+\S+%\s+exact/,
      );
      await page.hover(".chart .u-over");
      assert.match(await page.innerText("#tip"), /from .* to /);
      await page.waitForSelector(".table .frames li");
    }));

  it("keeps the roofline's labels apart, and links its points", () =>
    withPage(file, "roofline", async (page) => {
      const boxes = await page.$$eval(".roofline :is(.label, .flat text)", (all) =>
        all.map((text) => text.getBoundingClientRect().toJSON()),
      );
      assert.ok(boxes.length > 8);
      const ceilings = await page.$$eval(".roofline .flat path", (all) =>
        all.map((line) => line.getBoundingClientRect().toJSON()),
      );
      for (const line of ceilings)
        assert.ok(
          !boxes.some(
            (box) =>
              box.right > line.left && box.top + 1 < line.top && box.bottom - 1 > line.bottom,
          ),
        );
      for (const [i, a] of boxes.entries())
        for (const b of boxes.slice(0, i))
          assert.ok(
            a.right <= b.left ||
              b.right <= a.left ||
              a.bottom <= b.top + 1 ||
              b.bottom <= a.top + 1,
          );
      const point = page.locator(".roofline a").first();
      const name = await point.getAttribute("aria-label");
      await point.focus();
      await page.keyboard.press("Enter");
      assert.ok((await page.innerText(".heading h2")).endsWith(name));
    }));

  it("keeps the memory chart's zoom in the URL", () =>
    withPage(file, "memory", async (page) => {
      const { x, y } = await page.locator(".u-over").boundingBox();
      await page.mouse.move(x + 300, y + 40);
      await page.mouse.down();
      await page.mouse.move(x + 700, y + 40, { steps: 3 });
      await page.mouse.up();
      const zoom = await changedParameter(page, "t");
      await page.reload();
      await page.waitForSelector(".u-over");
      assert.equal(await changedParameter(page, "t"), zoom);
      await page.dblclick(".u-over");
      assert.equal(await changedParameter(page, "t", zoom), null);
    }));

  it("maps a managed allocation's faults, and tells what a cell holds", () =>
    withPage(file, "memory?section=unified", async (page) => {
      await page.click(".choices >> text=GPU faults");
      assert.equal(await changedParameter(page, "layer"), "gpu");
      await page.hover(".fault-map canvas", { position: { x: 66, y: 326 } });
      assert.match(await page.innerText("#tip"), /0 B in, at [^]*faults/);
    }));

  it("zooms the flame graph to a function", () =>
    withPage(file, "flame", async (page) => {
      const box = page.locator(".flame a[href^='#flame']").last();
      const label = await box.getAttribute("aria-label");
      await box.dispatchEvent("click");
      await changedParameter(page, "node");
      await page.waitForSelector(`.flame a[aria-label="${label}"][style*="width:100%"]`);
    }));

  it("marks the hot line of the source, with its reasons and waste", () =>
    withPage(file, "source", async (page) => {
      const line = page.locator(".listing tr:has-text('in[i]')");
      assert.match(await line.innerText(), /90\.0%[^]*8\.00× ideal/);
      assert.equal(await line.locator(".stack > span").count(), 2);
      assert.equal(await line.locator(".heat i").getAttribute("aria-label"), "100%");
      assert.match(await visit(page, "source?id=2"), /-lineinfo[^]*\+0x30/);
    }));

  it("works by keyboard: views, terms, help and theme", () =>
    withPage(file, "", async (page) => {
      await page.keyboard.press("5");
      await page.waitForSelector("[data-view=occupancy]");
      await page.keyboard.press("Tab");
      assert.match(await page.innerText("#tip"), /warps on an SM/);
      await page.keyboard.press("?");
      assert.ok(await page.isVisible("dialog >> text=Zoom in and out"));
      await page.keyboard.press("Escape");
      await page.waitForSelector("dialog", { state: "hidden" });
      await page.keyboard.press("t");
      assert.equal(await page.getAttribute("html", "data-theme"), "dark");
    }));

  it("prints every view from the overview, in light colours", () =>
    withPage(
      file,
      "",
      async (page) => {
        await page.evaluate(() =>
          addEventListener("beforeprint", () => {
            window.printed = [
              document.documentElement.dataset.theme,
              document.querySelectorAll("article").length,
            ];
          }),
        );
        await page.pdf();
        assert.deepEqual(await page.evaluate(() => window.printed), [
          "light",
          (await page.locator("nav a").count()) + 1,
        ]);
        assert.equal(await page.getAttribute("html", "data-theme"), "dark");
      },
      { colorScheme: "dark" },
    ));

  it("fits a narrow window", () =>
    withPage(file, "", crawl, { viewport: { width: 600, height: 800 } }));

  it("draws an arrow on a diff's roofline for each kernel that moved", () => {
    const diff = join(SCRATCH, "diff.html");
    gpuprof("diff", capture, everything("slower", "slowdown=200"), "--format", "html", "-o", diff);
    return withPage(diff, "", async (page) => {
      assert.equal(await page.locator(".roofline .arrow").count(), 30);
      assert.ok((await page.locator("tbody tr").count()) > 0);
    });
  });

  it("shows the ranks of a merged capture", () => {
    const ranks = [0, 1, 2].map((rank) =>
      generate(`rank${rank}`, `launches=200 rank=${rank} slowdown=${20 * rank}`),
    );
    const merged = join(SCRATCH, "merged.db");
    gpuprof("merge", "-o", merged, ...ranks);
    return withPage(reportOf(merged), "ranks", async (page) => {
      assert.ok((await page.locator("[data-view=ranks] tbody tr").count()) >= 3);
      await crawl(page);
      assert.match(await visit(page, "timeline"), /GPU 2[^]*Rank 2/);
    });
  });

  it("says so when its file was cut short", async () => {
    const text = readFileSync(file, "utf8");
    const cut = join(SCRATCH, "cut.html");
    writeFileSync(cut, text.slice(0, text.indexOf('data-block="events.start"') + 100));
    await withPage(cut, "", async (page) =>
      assert.match(await page.innerText("#splash"), /cut short/),
    );
  });

  it("holds the very chart library that package.json pins", () => {
    for (const [name, original] of [
      ["uPlot.iife.min.js", "dist/uPlot.iife.min.js"],
      ["uPlot.min.css", "dist/uPlot.min.css"],
      ["uPlot.LICENSE", "LICENSE"],
    ])
      assert.deepEqual(
        readFileSync(join(ROOT, "reports/html/vendor", name)),
        readFileSync(join(ROOT, "node_modules/uplot", original)),
      );
  });
});
