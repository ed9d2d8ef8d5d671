import { groupBy } from "./lists.js";
import { h } from "./dom.js";
import { bytes, count, cycles, figure, microseconds, percent, plural, shorten, spaced } from "./format.js";
import { budgetCard, findingsCard, pathCard, throughputCard } from "./overview-explain.js";
import { completenessCard, contentsCard, kernelsCard } from "./overview-trace.js";
import { colour } from "./palette.js";
import { withTip } from "./tooltip.js";
import {
  bar, card, cardView, classColour, classLabel, codeLink, empty, innermost, key, legend, limiters, rangeLink, sourceLabel, table, tile,
  unitName, wavesPerSIMD,
} from "./widgets.js";

const listed = 8;

export function overview() {
  return cardView(({ index, trace, dispatch, run, kernel, code }) => [
    ...(dispatch && run && kernel ? [heading(trace, dispatch, run, kernel), tiles(run, kernel, code), answer(run, kernel, code)] : [empty("The trace holds no wave.")]),
    ...(kernel && code && kernel.instructions > 0
      ? [pathCard(code.explanation), loopsCard(code), hotCard(kernel, code), classesCard(kernel, code), matrixCard(dispatch, code), phasesCard(code), markersCard(code)]
      : []),
    kernelsCard(trace, run), completenessCard(trace), contentsCard(index, trace),
  ]);
}

/**
 * @param {Trace} trace
 * @param {Dispatch} dispatch
 * @param {Run} run
 * @param {Kernel} kernel
 */
function heading(trace, dispatch, run, kernel) {
  const { resources: r } = run;
  const facts = [dispatch.gpu + (dispatch.product ? ` (${dispatch.product})` : ""), `dispatch ${dispatch.dispatch}`];
  if (r) facts.push(`${r.workgroup_size.join("×")} threads`, `wave${r.wave_size}`, `${r.vgprs} VGPRs`, `${r.sgprs} SGPRs`, `${bytes(r.lds_bytes)} LDS`);
  if (r?.scratch) facts.push("uses scratch");
  const { severity } = trace.completeness;
  const longest = 110;
  return h("div", { class: "heading wide" },
    h("h1", {}, shorten(kernel.kernel, longest)),
    h("p", {}, facts.join(" · "), severity === "whole" && [" · ", h("span", { class: "verdict whole" }, "complete trace")]),
    kernel.kernel.length > longest && h("details", {}, h("summary", {}, "Full name"), h("code", {}, kernel.kernel)),
    h("p", { id: "bound" }, h("b", {}, run.bound === "unknown" ? "Bound" : "Bound by"), " ", run.bound_reason));
}

/**
 * @param {Run} run
 * @param {Kernel} kernel
 * @param {KernelPart | undefined} code
 */
function tiles(run, kernel, code) {
  const limit = run.occupancy?.limit;
  const life = code?.lifetimes?.detailed;
  const engines = run.occupancy?.engines ?? 0;
  const engine = run.slowest_engine === null ? "on the slowest engine" : `on SE ${run.slowest_engine}${engines > 1 ? `, the slowest of ${engines}` : ""}`;
  return h("div", { class: "tiles wide" },
    run.time_us === null ? tile("kernel-cycles", "Kernel time", count(run.cycles), "cycles", `no clock to give µs\n${engine}`)
      : tile("kernel-cycles", "Kernel time", microseconds(run.time_us), "µs", `${cycles(run.cycles)} at ${run.clock_assumed ? "about " : ""}${run.clock_ghz?.toFixed(2)} GHz\n${engine}`),
    tile("waves", "Waves", count(run.waves), "", `on ${plural(run.compute_units, "compute unit")}; ${count(run.detailed_waves)} instruction-traced`),
    life && life.count > 0 && tile("wave-life", "Mean wave duration", count(life.mean), "cycles",
      kernel.dispatches > 1 ? `instruction-traced waves, all ${count(kernel.dispatches)} dispatches` : `${count(life.min)} to ${count(life.max)}, instruction-traced waves`),
    tile("occupancy", "Mean occupancy", run.mean_waves_per_simd.toFixed(2), "waves per SIMD",
      limit ? `theoretical ${limit.upper_bound ? "at most " : ""}${wavesPerSIMD(limit.waves_per_simd)}, limited by ${limiters(limit)}` : `peak ${run.peak_waves_per_simd}; theoretical unknown`),
    code?.matrix && tile("matrix-busy", "Matrix unit busy", percent(code.matrix.simd_utilization), "",
      kernel.dispatches > 1 ? `while a SIMD holds a wave, all ${count(kernel.dispatches)} dispatches` : "while a SIMD holds a wave"));
}

/**
 * @param {Run} run
 * @param {Kernel} kernel
 * @param {KernelPart | undefined} code
 */
function answer(run, kernel, code) {
  const units = code ? [throughputCard(code.explanation), budgetCard(code.explanation)].filter(Boolean) : [];
  return h("div", { class: "answer wide" }, findingsCard(run, kernel, code), units.length > 0 && h("div", {}, units));
}

/** @param {Kernel} kernel */
function scope(kernel) {
  return `${plural(kernel.active_waves, "instruction-traced wave")}${kernel.dispatches > 1 ? `, in all ${count(kernel.dispatches)} dispatches of the kernel` : ""}`;
}

/**
 * @param {Kernel} kernel
 * @param {KernelPart} code
 */
function classesCard(kernel, code) {
  const classes = code.classes.filter((c) => c.cycles > 0).sort((a, b) => b.cycles - a.cycles);
  return card("classes", "half", "Where the waves' time goes",
    `${cycles(kernel.wave_time)} of ${scope(kernel)}. A wait counts as what it waited for.` +
    (kernel.empty_waves > 0 ? ` Left out: ${plural(kernel.empty_waves, "wave")} without instructions in the trace.` : ""),
    table(["Class", "*", ">Share", ">Cycles", ">Exposed cycles"], classes.map((c) => [
      key(classColour(c.class), classLabel(c.class)), bar(classColour(c.class), c.cycles / classes[0].cycles, c.exposed / classes[0].cycles),
      c.share, count(c.cycles), count(c.exposed),
    ])),
    legend(key("solid", "exposed: no other work on the SIMD hides it"), key("pale", "hidden")));
}

/**
 * @param {Kernel} kernel
 * @param {KernelPart} code
 */
function hotCard(kernel, code) {
  const ran = code.rows.flatMap((row) => (row.cost ? [{ row, cost: row.cost }] : []));
  const top = ran.sort((a, b) => b.cost.exposed - a.cost.exposed || b.cost.cycles - a.cost.cycles).slice(0, listed);
  const most = Math.max(...top.map(({ cost }) => cost.cycles));
  const unresolved = kernel.unresolved_instructions;
  return card("hotspots", "wide", "Costliest instructions", "Ranked by exposed cycles. Cycles include the stall, the issue and the idle time before the instruction.",
    top.length > 0 && table(["Address", "*Instruction", "Source", "", ">Exposed cycles", ">Cycles", ">Of wave time", ">Stall cycles", ">Hits"],
      top.map(({ row, cost }) => [
        codeLink(row), h("code", {}, row.text), sourceLabel(code, row), bar(colour(row.kind), cost.cycles / most, cost.exposed / most),
        count(cost.exposed), count(cost.cycles), cost.share, count(cost.stall), count(cost.hits),
      ])),
    unresolved > 0 && empty(`${count(unresolved)} of the ${count(kernel.instructions)} instructions executed have no address. “Is the trace complete?” says why.`));
}

/** @param {KernelPart} code */
function loopsCard(code) {
  if (code.loops.length === 0) return undefined;
  const least = code.loops.map((loop) => loop.cycles).sort((a, b) => b - a)[2 * listed - 1] ?? 0;
  const loops = code.loops.filter((loop) => loop.cycles >= least);
  const rest = loops.length < code.loops.length ? ` The listing has all ${code.loops.length} loops.` : "";
  return card("loops", "wide", "Loops", `Shares are of wave time, and include inner loops. The floor is what the busiest pipe needs for one iteration of one wave.${rest}`,
    table(["Addresses", "*Source", ">Trips", ">Iterations", ">Cycles per iteration", ">10th to 90th percentile", ">Floor", ">Before", ">In loop", ">After", ">Matrix busy"],
      loops.map((loop) => {
        const { trips, iteration_cycles: each } = loop;
        const floor = code.explanation.floors.find((f) => f.code_object === loop.code_object && f.start_pc === loop.start_pc && f.end_pc === loop.end_pc);
        return [
          h("span", { style: { "padding-left": `${loop.depth - 1}em` } }, rangeLink(loop)), innermost(loop.source),
          trips.count === 0 ? "–" : trips.min === trips.max ? count(trips.min) : `${count(trips.min)} to ${count(trips.max)}`, count(loop.iterations),
          each.count > 0 ? count(each.mean) : "–", each.count > 0 ? `${count(each.p10)} to ${count(each.p90)}` : "–",
          floor && [figure(floor.floor_cycles), h("small", {}, `${spaced(floor.pipe)}, ${figure(floor.waves_per_simd)} waves/SIMD`)],
          loop.share_before, h("b", {}, loop.share), loop.share_after,
          loop.matrix_instructions > 0 ? percent(loop.simd_utilization) : "–",
        ];
      })));
}

/**
 * @param {Dispatch | undefined} dispatch
 * @param {KernelPart} code
 */
function matrixCard(dispatch, { matrix }) {
  if (!matrix) return undefined;
  const title = "Matrix utilisation";
  if (matrix.matrix_cycles === null) {
    return card("matrix", "half", title, "", empty(`Unknown: AMD publishes no cycle count for ${matrix.unknown_opcodes?.join(", ")}.`));
  }
  const units = groupBy(matrix.simds, (s) => unitName(dispatch, s));
  const simds = [...new Set(matrix.simds.map((s) => s.simd))].sort();
  return card("matrix", "half", title,
    `Matrix-pipe cycles over the cycles in which a SIMD held the kernel: ${percent(matrix.simd_utilization)}, from ` +
    `${plural(matrix.matrix_instructions, "matrix instruction")}. Over the waves' lifetimes it is ${percent(matrix.wave_utilization)}, ` +
    `with ${wavesPerSIMD(matrix.waves_per_simd)} waves on a SIMD.`,
    table(["Unit", ...simds.map((simd) => `SIMD ${simd}`)], [...units].map(([name, members]) => [name, ...simds.map((simd) => {
      const use = members.find((s) => s.simd === simd);
      return use && h("span", {
        class: "gauge",
        ...withTip(() => ({ title: `${name}, SIMD ${simd}`, rows: [["Matrix pipe", cycles(use.matrix_cycles ?? 0)], ["Out of", cycles(use.cycles)]] })),
      }, bar(colour("matrix"), 1, use.utilization ?? 0), percent(use.utilization));
    })])));
}

/** @param {KernelPart} code */
function phasesCard(code) {
  if (code.phases.length === 0) return undefined;
  return card("phases", "half", "Phases between barriers", "The last two shares are of the phase's own time.",
    table(["*Addresses", ">Of wave time", ">Matrix instr.", ">At barrier", ">On memory"], code.phases.map((phase) => [
      rangeLink(phase), phase.share, count(phase.matrix_instructions), phase.barrier_share, phase.memory_share,
    ])));
}

/** @param {KernelPart} code */
function markersCard({ markers }) {
  if (markers.length === 0) return undefined;
  return card("markers", "half", "Marked regions", "Regions and points that the code marks with s_ttracedata.",
    table(["*Name", ">Hits", ">Cycles", ">Own cycles"], markers.map((m) => [
      h("span", { style: { "padding-left": `${m.depth}em` } }, m.name), count(m.hits), count(m.cycles), count(m.self_cycles),
    ])));
}
