// Light and dark. The colours stand in the style sheet; canvases read them from there.

const systemDark = matchMedia("(prefers-color-scheme: dark)");
/** @type {boolean | null} What the reader chose, over the system's setting. */
let chosenDark = null;
/** @type {Map<string, string>} */
const colours = new Map();

const isDark = () => chosenDark ?? systemDark.matches;

/** @param {boolean} printing Paper is always light. */
export function applyTheme(printing) {
  document.documentElement.dataset.theme = isDark() && !printing ? "dark" : "light";
  document.documentElement.classList.toggle("printing", printing);
  colours.clear();
}

export function toggleTheme() {
  chosenDark = !isDark();
}

/** @param {() => void} listener */
export function onSystemTheme(listener) {
  systemDark.addEventListener("change", listener);
}

/** The value of the style sheet's `--name`. @param {string} name */
export function colour(name) {
  let value = colours.get(name);
  if (value === undefined) {
    value = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    colours.set(name, value);
  }
  return value;
}

/** @param {number} size */
export const canvasFont = (size) => `${size}px ${colour("sans")}`;
