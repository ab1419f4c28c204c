// The frame around the views: the header, the tabs, and drawing whatever the URL names.
import { fill, h, isTyping, svg } from "page/core/dom.js";
import { shortened } from "page/core/format.js";
import { currentRoute, href, remember } from "page/core/route.js";
import { applyTheme, onSystemTheme, toggleTheme } from "page/core/theme.js";
import { helpDialog, termList } from "page/help.js";
import { hideTip } from "page/widgets/tip.js";

/** @import { Child } from "page/core/dom.js" */
/** @import { Context } from "page/types.js" */

/** @typedef {{ key: string, title: string, draw: (context: Context) => Child }} View */

const RESIZE_SETTLES_MS = 120;

/** @param {string} path */
const icon = (path) =>
  svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: path }));

/** @param {string} label @param {Child} face @param {() => void} onclick */
const tool = (label, face, onclick) =>
  h("button", { class: "tool", title: label, "aria-label": label, onclick }, face);

function scrollToSection() {
  scrollTo(0, 0);
  document.getElementById(`section-${currentRoute().parameters.section}`)?.scrollIntoView();
}

/** @param {string} subject @param {View[]} views */
export function openShell(subject, views) {
  const main = h("main", { tabindex: -1 });
  const tabs = views.map(({ key, title }) => h("a", { href: href(key) }, title));
  const help = helpDialog();
  let drawing = new AbortController();
  let printing = false;

  const render = () => {
    drawing.abort();
    drawing = new AbortController();
    hideTip();
    applyTheme(printing);
    const route = currentRoute();
    const current = views.find(({ key }) => key === route.view) ?? views[0];
    /** @type {(() => void)[]} */
    const mounts = [];
    /** @param {View} view */
    const draw = (view) => {
      const content = view.draw({
        parameters: view === current ? route.parameters : {},
        printing,
        signal: drawing.signal,
        onMount: (callback) => mounts.push(callback),
        remember: (changes) => remember(view.key, changes),
      });
      return h("article", { "data-view": view.key }, h("h1", {}, view.title), content);
    };
    // Paper has no tabs or tooltips, so the first view brings the others and the terms with it.
    const whole = printing && current === views[0] && views.length > 1;
    fill(
      main,
      (whole ? [...views, { key: "terms", title: "Terms", draw: termList }] : [current]).map(draw),
    );
    tabs.forEach((tab, i) => (tab.ariaCurrent = views[i] === current ? "page" : null));
    document.title = `${current.title} · ${shortened(subject, 60)} · gpuprof`;
    for (const mount of mounts) mount();
  };
  const switchTheme = () => {
    toggleTheme();
    render();
  };

  document.body.append(
    h(
      "header",
      { class: "masthead" },
      h("b", { class: "brand" }, icon("M3 12 8 5h5"), "gpuprof"),
      h("code", { class: "subject", title: subject }, subject),
      tool(
        "Switch between light and dark",
        icon("M8 2a6 6 0 1 0 0 12A6 6 0 1 0 8 2v12"),
        switchTheme,
      ),
      tool("Keys and terms", "?", () => help.showModal()),
    ),
    views.length > 1 ? h("nav", { "aria-label": "Views" }, tabs) : "",
    main,
    help,
  );

  addEventListener("hashchange", () => {
    // A link that only changes an option leaves the reader, and the focus, where they were.
    const options = () => [...main.querySelectorAll("a[data-stay]")];
    const option = options().findIndex((link) => link === document.activeElement);
    const { scrollY: top } = window;
    render();
    if (option >= 0) scrollTo(0, top);
    else scrollToSection();
    const target = /** @type {HTMLElement} */ (options()[option] ?? main);
    if (!tabs.some((tab) => tab === document.activeElement)) target.focus({ preventScroll: true });
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") hideTip();
    if (isTyping(event)) return;
    const view = views[(parseInt(event.key) + 9) % 10];
    if (view) location.hash = href(view.key);
    else if (event.key === "?") help.showModal();
    else if (event.key === "t") switchTheme();
  });
  let [resizing, width] = [0, innerWidth];
  addEventListener("resize", () => {
    clearTimeout(resizing);
    // A phone's keyboard changes the height alone, and must not take the field away.
    if (innerWidth === width && document.activeElement instanceof HTMLInputElement) return;
    width = innerWidth;
    resizing = window.setTimeout(render, RESIZE_SETTLES_MS);
  });
  for (const name of ["beforeprint", "afterprint"])
    addEventListener(name, () => {
      printing = name === "beforeprint";
      render();
    });
  onSystemTheme(render);
  render();
  scrollToSection();
}
