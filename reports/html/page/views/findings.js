// The ranked findings, each linked to its evidence.
import { h } from "page/core/dom.js";
import { format, share } from "page/core/format.js";
import { href } from "page/core/route.js";
import { linkRow, prose } from "page/widgets/blocks.js";
import { siteWithStack } from "page/widgets/code.js";
import { term } from "page/widgets/tip.js";

/** @import { Finding, Report } from "page/types.js" */

const SHOWN_AT_FIRST = 5;

/** @param {Report} report @param {Finding} finding */
function evidenceLinks(report, { section, shape_id, function_id: id, stack_id, allocation_id }) {
  const shape = shape_id || report.kernelById.get(id)?.shapes[0]?.id;
  // A finding from source lines has no counters behind it.
  const measured = Boolean(report.shapeById.get(shape ?? 0)?.measurements.length);
  /** @type {Record<string, [string, string] | false>} */
  const views = {
    occupancy: ["Occupancy", href("occupancy", { shape })],
    coalescing: measured && ["Coalescing", href("coalescing", { shape })],
    roofline: measured && ["Roofline", href("roofline", { shape })],
    memory: ["Memory", href("memory", { stack: stack_id || null })],
    unified: ["Fault map", href("memory", { section: "unified", block: allocation_id || null })],
  };
  const hasSource = report.source.kernels.some(({ function_id }) => function_id === id);
  const hasTable = report.sections.some(({ key }) => key === section);
  return linkRow([
    Object.hasOwn(views, section) && views[section],
    hasSource && ["Source", href("source", { id })],
    report.kernelById.has(id) && ["Kernel", href("kernels", { id, shape: shape_id || null })],
    stack_id > 0 && ["Timeline", href("timeline", { stack: stack_id, kernel: id || null })],
    hasTable && ["Totals", href("tables", { section })],
  ]);
}

/** @param {Report} report @param {Finding} finding */
function findingItem(report, finding) {
  const { title, subject, evidence, fix, command, saving_ns: saving } = finding;
  const ofRun = share(saving, report.time.own_ns);
  return h(
    "li",
    { class: "finding" },
    h(
      "div",
      {},
      h(
        "h3",
        {},
        title,
        subject && h("span", { class: "name", title: subject }, finding.short_subject ?? subject),
      ),
      h("p", {}, prose(evidence ?? "")),
      h("p", { class: "fix" }, h("b", {}, "Fix: "), prose(fix ?? "")),
      command && h("p", { class: "muted" }, "To learn more: ", h("code", {}, command)),
      h(
        "footer",
        {},
        finding.site && siteWithStack(report, finding.stack_id, finding.site),
        evidenceLinks(report, finding),
      ),
    ),
    saving > 0 &&
      h(
        "div",
        { class: "saving" },
        h("small", {}, term("saving", "Saves about")),
        h("b", {}, format(saving, "ns")),
        ofRun != null && ofRun >= 0.1 && h("small", {}, `${format(ofRun, "percent")} of the run`),
      ),
  );
}

/** @param {Report} report @param {Finding[]} findings */
export function findingList(report, findings, limit = SHOWN_AT_FIRST) {
  /** @param {Finding[]} some */
  const items = (some) => some.map((finding) => findingItem(report, finding));
  const list = h("ol", { class: "findings" }, items(findings.slice(0, limit)));
  const onclick = () => {
    list.append(...items(findings.slice(limit)));
    more.remove();
  };
  const more = h("button", { class: "more", onclick }, `${findings.length - limit} more`);
  return [list, findings.length > limit && more];
}
