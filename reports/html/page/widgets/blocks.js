// The pieces that views are made of.
import { clamp, h } from "page/core/dom.js";
import { format } from "page/core/format.js";
import { withTip } from "page/widgets/tip.js";

/** @import { Child } from "page/core/dom.js" */

/**
 * @template T
 * @typedef {(T | false | null | undefined)[]} Optional A list whose false entries are left out.
 */

/** @template T @param {Optional<T>} items */
export const present = (items) => /** @type {T[]} */ (items.filter(Boolean));

/** @param {Child} title @param {Child} aside Goes beside the title. @param {...Child} children */
export function card(title, aside, ...children) {
  const heading = title && h("header", {}, h("h2", {}, title), h("div", { class: "aside" }, aside));
  return h("section", { class: "card" }, heading, children);
}

/** A view's first words: what it shows and how to read it. @param {...Child} children */
export const lead = (...children) => h("p", { class: "lead" }, children);

/** @param {...Child} children */
export const remark = (...children) => h("p", { class: "remark" }, children);

/** In place of what the capture does not have. @param {string} title @param {...Child} why */
export function nothing(title, ...why) {
  return h("section", { class: "card nothing" }, h("h2", {}, title), h("p", {}, why));
}

/** @param {string} tone plain, good, warning or bad. @param {...Child} children */
export function notice(tone, ...children) {
  return h("div", { class: `notice ${tone}`, role: "note" }, children);
}

/** @param {Optional<[name: Child, value: Child]>} pairs */
export function facts(pairs) {
  const rows = present(pairs).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  return h("dl", { class: "facts" }, rows);
}

/** @param {Optional<[name: Child, value: Child, note?: Child]>} items */
export function tiles(items) {
  const all = present(items).map(([name, value, note]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, h("b", {}, value), h("small", {}, note))),
  );
  return h("dl", { class: "tiles" }, all);
}

/** @param {string} colour @param {boolean} hatched */
const paint = (colour, hatched) => `background:${hatched ? "var(--hatch)," : ""}var(--${colour});`;

/** @param {string} colour A name in the style sheet. */
export function swatch(colour, hatched = false) {
  return h("i", { class: "swatch", style: paint(colour, hatched) });
}

/**
 * A percentage as a bar beside its text.
 * @param {number | null | undefined} pct @param {Child} text
 */
export function meter(pct, text = format(pct ?? null, "percent"), colour = "blue") {
  const level = h("i", { style: `width:${clamp(pct ?? 0, 0, 100)}%;${paint(colour, false)}` });
  const bar = h("span", { class: pct == null ? "bar unknown" : "bar" }, level);
  return h("span", { class: "meter" }, h("span", {}, text), bar);
}

/**
 * @typedef {object} Segment
 * @property {string} name
 * @property {number} amount
 * @property {string} colour
 * @property {string} text The amount, for people.
 * @property {boolean} [hatched]
 */

/** @param {Segment[]} segments @param {number} whole The amount that fills the width. */
export function stackedBar(segments, whole, labelled = false) {
  const shown = segments.filter(({ amount }) => amount > 0);
  const parts = shown.map(({ name, amount, colour, text, hatched = false }) => {
    const style = `width:${(100 * amount) / whole}%;${paint(colour, hatched)}`;
    const label = labelled && amount / whole > 0.07 && h("span", {}, name);
    return h("span", { style, ...withTip(() => [h("b", {}, text), " ", name]) }, label);
  });
  const summary = shown.map(({ name, text }) => `${name}: ${text}`).join(", ");
  const attributes = { class: labelled ? "stack tall" : "stack", role: "img" };
  return h("span", { ...attributes, "aria-label": summary || "none" }, parts);
}

/** @param {Optional<Child>} entries */
export function legend(entries) {
  const items = present(entries).map((entry) => h("li", {}, entry));
  return h("ul", { class: "legend" }, items);
}

/**
 * Links, of which one is the current choice.
 * @param {[text: Child, href: string, chosen: boolean][]} options
 */
export function choices(options) {
  const links = options.map(([text, href, chosen]) =>
    h("a", { href, "aria-current": chosen && "true", "data-stay": true }, text),
  );
  return h("span", { class: "choices" }, links);
}

/** @param {Optional<[text: string, href: string]>} links */
export function linkRow(links) {
  const all = present(links).map(([text, href]) => h("a", { class: "button", href }, text));
  return h("span", { class: "links" }, all);
}

/** Text in which `backquotes` mark code. @param {string} text */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", {}, part) : part));
}
