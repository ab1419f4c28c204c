// The view lives in the URL's fragment, as `#view?name=value`. Every view is drawn from it alone.

/** @typedef {Record<string, string | number | null | undefined>} Parameters */

/** @param {string} view @param {Parameters} parameters */
export function href(view, parameters = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters))
    if (value != null && value !== "") query.set(name, String(value));
  const text = query.toString().replaceAll("%2C", ",");
  return `#${view}${text && "?"}${text}`;
}

export function currentRoute() {
  const [view, query] = location.hash.slice(1).split("?");
  return { view, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/**
 * Records a change that the view has already drawn, without a step in the history.
 * @param {string} view @param {Parameters} changes
 */
export function remember(view, changes) {
  const route = currentRoute();
  if (route.view && route.view !== view) return;
  history.replaceState(null, "", href(view, { ...route.parameters, ...changes }));
}

/** Reads "1,2". @param {string | undefined} text @returns {[number, number] | null} */
export function parseInterval(text) {
  const [start, end] = (text ?? "").split(",").map(parseFloat);
  return Number.isFinite(start) && Number.isFinite(end) && start < end ? [start, end] : null;
}
