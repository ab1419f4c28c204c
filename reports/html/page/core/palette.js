// The colour of each kind of event, as a name in the style sheet. Labels say the same in words.

const SHADES = 6;

/** @type {Record<string, string>} */
const CATEGORY_COLOURS = {
  kernel: "blue",
  launch: "sky",
  graph_launch: "sky",
  HtoD: "orange",
  DtoH: "teal",
  DtoD: "pink",
  PtoP: "pink",
  HtoH: "yellow",
  copy: "orange",
  prefetch: "teal",
  memset: "green",
  alloc: "yellow",
  free: "yellow",
  sync: "red",
  module: "violet",
  module_load: "violet",
  context: "violet",
  profiler_setup: "sand",
  profiler_counting: "sand",
  profiler_flush: "sand",
  range: "green",
  cpu_fault: "yellow",
  gpu_fault: "red",
  thrashing: "red",
  throttling: "violet",
};

/** @param {string} category */
export function categoryColour(category) {
  return Object.hasOwn(CATEGORY_COLOURS, category) ? CATEGORY_COLOURS[category] : "grey";
}

/**
 * Kernels and ranges vary by name, so that a loop's pattern shows.
 * @param {string} category @param {string} name
 */
export function eventColour(category, name) {
  if (category !== "kernel" && category !== "range") return categoryColour(category);
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65521;
  return `${category}-${(hash % SHADES) + 1}`;
}
