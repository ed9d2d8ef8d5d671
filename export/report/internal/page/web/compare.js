// Before and after, and the ranking of several variants.

import { h } from "./dom.js";
import { capital, count, figure, hex, microseconds, percent, plural, shorten, signed, spaced } from "./format.js";
import { colour } from "./palette.js";
import { loadJSON } from "./parts.js";
import { state } from "./state.js";
import { bar, card, cardView, classColour, classLabel, empty, innermost, key, kernelLabel, legend, link, longTable, table, toTrace } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/** Makes a link to an address in the listing of one trace. @typedef {(side: "before" | "after", pc: number | null) => Child} Linker */

export function compare() {
  return cardView(async (context) => {
    const { index: { traces, ranking }, trace, kernel } = context;
    const [before] = traces;
    const after = trace === before ? traces[state.variant || -1] ?? traces[traces.length - 1] : trace;
    /** @type {Diff} */
    const diff = await loadJSON(after.diff_part ?? -1);
    const pair = diff.kernels.find((k) => (trace === before ? k.kernel_id_before : k.kernel_id_after) === kernel?.kernel_id);
    const lack = diff.kernels.length === 0 ? "The traces have no kernel in common." : "This kernel was not compared. Choose another above.";
    const name = kernel && kernelLabel(trace, kernel, 110);
    return [
      ranking && rankingCard(context, ranking, after),
      h("div", { class: "heading wide" },
        h("h1", {}, pair && pair.kernel !== pair.kernel_after ? `${shorten(pair.kernel, 55)} → ${shorten(pair.kernel_after, 55)}` : name),
        h("p", {}, `Before: ${before.name} · after: ${after.name}`)),
      ...(pair ? pairCards(context, traces.indexOf(after), pair) : [empty(lack)]), unmatchedCard(diff),
    ];
  });
}

/**
 * @param {Context} context
 * @param {Ranking} ranking
 * @param {Trace} after
 */
function rankingCard(context, { variants, traces: places, noise, warnings }, after) {
  const { traces } = context.index;
  const longest = Math.max(...variants.map((v) => v.relative ?? 0));
  const rows = variants.map((v, i) => {
    const there = toTrace(context, places[i], v.kernel_id);
    return [
      String(v.rank ?? "–"), link(v.name, { ...there, view: "overview" }), String(v.isa ?? "?"), v.time_us !== null && `${microseconds(v.time_us)} µs`, count(v.cycles),
      v.relative !== null && `${v.verdict === "same" && v.rank !== 1 ? "≈ " : ""}${v.relative.toFixed(2)}×`, v.relative !== null && bar(colour("accent"), v.relative / longest),
      v.matrix_utilization !== null && percent(v.matrix_utilization), spaced(v.bound) + (v.at_ceiling ? " (ceiling)" : ""),
      v.finding && `${spaced(v.finding.kind)}, at most ${(100 * v.finding.at_most).toFixed(0)}%`,
      places[i] === 0 ? "before" : traces[places[i]] === after ? h("b", {}, "after") : link("compare", there),
    ];
  });
  return card("ranking", "wide", `Variants of ${shorten(variants[0].kernel, 100)}, the fastest first`,
    `${noise === null ? "The noise is not measured; add a second capture of one variant" : `Reruns of one ISA differ by up to ${percent(noise)}`}. ` +
    "≈ marks what is within the noise of the fastest.",
    table([">Rank", "Variant", ">ISA", ">Time", ">Cycles", ">To fastest", "", ">Matrix busy", "Bound", "*Main finding", "Below"], rows),
    variants.map((v) => v.rank === null && h("p", { class: "caution" }, `${v.name} has no rank: ${v.reason}.`)),
    warnings.map((w) => h("p", { class: "caution" }, w.message)));
}

/** @param {Change} change */
function relative(change) {
  if (change.delta === 0) return "no change";
  return change.relative === null ? "new" : (change.delta > 0 ? "+" : "−") + percent(Math.abs(change.relative));
}

/** The change of a share. @param {Change} change */
const points = (change) => (change.delta === 0 ? "no change" : `${change.delta > 0 ? "+" : "−"}${Math.abs(100 * change.delta).toFixed(1)} points`);

const changeHeadings = [">Before", ">After", ">Change", ">Noise"];

/**
 * @param {Change} c
 * @param {Tone} [tone]
 */
const changeCells = (c, tone) => [
  count(c.before), count(c.after), h("span", { class: tone }, signed(c.delta)), h("span", { class: "muted" }, c.noise === null ? "–" : `±${count(c.noise)}`),
];

/**
 * @param {Change} change
 * @param {(n: number) => string} [format]
 */
const arrow = ({ before, after }, format = count) => (format(before) === format(after) ? format(after) : `${format(before)} → ${format(after)}`);

/**
 * @param {Change[]} changes
 * @returns {(change: Change, paint: string) => HTMLElement}
 */
function pairedBars(changes) {
  const most = Math.max(...changes.flatMap((c) => [c.before, c.after]));
  return (change, paint) => h("span", { class: "pair" }, bar(paint, change.before / most, 0), bar(paint, change.after / most));
}

/**
 * @param {Context} context
 * @param {number} variant the place of the later trace
 * @param {KernelDiff} pair
 */
function pairCards(context, variant, pair) {
  /** @type {Linker} */
  const linker = (side, pc) => {
    if (pc === null) return h("span", { class: "muted" }, side === "before" ? "added" : "removed");
    const [place, id] = side === "before" ? [0, pair.kernel_id_before] : [variant, pair.kernel_id_after];
    const text = h("code", {}, hex(pc));
    return context.index.traces[place].kernels.some((k) => k.kernel_id === id) ? link(text, { ...toTrace(context, place, id), view: "listing", pc }) : text;
  };
  const lack = pair.detailed ? "A trace lacks its code, so loops and instructions cannot be compared." : "A trace has no whole instruction-traced wave, so only these totals can be compared.";
  return [verdictCard(pair), tiles(pair), findingsCard(pair), classesCard(pair), opcodesCard(pair), loopsCard(pair, linker), pair.instructions.length > 0 ? instructionsCard(pair, linker) : empty(lack)];
}

/** @param {KernelDiff} pair */
function verdictCard({ verdict, reason, warnings, tones }) {
  return h("section", { id: "verdict", class: "card wide" },
    h("p", {}, h("b", { class: tones.dispatch_cycles }, capital(verdict)), `: ${reason}.`),
    verdict === "unknown" && h("p", { class: "caution" }, "The figures below are of what the traces hold, and do not say which is faster."),
    warnings.map((w) => h("p", { class: "caution" }, w.message)));
}

/** @param {KernelDiff} pair */
function tiles(pair) {
  /** @type {(id: string, label: string, change: Change | null, note: string, tone?: Tone, format?: (n: number) => string) => Child} */
  const one = (id, label, change, note, tone, format = count) => change && h("div", { id, class: "tile" },
    h("span", {}, label), h("div", {}, h("b", { class: tone }, format === percent ? points(change) : relative(change)), tone === "noise" && " within noise"),
    h("div", { class: "values" }, `${format(change.before)} → ${format(change.after)}`), h("small", {}, note));
  const noise = pair.mean_wave?.noise ?? null;
  return h("div", { class: "tiles wide" },
    one("kernel-cycles", "Kernel time", pair.dispatch_cycles, `cycles; ${arrow(pair.dispatch_waves)} waves in a dispatch`, pair.tones.dispatch_cycles),
    one("real-time", "Real time", pair.time_us, "µs", "", microseconds),
    one("wave-life", "Mean wave duration", pair.mean_wave, `cycles; noise ${noise === null ? "unknown" : `±${count(noise)}`}; ${arrow(pair.waves)} waves`, pair.tones.mean_wave),
    pair.detailed && one("instructions", "Instructions", pair.instructions_per_wave, "executed by each wave"),
    one("matrix-busy", "Matrix unit busy", pair.matrix_utilization, "while a SIMD holds a wave", "", percent));
}

/** @param {KernelDiff} pair */
function findingsCard({ findings }) {
  return findings.length > 0 && card("finding-changes", "wide", "Findings", "The shares are the most that each could gain.",
    table(["Status", "*Finding", ">Before", ">After"], findings.map((f) => [h("b", {}, f.status), f.title, percent(f.at_most_before), percent(f.at_most_after)])));
}

/** @param {KernelDiff} pair */
function classesCard(pair) {
  const classes = pair.classes.map((c, i) => ({ ...c, tone: pair.tones.classes[i] })).filter((c) => c.before > 0 || c.after > 0);
  const bars = pairedBars(classes);
  return classes.length > 0 && card("classes", "half", "Where the time moved", "Cycles per wave. A change in grey is within the noise. Colour needs a verdict that the waves' time follows.",
    table(["Class", "*", ...changeHeadings], classes.map((c) => [key(classColour(c.class), classLabel(c.class)), bars(c, classColour(c.class)), ...changeCells(c, c.tone)])),
    legend(key("pale", "before"), key("solid", "after")));
}

/** @param {KernelDiff} pair */
function opcodesCard({ opcodes }) {
  return opcodes.length > 0 && card("opcodes", "half", "By opcode", "The largest changes, in hits and cycles per wave.",
    longTable("opcodes", ["*Opcode", ">Hits", ...changeHeadings.slice(0, 3)], opcodes, 8, (c) => [h("code", {}, c.mnemonic), arrow(c.hits, figure), ...changeCells(c).slice(0, 3)]));
}

/**
 * @param {KernelDiff} pair
 * @param {Linker} linker
 */
function loopsCard({ loops }, linker) {
  return loops.length > 0 && card("loops", "wide", "Loops", "The last columns are the cycles that each wave spends in the loop.",
    longTable("loops", ["Address before", "*Address after", ">Trips", ">Cycles per iteration", ">", ...changeHeadings.slice(0, 3)], loops, 8, (c) => [
      linker("before", c.start_pc_before), linker("after", c.start_pc_after), arrow(c.trips, figure), arrow(c.iteration_cycles),
      relative(c.iteration_cycles), ...changeCells(c).slice(0, 3),
    ]));
}

/**
 * @param {KernelDiff} pair
 * @param {Linker} linker
 */
function instructionsCard({ instructions, tones }, linker) {
  const changed = instructions.map((c, i) => ({ ...c, tone: tones.instructions[i] })).filter((c) => c.delta !== 0);
  const bars = pairedBars(changed);
  return card("changes", "wide", "Instructions", "The largest changes, in cycles per wave. Instructions are paired by opcode and order, so addresses and registers may differ.",
    changed.length === 0 ? empty("No instruction's cost changed.") : longTable("changes", ["Was at", "Now at", "*Instruction", "Source", "", ...changeHeadings], changed, 14, (c) => [
      linker("before", c.pc_before), linker("after", c.pc_after), h("code", {}, c.text), innermost(c.source), bars(c, colour("accent")), ...changeCells(c, c.tone),
    ]));
}

/** @param {Diff} diff */
function unmatchedCard({ unmatched_kernels: unmatched, kernels_left_out: leftOut }) {
  return (unmatched.length > 0 || leftOut > 0) && card("unmatched", "wide", "Kernels not compared", "",
    unmatched.length > 0 && longTable("unmatched", ["*Kernel", "Only"], unmatched, 8, (k) => [shorten(k.kernel, 200), k.side]),
    leftOut > 0 && empty(`Left out to keep the report small: ${plural(leftOut, "kernel")}. --kernel chooses among them.`));
}
