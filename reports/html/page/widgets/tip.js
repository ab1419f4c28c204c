// The one tooltip, and the terms that explain themselves through it on hover and on focus.
import { clamp, fill, h } from "page/core/dom.js";
import { GLOSSARY } from "page/core/glossary.js";

/** @import { Child } from "page/core/dom.js" */
/** @import { Term } from "page/core/glossary.js" */

const MARGIN = 8;
const tip = h("div", { id: "tip", role: "tooltip", hidden: true });

/** @param {Child} content @param {MouseEvent | Element} anchor */
export function showTip(content, anchor) {
  const box =
    anchor instanceof Element
      ? anchor.getBoundingClientRect()
      : new DOMRect(anchor.clientX + MARGIN, anchor.clientY - 4, 0, 16);
  fill(tip, content);
  tip.hidden = false;
  tip.style.left = "0";
  if (!tip.isConnected) document.body.append(tip);
  const { offsetWidth: width, offsetHeight: height } = tip;
  const fitsBelow = box.bottom + height + 2 * MARGIN < innerHeight;
  tip.style.left = `${clamp(box.left, MARGIN, innerWidth - width - 3 * MARGIN)}px`;
  tip.style.top = `${fitsBelow ? box.bottom + MARGIN : box.top - height - MARGIN}px`;
}

export function hideTip() {
  tip.hidden = true;
}

/** The attributes that give an element a tooltip. @param {() => Child} content */
export function withTip(content) {
  /** @param {Event} event */
  const show = (event) => {
    const element = /** @type {Element} */ (event.currentTarget);
    const follows = event instanceof MouseEvent && element.getBoundingClientRect().width > 240;
    element.setAttribute("aria-describedby", "tip");
    showTip(content(), follows ? event : element);
  };
  return { onmouseenter: show, onfocus: show, onmouseleave: hideTip, onblur: hideTip };
}

/** @param {Child} text @param {Child} explanation */
export function explained(text, explanation) {
  return h("span", { class: "term", tabindex: 0, ...withTip(() => explanation) }, text);
}

/** @param {Term} name @param {Child} text */
export const term = (name, text = name) => explained(text, GLOSSARY[name]);
