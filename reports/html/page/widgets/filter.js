// A search field that keeps its text in the URL, and that "/" leads to.
import { h, isTyping } from "page/core/dom.js";

/** @import { Context } from "page/types.js" */

/**
 * @param {Context} context @param {string} label
 * @param {(query: string) => void} apply Gets the query in lower case, at once and on each change.
 */
export function filterField(context, label, apply) {
  const update = () => apply(field.value.trim().toLowerCase());
  const field = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value: context.parameters.q,
    oninput() {
      context.remember({ q: field.value });
      update();
    },
  });
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    if (event.key === "Escape" && event.target === field) field.blur();
    else if (event.key === "/" && !isTyping(event)) field.select();
    else return;
    event.preventDefault();
  };
  addEventListener("keydown", onKey, { signal: context.signal });
  update();
  return field;
}
