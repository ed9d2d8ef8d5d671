const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const tenths = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1, roundingMode: "halfEven" });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} n */
export const count = (n) => whole.format(n === 0 ? 0 : n);

/** @param {number} n */
export const brief = (n) => compact.format(n);

/** @param {number} n */
export const signed = (n) => (Math.round(n) > 0 ? "+" : Math.round(n) < 0 ? "−" : "") + count(Math.abs(n));

/** @param {number} n */
export const cycles = (n) => plural(n, "cycle");

/** @param {number} pc */
export const hex = (pc) => "0x" + pc.toString(16);

/** @param {number | null} fraction */
export const percent = (fraction) => (fraction === null || !Number.isFinite(fraction) ? "–" : (fraction * 100).toFixed(1) + "%");

/** A tenth is shown only below 100. @param {number} n */
export const figure = (n) => (Math.abs(n) < 100 ? tenths.format(n) : count(n));

/** @param {number} us */
export const microseconds = (us) => (us < 10 ? us.toFixed(2) : figure(us));

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} name */
export const spaced = (name) => name.replaceAll("_", " ").replace(/\b(alu|lds)\b/, (word) => word.toUpperCase());

/** @param {string} path */
export const baseName = (path) => path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);

/**
 * @param {number} n
 * @param {string} noun
 */
export function plural(n, noun) {
  return `${count(n)} ${noun}${n === 1 ? "" : noun.endsWith("ch") ? "es" : "s"}`;
}

/** @param {number} n */
export function bytes(n) {
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 4);
  return `${tenths.format(n / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/**
 * @param {string} text
 * @param {number} width
 */
export function shorten(text, width) {
  return text.length > width ? text.slice(0, width - 1) + "…" : text;
}

/**
 * Round whole numbers from one value to another, at most about the given number of them.
 * @param {number} from
 * @param {number} to
 * @param {number} most
 */
export function ticks(from, to, most) {
  const least = Math.max((to - from) / Math.max(most, 1), 1);
  const unit = 10 ** Math.floor(Math.log10(least));
  const step = unit * ([1, 2, 5].find((factor) => unit * factor >= least) ?? 10);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.max(Math.floor(to / step) - first + 1, 0) }, (_, i) => (first + i) * step);
}
