// Numbers for people, in the units and to the digits of analyzer/units.c.

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const TIME_UNITS = ["ns", "µs", "ms", "s"];

/** @param {string} name */
const decimal = (name) => ["", "k", "M", "G", "T", "P"].map((prefix) => prefix + name);

/** @type {Record<string, [step: number, names: string[]]>} */
const SCALES = {
  ns: [1000, TIME_UNITS],
  bytes: [1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]],
  "bytes/s": [1000, decimal("B/s")],
  flop: [1000, decimal("FLOP")],
  "flop/s": [1000, decimal("FLOP/s")],
};

/** @param {number} value */
function threeDigits(value) {
  const size = Math.abs(value);
  return value.toFixed(
    size >= 99.95 || size === 0 ? 0 : size >= 9.995 ? 1 : size >= 0.0995 ? 2 : 3,
  );
}

/**
 * A unit that is not known here follows the number.
 * @param {number | null} value @param {string} unit
 */
export function format(value, unit) {
  if (value == null || !Number.isFinite(value)) return "–";
  if (unit === "id") return value.toFixed(0);
  if (unit === "count") return grouped.format(value);
  if (unit === "percent" || unit === "%")
    return `${value.toFixed(Math.abs(value) >= 99.95 || value === 0 ? 0 : 1)}%`;
  if (unit === "number" || unit === "flop/byte" || unit === "text") return threeDigits(value);
  if (!SCALES[unit]) return `${threeDigits(value)} ${unit}`;
  const [step, names] = SCALES[unit];
  let level = 0;
  for (; Math.abs(value) >= step - 0.5 && level < names.length - 1; level++) value /= step;
  return `${level ? threeDigits(value) : value.toFixed(0)} ${names[level]}`;
}

/** For an axis: no zeros at the end. @param {number | null} value @param {string} unit */
export const tick = (value, unit) => format(value, unit).replace(/(\.\d*[1-9])0+\b|\.0+\b/, "$1");

/**
 * A point in time, with the digits that tell it from one `step` away.
 * @param {number} time @param {number} step @param {number} largest Chooses the unit.
 */
export function instant(time, step, largest = time) {
  const level = Math.min(Math.floor(Math.log10(Math.max(Math.abs(largest), 1)) / 3), 3);
  const places = Math.max(3 * level - Math.floor(Math.log10(Math.max(step, 1))), 0);
  const digits = (time / 1000 ** level).toFixed(places);
  const spaced = places > 4 ? digits.replace(/(?<=\.(\d{3})+)(?=\d)/g, "\u202f") : digits;
  return `${spaced} ${TIME_UNITS[level]}`;
}

/** @param {number | null} part @param {number | null} whole */
export const share = (part, whole) => (part != null && whole ? (100 * part) / whole : null);

/** @param {number} count @param {string} one */
export const counted = (count, one, many = `${one}s`) =>
  `${format(count, "count")} ${count === 1 ? one : many}`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} text @param {number} most */
export const shortened = (text, most) =>
  text.length > most ? `${text.slice(0, most - 1)}…` : text;

/**
 * Shortens a name, but keeps the place where it first differs from its nearest namesake.
 * @param {string} name @param {string[]} others @param {number} most
 */
export function shortenedApart(name, others, most) {
  let shared = 0;
  for (const other of others)
    while (other !== name && shared < name.length && other.startsWith(name.slice(0, shared + 1)))
      shared++;
  const head = Math.floor(most * 0.4);
  if (name.length <= most || shared < most - 6) return shortened(name, most);
  const from = Math.min(shared - Math.floor(most * 0.25), name.length - (most - head - 1));
  return shortened(`${name.slice(0, head)}…${name.slice(from)}`, most);
}
