// The dialog that lists the keys and the terms.
import { h } from "page/core/dom.js";
import { capitalised } from "page/core/format.js";
import { GLOSSARY } from "page/core/glossary.js";
import { facts } from "page/widgets/blocks.js";

const PAGE_KEYS = [
  ["1 2 3", "Go to the first, second or third view, and so on"],
  ["Tab", "Move to the next link, control or term; a term explains itself"],
  ["/", "Search or filter"],
  ["T", "Switch between light and dark"],
  ["?", "Show this list"],
];

const TIMELINE_KEYS = [
  ["W S", "Zoom in and out; or Ctrl and the wheel"],
  ["A D", "Pan; or Shift and drag"],
  ["F", "Fit the selection; or double-click"],
  ["R", "Show the whole run"],
  ["← →", "Select the previous or next event"],
  ["↑ ↓", "Select on the track above or below"],
  ["L", "Go from a call to its kernel, and back"],
  ["M", "Total the selected event's span, or all in view; or drag"],
  ["Enter", "In the search field, the next match; with Shift, the previous"],
  ["Esc", "Clear the selection"],
];

/** @param {string[][]} entries */
const keyList = (entries) =>
  facts(entries.map(([keys, text]) => [keys.split(" ").map((key) => h("kbd", {}, key)), text]));

export function termList() {
  const terms = Object.entries(GLOSSARY).sort(([a], [b]) => a.localeCompare(b));
  return facts(terms.map(([name, text]) => [capitalised(name), text]));
}

export function helpDialog() {
  return h(
    "dialog",
    { "aria-label": "Keys and terms", closedby: "any" },
    h("form", { method: "dialog" }, h("button", {}, "Close")),
    h("h2", {}, "Keys"),
    keyList(PAGE_KEYS),
    h("h2", {}, "In the timeline"),
    keyList(TIMELINE_KEYS),
    h("h2", {}, "Terms"),
    termList(),
  );
}
