import { groupBy } from "./lists.js";
import { h } from "./dom.js";
import { bytes, count, cycles, percent, plural, shorten } from "./format.js";
import { completenessCard, contentsCard, kernelsCard, verdict } from "./overview-trace.js";
import { colour } from "./palette.js";
import { withTip } from "./tooltip.js";
import {
  bar, card, cardView, classColour, classLabel, codeLink, empty, innermost, key, legend, limiters, link, rangeLink, sourceLabel, table, tile,
  unitName, wavesPerSIMD,
} from "./widgets.js";

const listed = 8;

export function overview() {
  return cardView(({ index, trace, dispatch, run, kernel, code }) => [
    ...(dispatch && run && kernel ? [heading(trace, dispatch, run, kernel), tiles(run, kernel, code), findingsCard(run, kernel, code)] : [empty("The trace holds no wave.")]),
    ...(kernel && code && kernel.instructions > 0
      ? [classesCard(kernel, code), hotCard(kernel, code), loopsCard(kernel, code), matrixCard(dispatch, code), phasesCard(kernel, code), markersCard(code)]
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
function heading(trace, dispatch, { resources: r }, kernel) {
  const facts = [dispatch.gpu + (dispatch.product ? ` (${dispatch.product})` : ""), `dispatch ${dispatch.dispatch}`];
  if (r) facts.push(`${r.workgroup_size.join("×")} threads`, `wave${r.wave_size}`, `${r.vgprs} VGPRs`, `${r.sgprs} SGPRs`, `${bytes(r.lds_bytes)} LDS`);
  if (r?.scratch) facts.push("uses scratch");
  const { severity } = verdict(trace);
  const longest = 110;
  return h("div", { class: "heading wide" },
    h("h1", {}, shorten(kernel.kernel, longest)),
    h("p", {}, facts.join(" · "), severity === "whole" && [" · ", h("span", { class: "verdict whole" }, "complete trace")]),
    kernel.kernel.length > longest && h("details", {}, h("summary", {}, "Full name"), h("code", {}, kernel.kernel)));
}

/**
 * @param {Run} run
 * @param {Kernel} kernel
 * @param {KernelPart | undefined} code
 */
function tiles(run, kernel, code) {
  const limit = run.occupancy?.limit;
  const life = code?.lifetimes?.detailed;
  return h("div", { class: "tiles wide" },
    tile("kernel-cycles", "Kernel time", count(run.cycles), "cycles", "on the slowest engine"),
    tile("waves", "Waves", count(run.waves), "", `on ${plural(run.compute_units, "compute unit")}; ${count(run.detailed_waves)} instruction-traced`),
    life && life.count > 0 && tile("wave-life", "Mean wave duration", count(life.mean), "cycles",
      kernel.dispatches > 1 ? `instruction-traced waves, all ${count(kernel.dispatches)} dispatches` : `${count(life.min)} to ${count(life.max)}, instruction-traced waves`),
    tile("occupancy", "Mean occupancy", run.mean_waves_per_simd.toFixed(2), "waves per SIMD",
      limit ? `theoretical ${limit.upper_bound ? "at most " : ""}${wavesPerSIMD(limit.waves_per_simd)}, limited by ${limiters(limit)}` : `peak ${run.peak_waves_per_simd}; theoretical unknown`),
    code?.matrix && tile("matrix-busy", "Matrix unit busy", percent(code.matrix.simd_utilization), "",
      kernel.dispatches > 1 ? `of the SIMDs' time, all ${count(kernel.dispatches)} dispatches` : "of the SIMDs' time in the kernel"));
}

/**
 * @param {Run} run
 * @param {Kernel} kernel
 * @param {KernelPart | undefined} code
 */
function findingsCard(run, kernel, code) {
  const rows = new Map(code?.rows.map((row) => [row.pc, row]));
  const linked = (/** @type {string} */ text) => text.split(/(0x[0-9a-f]+)/).map((piece, i) => {
    const row = i % 2 === 1 && rows.get(Number(piece));
    return row ? codeLink(row) : piece;
  });
  const items = (run.findings ?? []).map((finding) => {
    const aboutOccupancy = /^(occupancy|waves|counters)\b/.test(finding.command);
    return h("li", {},
      h("div", { class: "share" }, h("b", {}, percent(finding.share)), h("small", {}, `of ${finding.share_of}`)),
      h("div", { class: "finding" },
        h("code", { class: "command", title: "The command that shows more" }, `attdecode ${finding.command}`),
        h("h3", {}, linked(finding.title)), h("p", {}, linked(finding.evidence), aboutOccupancy && [". ", link("See occupancy", { view: "occupancy" })])));
  });
  let lack = "";
  if (run.instructions === 0) lack = "None of this kernel's instructions were traced in this dispatch, so only its occupancy is known.";
  else if (!code) lack = "This kernel's costs were left out to keep the report small. Choose it with --kernel.";
  return card("findings", code && kernel.instructions > 0 ? "half" : "wide", "Findings", "",
    items.length > 0 ? h("ol", {}, items) : !lack && empty("No single cause takes a large share of the time."), lack && empty(lack));
}

/** @param {Kernel} kernel */
function scope(kernel) {
  return `${plural(kernel.waves - kernel.empty_waves, "instruction-traced wave")}${kernel.dispatches > 1 ? `, in all ${count(kernel.dispatches)} dispatches of the kernel` : ""}`;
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
      percent(c.cycles / kernel.wave_time), count(c.cycles), count(c.exposed),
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
        count(cost.exposed), count(cost.cycles), percent(cost.cycles / kernel.wave_time), count(cost.stall), count(cost.hits),
      ])),
    unresolved > 0 && empty(`${count(unresolved)} of the ${count(kernel.instructions)} instructions executed have no address. “Is the trace complete?” says why.`));
}

/**
 * @param {Kernel} kernel
 * @param {KernelPart} code
 */
function loopsCard(kernel, code) {
  if (code.loops.length === 0) return undefined;
  const least = code.loops.map((loop) => loop.cycles).sort((a, b) => b - a)[2 * listed - 1] ?? 0;
  const loops = code.loops.filter((loop) => loop.cycles >= least);
  const share = (/** @type {number} */ part) => percent(part / kernel.wave_time);
  const rest = loops.length < code.loops.length ? ` The listing has all ${code.loops.length} loops.` : "";
  return card("loops", "wide", "Loops", `Shares are of wave time, and include inner loops.${rest}`,
    table(["Addresses", "*Source", ">Trips", ">Iterations", ">Cycles per iteration", ">10th to 90th percentile", ">Before", ">In loop", ">After", ">Matrix busy"],
      loops.map((loop) => {
        const { trips, iteration_cycles: each } = loop;
        return [
          h("span", { style: { "padding-left": `${loop.depth - 1}em` } }, rangeLink(loop)), innermost(loop.source),
          trips.count === 0 ? "–" : trips.min === trips.max ? count(trips.min) : `${count(trips.min)} to ${count(trips.max)}`, count(loop.iterations),
          each.count > 0 ? count(each.mean) : "–", each.count > 0 ? `${count(each.p10)} to ${count(each.p90)}` : "–",
          share(loop.prologue_cycles), h("b", {}, share(loop.cycles)), share(loop.epilogue_cycles),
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

/**
 * @param {Kernel} kernel
 * @param {KernelPart} code
 */
function phasesCard(kernel, code) {
  if (code.phases.length === 0) return undefined;
  return card("phases", "half", "Phases between barriers", "The last two shares are of the phase's own time.",
    table(["*Addresses", ">Of wave time", ">Matrix instr.", ">At barrier", ">On memory"], code.phases.map((phase) => [
      rangeLink(phase), percent(phase.cycles / kernel.wave_time), count(phase.matrix_instructions),
      percent(phase.barrier_cycles / phase.cycles), percent(phase.memory_cycles / phase.cycles),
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
