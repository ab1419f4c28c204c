import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import { gpuprof, SCRATCH } from "../../bench/html/tools.js";
import { everything } from "./captures.js";
import { crawl, edited, reportOf, useBrowser, visit, withPage } from "./harness.js";

const MARKUP = `</script><img src=x onerror=alert(1)>"'&amp;<!--`;
/** As SQL, with invalid UTF-8 after it. */
const HOSTILE = `CAST(x'${Buffer.from(MARKUP).toString("hex")}ffc0' AS TEXT)`;
const SHOWN = `${MARKUP}\ufffd\ufffd`;

const RENAME = `
  UPDATE functions SET name = ${HOSTILE} || id;
  UPDATE range_paths SET name = ${HOSTILE};
  UPDATE frames SET function = ${HOSTILE}, file = ${HOSTILE};
  UPDATE stacks SET site = ${HOSTILE};
  UPDATE origins SET api = ${HOSTILE}, api_class = iif(id % 2, api_class, '__proto__');
  UPDATE threads SET name = ${HOSTILE};
  UPDATE devices SET name = ${HOSTILE};
  UPDATE processes SET command = ${HOSTILE};
  UPDATE source_text SET text = ${HOSTILE}, file = ${HOSTILE};
  UPDATE instruction_metrics SET file = ${HOSTILE} WHERE file IS NOT NULL;
  UPDATE capture SET value = ${HOSTILE} WHERE key IN ('command', 'host');
  INSERT INTO notices VALUES (${HOSTILE});`;

async function assertNoMarkup(page) {
  assert.equal(await page.locator("img").count(), 0);
}

describe("names from a capture", () => {
  useBrowser();
  let capture;
  before(() => (capture = edited("hostile", everything(), RENAME)));

  it("appear as text in every view", () => {
    const file = reportOf(capture);
    assert.ok(!readFileSync(file, "latin1").includes("onerror=alert"));
    return withPage(file, "", async (page) => {
      await crawl(page, () => assertNoMarkup(page));
      for (const view of [
        "overview",
        "timeline?slice=0",
        "kernels?id=1",
        "memory",
        "flame",
        "source",
        "tables",
      ])
        assert.ok((await visit(page, view)).includes(SHOWN), view);
      await visit(page, "flame");
      await page.hover(".flame a >> nth=1");
      assert.ok((await page.innerText("#tip")).includes(SHOWN));
    });
  });

  it("appear as text in a diff", () => {
    const file = join(SCRATCH, "hostile-diff.html");
    gpuprof("diff", capture, capture, "--format", "html", "-o", file);
    return withPage(file, "", async (page) => {
      assert.ok((await page.innerText("main")).includes(SHOWN));
      await assertNoMarkup(page);
    });
  });

  it("do no harm in the URL, nor do parameters that point nowhere", () =>
    withPage(reportOf(capture), "constructor", async (page) => {
      const names =
        "id shape m t span slice stack at q sort node block layer space model level folded section".split(
          " ",
        );
      for (const value of [MARKUP, "-1", "1e300,1e301", "99999999999", "0.5", "length"])
        for (const view of [
          "timeline",
          "kernels",
          "roofline",
          "occupancy",
          "coalescing",
          "memory",
          "flame",
          "source",
        ]) {
          await visit(page, `${view}?${new URLSearchParams(names.map((name) => [name, value]))}`);
          assert.equal(await page.getAttribute("article", "data-view"), view);
          await assertNoMarkup(page);
        }
    }));
});
