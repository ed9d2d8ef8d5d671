// What is selected. Every view reads it from here, and the URL's fragment keeps it.

import { hex } from "./format.js";

/**
 * @typedef {object} State
 * @property {string} [view]
 * @property {string} [card] the id of the card to scroll to
 * @property {string} [unfolded] the long lists that are shown whole, joined by dots
 * @property {number} [trace] an index into the traces of a comparison
 * @property {number} [variant] the trace that the first is compared with, while the first is shown
 * @property {number} [dispatch] an index into the trace's dispatches
 * @property {number} [kernel] a kernel_id
 * @property {number} [se] the shader engine on the timeline
 * @property {number} [wave] as --wave has it
 * @property {number} [step] one of that wave's kept instructions, counting from 0
 * @property {number} [object] the code object of pc
 * @property {number} [pc]
 * @property {number} [file] an index into the kernel's source files
 * @property {number} [line]
 * @property {number} [from] the timeline's left edge, in cycles
 * @property {number} [to]
 * @property {number} [start] one end of the ruler, in cycles
 * @property {number} [stop]
 * @property {number} [path] 1 to light up the critical path
 * @property {number} [pipes] 0 to hide the pipes' rows
 * @property {number} [counters] the engine whose counters are drawn
 * @property {string} [frame] "outer" to give inlined costs to the kernel's call
 * @property {string} [search]
 */

const textKeys = ["view", "card", "unfolded", "frame", "search"];
const numberKeys = [
  "trace", "variant", "dispatch", "kernel", "se", "wave", "step", "object", "pc", "file", "line", "from", "to", "start", "stop", "path", "pipes", "counters",
];

/** Changes that drop a part of the selection. @type {Record<"wave" | "code" | "time", State>} */
export const without = {
  wave: { wave: undefined, step: undefined },
  code: { step: undefined, object: undefined, pc: undefined, file: undefined, line: undefined },
  time: { wave: undefined, step: undefined, from: undefined, to: undefined, start: undefined, stop: undefined },
};

/** Drops all that belongs to one kernel and dispatch. @type {State} */
export const afresh = { ...without.code, ...without.time, se: undefined, card: undefined };

/** @type {State} */
export const state = {};

/** @type {() => void} */
let listener = () => {};
let pendingSave = 0;
let lastSave = -Infinity;
/** Where to scroll to, once the views show a selection that the history gave. @type {Record<string, number> | undefined} */
let toRestore;

/** The elements whose place the history keeps. */
const scrollers = () => [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-scroll]"))];

function load() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const fields = /** @type {Record<string, string | number | undefined>} */ (state);
  for (const key of textKeys) fields[key] = fragment.get(key) ?? undefined;
  for (const key of numberKeys) {
    const value = Number(fragment.get(key) || NaN);
    fields[key] = Number.isSafeInteger(value) ? value : undefined;
  }
}

function link() {
  const fragment = new URLSearchParams();
  for (const [key, value] of Object.entries(state)) {
    if (value !== undefined) fragment.set(key, key === "pc" ? hex(Number(value)) : String(typeof value === "number" ? Math.round(value) : value));
  }
  return "#" + fragment;
}

/** @param {"replaceState" | "pushState"} method */
function save(method) {
  clearTimeout(pendingSave);
  lastSave = performance.now();
  try {
    history[method](toRestore ?? Object.fromEntries(scrollers().map((e) => [e.dataset.scroll, e.scrollTop])), "", link());
  } catch {
    // A page in a sandboxed frame, as in a notebook, has no URL of its own to change.
  }
}

function saveSoon() {
  // Browsers limit how often the URL may change.
  const interval = 120;
  clearTimeout(pendingSave);
  if (performance.now() - lastSave > 3 * interval) save("replaceState");
  else pendingSave = setTimeout(() => save("replaceState"), interval);
}

/**
 * Changes the selection in place, as a click on a row or an arrow key does.
 * @param {State} changes
 */
export function select(changes) {
  remember(changes);
  listener();
}

/**
 * Goes somewhere else, so that Back returns.
 * @param {State} changes
 */
export function jump(changes) {
  const before = link();
  save("replaceState");
  toRestore = undefined;
  Object.assign(state, { card: undefined }, changes);
  if (link() !== before) save("pushState");
  listener();
}

/**
 * Like select, for changes that the other views need not hear of.
 * @param {State} changes
 */
export function remember(changes) {
  Object.assign(state, changes);
  saveSoon();
}

/** Scrolls to where the reader was, after Back or a reload. Call it once the views are up to date. */
export function restoreScroll() {
  for (const element of scrollers()) element.scrollTop = toRestore?.[element.dataset.scroll ?? ""] ?? element.scrollTop;
  toRestore = undefined;
  saveSoon();
}

/**
 * Calls a function now and whenever the selection changes.
 * @param {() => void} changed
 */
export function watch(changed) {
  listener = changed;
  const reload = () => {
    clearTimeout(pendingSave);
    toRestore = history.state ?? {};
    load();
    changed();
  };
  addEventListener("popstate", reload);
  addEventListener("scroll", saveSoon, { capture: true, passive: true });
  reload();
}
