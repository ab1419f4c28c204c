// Kernels, sites and call stacks, wherever they are named.
import { h } from "page/core/dom.js";
import { shortened } from "page/core/format.js";
import { href } from "page/core/route.js";

/** @import { Frame, Kernel, Report, Shape } from "page/types.js" */

const MOST_LIBRARY_FRAMES = 3;

/** @param {Kernel} kernel @param {Shape} [shape] */
export function kernelLink(kernel, shape, text = kernel.short_name) {
  const target = href("kernels", { id: kernel.id, shape: shape?.id });
  return h("a", { class: "name", href: target, title: shortened(kernel.name, 600) }, text);
}

/**
 * A kernel's name over its shape, as a link to that shape in a view.
 * @param {Shape} shape @param {string} target
 */
export function shapeLink(shape, target) {
  const title = shortened(shape.kernel.name, 600);
  const link = h("a", { class: "name", href: target, title }, shape.kernel.short_name);
  return [link, h("code", { class: "under" }, shape.label)];
}

/** @param {Report} report @param {number} stackId */
export const siteOf = (report, stackId) => report.stacks.get(stackId)?.site ?? null;

/** @param {Frame} frame */
export function placeOfFrame({ file, line, module }) {
  return file
    ? `${file.slice(file.lastIndexOf("/") + 1)}${line ? `:${line}` : ""}`
    : (module ?? "");
}

/** @param {Frame} frame */
function frameItem(frame) {
  const name = frame.function ?? "(no symbol)";
  const place = placeOfFrame(frame);
  return h(
    "li",
    { class: frame.is_user ? "own" : null },
    h("span", { title: name }, name),
    !name.startsWith(place) && h("span", { title: frame.file }, place),
  );
}

/** A long run of library frames is one line until it is clicked. @param {Frame[]} frames */
function libraryItems(frames) {
  if (frames.length <= MOST_LIBRARY_FRAMES) return frames.map(frameItem);
  const onclick = () => item.replaceWith(...frames.map(frameItem));
  const item = h(
    "li",
    {},
    h("button", { class: "link", onclick }, `${frames.length} frames in libraries`),
  );
  return item;
}

/**
 * Innermost first, with the program's own frames in bold.
 * @param {Report} report @param {number} stackId
 */
export function stackList(report, stackId) {
  const frames = report.stacks.get(stackId)?.frames.map((index) => report.frames[index]) ?? [];
  if (frames.length === 0) return h("p", { class: "muted" }, "No call stack was recorded.");
  /** @type {Frame[]} */
  const library = [];
  const items = frames.map((frame) => {
    if (frame.is_user) return [libraryItems(library.splice(0)), frameItem(frame)];
    library.push(frame);
    return null;
  });
  const outermost =
    library.length === frames.length ? library.map(frameItem) : libraryItems(library);
  return h("ol", { class: "frames" }, items, outermost);
}

/** A site that opens to its call stack. @param {Report} report @param {number} stackId */
export function siteWithStack(report, stackId, site = siteOf(report, stackId)) {
  const text = site ? h("code", {}, site) : h("span", { class: "muted" }, "Unknown site");
  if (!report.stacks.get(stackId)?.frames.length) return text;
  const details = h("details", { class: "site" }, h("summary", {}, text));
  details.addEventListener("toggle", () => details.append(stackList(report, stackId)), {
    once: true,
  });
  return details;
}
