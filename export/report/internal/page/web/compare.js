// Before and after.

import { fill, h, picker } from "./dom.js";
import { count, hex, percent, plural, shorten, signed } from "./format.js";
import { colour } from "./palette.js";
import { loadJSON } from "./parts.js";
import { select, state, without } from "./state.js";
import { bar, card, classColour, classLabel, empty, innermost, key, legend, link, longTable, table } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/** Makes a link to an address in the listing of one trace. @typedef {(side: "before" | "after", pc: number | null) => Child} Linker */

/**
 * @param {number} part
 * @returns {View}
 */
export function compare(part) {
  const element = h("div", { class: "cards" });
  return {
    element,
    async update({ index }) {
      /** @type {Diff} */
      const diff = await loadJSON(part);
      const pair = diff.kernels[state.pair ?? 0] ?? diff.kernels.at(0);
      const refocus = element.querySelector("select:focus") !== null;
      fill(element, heading(index, diff, pair), pair ? pairCards(index, pair) : empty("The traces have no kernel in common."), unmatchedCard(diff));
      if (refocus) element.querySelector("select")?.focus();
    },
  };
}

/**
 * @param {ReportIndex} index
 * @param {Diff} diff
 * @param {KernelDiff | undefined} pair
 */
function heading({ traces: [before, after] }, { kernels }, pair) {
  return h("div", { class: "heading wide" },
    pair && h("h1", {}, pair.kernel === pair.kernel_after ? shorten(pair.kernel, 110) : `${shorten(pair.kernel, 55)} → ${shorten(pair.kernel_after, 55)}`),
    h("p", {}, `Before: ${before.name} · after: ${after.name}`),
    pair && kernels.length > 1 && picker("Kernel", kernels.map((k, i) => [String(i), shorten(k.kernel, 120)]), String(kernels.indexOf(pair)),
      (value) => select({ pair: Number(value) })));
}

/** @param {Change} change */
const withinNoise = (change) => change.noise !== null && Math.abs(change.delta) <= change.noise;

/**
 * Text about a change, coloured if it is more than noise.
 * @param {Change} change
 * @param {string} text
 * @param {number} [good] the sign of a change for the better, or 0 if neither is
 */
function judged(change, text, good = -1) {
  const real = change.delta !== 0 && !withinNoise(change);
  return h("span", { class: !real ? "muted" : good === 0 ? undefined : Math.sign(change.delta) === good ? "better" : "worse" }, text);
}

/** @param {Change} change */
function relative(change) {
  if (change.delta === 0) return "no change";
  return change.relative === null ? "new" : (change.delta > 0 ? "+" : "−") + percent(Math.abs(change.relative));
}

/** The change of a share. @param {Change} change */
const points = (change) => (change.delta === 0 ? "no change" : `${change.delta > 0 ? "+" : "−"}${Math.abs(100 * change.delta).toFixed(1)} points`);

const changeHeadings = [">Before", ">After", ">Change", ">Noise"];

/** @param {Change} c */
const changeCells = (c) => [count(c.before), count(c.after), judged(c, signed(c.delta)), h("span", { class: "muted" }, c.noise === null ? "–" : `±${count(c.noise)}`)];

/**
 * @param {Change} change
 * @param {(n: number) => string} [format]
 */
const arrow = ({ before, after }, format = count) => (format(before) === format(after) ? format(after) : `${format(before)} → ${format(after)}`);

/** @param {number} n */
const tenths = (n) => (Number.isInteger(n) ? count(n) : n.toFixed(1));

/**
 * @param {Change[]} changes
 * @returns {(change: Change, paint: string) => HTMLElement}
 */
function pairedBars(changes) {
  const most = Math.max(...changes.flatMap((c) => [c.before, c.after]));
  return (change, paint) => h("span", { class: "pair" }, bar(paint, change.before / most, 0), bar(paint, change.after / most));
}

/**
 * @param {ReportIndex} index
 * @param {KernelDiff} pair
 */
function pairCards(index, pair) {
  /** @type {Linker} */
  const linker = (side, pc) => {
    if (pc === null) return h("span", { class: "muted" }, side === "before" ? "added" : "removed");
    const [trace, name] = side === "before" ? [index.traces[0], pair.kernel] : [index.traces[1], pair.kernel_after];
    const kernel = trace.kernels.find((k) => k.kernel === name);
    const text = h("code", {}, hex(pc));
    return kernel ? link(text, { ...without.code, ...without.time, view: "listing", side, kernel: kernel.kernel_id, dispatch: undefined, se: undefined, pc }) : text;
  };
  const lack = pair.detailed ? "A trace lacks its code, so loops and instructions cannot be compared." : "A trace has no whole instruction-traced wave, so only these totals can be compared.";
  return [verdictCard(pair), tiles(pair), classesCard(pair), opcodesCard(pair), loopsCard(pair, linker), pair.instructions.length > 0 ? instructionsCard(pair, linker) : empty(lack)];
}

/** @param {KernelDiff} pair */
function verdictCard({ verdict, reason, warnings }) {
  return card("verdict", "wide", `Verdict: ${verdict}`, `${reason[0].toUpperCase()}${reason.slice(1)}.`, ...warnings.map((w) => h("p", {}, w.message)));
}

/** @param {KernelDiff} pair */
function tiles(pair) {
  /** @type {(id: string, label: string, change: Change | null, note: string, good?: number, format?: (n: number) => string) => Child} */
  const one = (id, label, change, note, good, format = count) => change && h("div", { id, class: "tile" },
    h("span", {}, label), h("div", {}, h("b", {}, judged(change, format === percent ? points(change) : relative(change), good)), change.delta !== 0 && withinNoise(change) && " within noise"),
    h("div", { class: "values" }, `${format(change.before)} → ${format(change.after)}`), h("small", {}, note));
  const noise = pair.mean_wave?.noise ?? null;
  return h("div", { class: "tiles wide" },
    one("kernel-cycles", "Kernel time", pair.dispatch_cycles, `cycles; ${arrow(pair.dispatch_waves)} waves in a dispatch`, pair.verdict === "unknown" ? 0 : -1),
    one("wave-life", "Mean wave duration", pair.mean_wave, `cycles; noise ${noise === null ? "unknown" : `±${count(noise)}`}; ${arrow(pair.waves)} waves`, 0),
    pair.detailed && one("instructions", "Instructions", pair.instructions_per_wave, "executed by each wave", 0),
    one("matrix-busy", "Matrix unit busy", pair.matrix_utilization, "of the SIMDs' time in the kernel", 1, percent));
}

/** @param {KernelDiff} pair */
function classesCard(pair) {
  const classes = pair.classes.filter((c) => c.before > 0 || c.after > 0);
  const bars = pairedBars(classes);
  return classes.length > 0 && card("classes", "half", "Where the time moved", "Cycles per wave. A change in grey is within the noise between waves.",
    table(["Class", "*", ...changeHeadings], classes.map((c) => [key(classColour(c.class), classLabel(c.class)), bars(c, classColour(c.class)), ...changeCells(c)])),
    legend(key("pale", "before"), key("solid", "after")));
}

/** @param {KernelDiff} pair */
function opcodesCard({ opcodes }) {
  return opcodes.length > 0 && card("opcodes", "half", "By opcode", "The largest changes, in hits and cycles per wave.",
    longTable(["*Opcode", ">Hits", ...changeHeadings.slice(0, 3)], opcodes, 8, (c) => [h("code", {}, c.mnemonic), arrow(c.hits, tenths), ...changeCells(c).slice(0, 3)]));
}

/**
 * @param {KernelDiff} pair
 * @param {Linker} linker
 */
function loopsCard({ loops }, linker) {
  return loops.length > 0 && card("loops", "wide", "Loops", "The last columns are the cycles that each wave spends in the loop.",
    longTable(["Address before", "*Address after", ">Trips", ">Cycles per iteration", ">", ...changeHeadings.slice(0, 3)], loops, 8, (c) => [
      linker("before", c.start_pc_before), linker("after", c.start_pc_after), arrow(c.trips, tenths), arrow(c.iteration_cycles),
      judged(c.iteration_cycles, relative(c.iteration_cycles)), ...changeCells(c).slice(0, 3),
    ]));
}

/**
 * @param {KernelDiff} pair
 * @param {Linker} linker
 */
function instructionsCard({ instructions }, linker) {
  const changed = instructions.filter((c) => c.delta !== 0);
  const bars = pairedBars(changed);
  return card("changes", "wide", "Instructions", "The largest changes, in cycles per wave. Instructions are paired by opcode and order, so addresses and registers may differ.",
    changed.length === 0 ? empty("No instruction's cost changed.") : longTable(["Was at", "Now at", "*Instruction", "Source", "", ...changeHeadings], changed, 14, (c) => [
      linker("before", c.pc_before), linker("after", c.pc_after), h("code", {}, c.text), innermost(c.source), bars(c, colour("accent")), ...changeCells(c),
    ]));
}

/** @param {Diff} diff */
function unmatchedCard({ unmatched_kernels: unmatched, kernels_left_out: leftOut }) {
  return (unmatched.length > 0 || leftOut > 0) && card("unmatched", "wide", "Kernels not compared", "",
    unmatched.length > 0 && longTable(["*Kernel", "Only"], unmatched, 8, (k) => [shorten(k.kernel, 200), k.side]),
    leftOut > 0 && empty(`Left out to keep the report small: ${plural(leftOut, "kernel")}. --kernel chooses among them.`));
}
