import assert from "node:assert/strict";
import { basename, join } from "node:path";
import { describe, it } from "node:test";
import { generate, ROOT } from "../../bench/html/tools.js";
import {
  crawl,
  edited,
  fixtures,
  numbers,
  reportOf,
  useBrowser,
  visit,
  withCommas,
  withPage,
} from "./harness.js";

const fixture = (name) => join(ROOT, "tests/fixtures", `${name}.db`);

describe("every view", () => {
  useBrowser();

  it("has real captures to show", () => assert.ok(fixtures().length > 0));

  for (const [i, capture] of fixtures().entries())
    it(`shows ${basename(capture)}`, () => {
      const [launches, copies] = numbers(
        capture,
        "SELECT (SELECT count(duration_ns) FROM kernels), (SELECT total(coalesce(copies, 1)) FROM transfers)",
      );
      const [sampled] = numbers(
        capture,
        "SELECT count(*) FROM measurements WHERE method = 'sampled'",
      );
      const check = async (page) => {
        await crawl(page);
        if (sampled) {
          assert.match(await visit(page, "timeline"), /SM activity[^]*DRAM read/);
          assert.match(await visit(page, "roofline"), /% ± /);
          assert.match(await page.locator("tbody").last().innerText(), /≤ \S+ GFLOP/);
        }
        if (launches === 0) return;
        await visit(page, "timeline?span=-1e15,1e15");
        const totals = await page.innerText(".details dl");
        assert.match(totals, new RegExp(`Kernels\\s+${withCommas(launches)} `));
        if (copies) assert.match(totals, new RegExp(`Copies\\s+${withCommas(copies)} `));
      };
      return withPage(reportOf(capture), "", check, { colorScheme: i % 2 ? "dark" : "light" });
    });

  it("says why it is empty when the program did nothing", () =>
    withPage(reportOf(edited("empty", null, "")), "", async (page) => {
      await crawl(page);
      assert.match(await visit(page, "overview"), /did no work on a GPU/);
      assert.match(await visit(page, "roofline"), /launched no kernels/);
      assert.match(await visit(page, "tables"), /no copies, ranges/);
    }));

  it("does not say that nothing happened where nothing was recorded", async () => {
    const facts = { "'complete', 0": /is incomplete/, "'window', '--delay 5'": /--delay 5/ };
    for (const [fact, reason] of Object.entries(facts))
      await withPage(
        reportOf(edited(`blind${fact.length}`, null, `REPLACE INTO capture VALUES (${fact})`)),
        "",
        async (page) => {
          for (const view of ["overview", "timeline", "kernels", "roofline", "memory"]) {
            const text = await visit(page, view);
            assert.match(text, reason, view);
            assert.doesNotMatch(text, /The program (did|made|launched|allocated) no/, view);
          }
        },
      );
  });

  it("says why faults and counts by line are missing", () => {
    const facts =
      "('unified_memory', 'partial'), ('source', 'stalls'), ('selection', '--kernel z')";
    const capture = edited(
      "partial",
      fixture("managed_faults"),
      `REPLACE INTO capture VALUES ${facts}`,
    );
    return withPage(reportOf(capture), "", async (page) => {
      assert.match(await page.innerText("main"), /no kernel matched --kernel z/);
      assert.equal(await page.getByLabel("Not all page faults").count(), 1);
      await visit(page, "memory");
      assert.equal(await page.getByLabel("Not all page faults").count(), 2);
    });
  });

  it("leads from a kernel to its own launches, and says what its figures stand for", () => {
    const [launches] = numbers(
      fixture("torch_loop"),
      "SELECT count(*) FROM launches JOIN shapes s ON s.id = shape_id WHERE function_id = 46",
    );
    return withPage(reportOf(fixture("torch_loop")), "kernels", async (page) => {
      assert.match(await page.innerText("thead"), /Stands for/);
      await visit(page, "kernels?id=46");
      await page.locator(".links a", { hasText: "Timeline" }).first().click();
      assert.equal(await page.innerText(".matches"), `${launches} matches`);
    });
  });

  it("tells the shapes of two GPUs apart", () => {
    const capture = edited(
      "two",
      generate("two-plain", "launches=50 kernels=2"),
      "INSERT INTO devices(id) VALUES (1); UPDATE shapes SET device = 1 WHERE id = 2",
    );
    return withPage(reportOf(capture), "coalescing", async (page) => {
      const text = await visit(page, "occupancy");
      assert.match(text, />>> on GPU 0/);
    });
  });

  it("gives theoretical occupancy, and the reason for the rest, without counters", () => {
    const capture = edited(
      "uncounted",
      generate("uncounted-plain", "launches=50 kernels=3 counted=0"),
      "UPDATE shapes SET skip_reason = 'counters were off'; REPLACE INTO capture VALUES ('counters', 'off')",
    );
    return withPage(reportOf(capture), "", async (page) => {
      await crawl(page);
      assert.match(await visit(page, "coalescing"), /Counters were off. Run again without/);
      assert.match(
        await visit(page, "occupancy"),
        /Theoretical\s+100%\s+Achieved\s+–\s+counters were off/,
      );
    });
  });

  it("says why a capture of source lines has no times, and leads only to its evidence", () =>
    withPage(reportOf(fixture("source_memory")), "", async (page) => {
      assert.deepEqual(await page.locator(".finding .links a").allInnerTexts(), [
        "Source",
        "Kernel",
      ]);
      for (const view of ["overview", "timeline", "kernels", "kernels?id=1"])
        assert.match(await visit(page, view), /--source memory is not traced/, view);
    }));

  it("gives the distance from the roof, and no empty chart, for kernels without arithmetic", () =>
    withPage(reportOf(fixture("strided_copy")), "roofline", async (page) => {
      assert.match(await page.innerText("main"), /no floating-point work[^]*copy_field[^]*DRAM, /);
      assert.equal(await page.locator(".roofline").count(), 0);
    }));

  it("says that samples do not show coalescing", () => {
    const capture = edited(
      "sampled",
      fixture("strided_copy"),
      "UPDATE measurements SET method = 'sampled'",
    );
    return withPage(reportOf(capture), "coalescing", async (page) =>
      assert.match(await page.innerText("main"), /run again without --counters sampled/),
    );
  });

  it("says that a capture is incomplete, and why", () => {
    const facts =
      "('complete', 0), ('incomplete_reason', 'the disk was full'), ('lost_records', 7)";
    return withPage(
      reportOf(edited("cut", null, `REPLACE INTO capture VALUES ${facts}`)),
      "",
      async (page) =>
        assert.match(
          await page.innerText("main"),
          /incomplete\. The disk was full\.[^]*7 records were lost/,
        ),
    );
  });
});
