// Building elements. Strings always become text nodes, so a name can never turn into markup.

/** @typedef {Node | string | number | null | undefined | false | Children} Child */
/** @typedef {{ [index: number]: Child, length: number }} Children */
/** @typedef {Record<string, string | number | boolean | null | undefined | Function>} Attributes */

/** @param {Element} parent @param {Child} child */
function append(parent, child) {
  if (Array.isArray(child)) for (const item of child) append(parent, item);
  else if (child instanceof Node) parent.append(child);
  else if (child != null && child !== false) parent.append(String(child));
}

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function")
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (value != null && value !== false)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  append(element, children);
  return element;
}

/**
 * An HTML element. Attributes named `on...` are listeners.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Attributes} attributes @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag @param {Attributes} attributes @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replaces what `element` holds. @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren();
  append(element, children);
}

/**
 * Sizes a canvas in CSS pixels for this screen, and returns its cleared context.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
export function prepareCanvas(canvas, width, height) {
  const scale = devicePixelRatio;
  if (canvas.width !== Math.round(width * scale) || canvas.height !== Math.round(height * scale)) {
    canvas.width = Math.round(width * scale);
    canvas.height = Math.round(height * scale);
  }
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(scale, 0, 0, scale, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

/** Whether a key press is meant for a text field or the browser. @param {KeyboardEvent} event */
export function isTyping(event) {
  const field = event.target instanceof Element && event.target.closest("input, select, dialog");
  return Boolean(field) || event.ctrlKey || event.metaKey || event.altKey;
}

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
