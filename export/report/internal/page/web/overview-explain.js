// The overview's cards that say what attdecode explain does.

import { h } from "./dom.js";
import { brief, bytes, capital, count, cycles, figure, percent, plural, spaced } from "./format.js";
import { colour } from "./palette.js";
import { without } from "./state.js";
import { atCode, bar, card, classColour, classLabel, codeLink, empty, innermost, key, link, onTimeline, table } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/** The least share that a list shows. */
const visible = 0.0005;

/**
 * The link to what shows a finding best. Its kind or else its command says which view that is.
 * @param {Finding} finding
 * @param {CodeRow | undefined} row
 */
function evidenceLink({ kind, command }, row) {
  if (command === "occupancy") return link("See the waves over time", { view: "occupancy", card: "over-time" });
  if (command === "registers" && !row) return link("See what limits occupancy", { view: "occupancy", card: "limits" });
  if (kind === "uneven_work" || (command === "waves" && !row)) return link("See the waves' lifetimes", { view: "occupancy", card: "lifetimes" });
  if (command === "loops") return link("See the matrix units", { card: "matrix" });
  if (command === "annotate") return link("See the code that ran", { ...(row ? atCode(row) : without.code), view: "listing" });
  if (!row) return link("See where the time goes", { card: "classes" });
  if (kind === "bank_conflict") return link("See the lanes that collide", { ...atCode(row), view: "listing" });
  if (kind === "uncoalesced") return link("See its cache lines", { ...atCode(row), view: "listing" });
  return link("See it on the timeline", { ...atCode(row), ...onTimeline });
}

/**
 * @param {Run} run
 * @param {Kernel} kernel
 * @param {KernelPart | undefined} code
 */
export function findingsCard(run, kernel, code) {
  const rows = new Map(code?.rows.map((row) => [row.pc, row]));
  const linked = (/** @type {string} */ text) => text.split(/((?<=at )0x[0-9a-f]+)/).map((piece, i) => {
    const row = i % 2 === 1 && rows.get(Number(piece));
    return row ? codeLink(row) : piece;
  });
  const items = (run.findings ?? []).map((finding) => h("li", { "data-kind": finding.kind },
    h("div", { class: "share" }, h("small", {}, "at most"), h("b", {}, `${(100 * finding.at_most).toFixed(0)}%`), h("small", {}, "to gain")),
    h("div", { class: "finding" },
      h("h3", {}, finding.title), h("p", { class: "change" }, finding.change), h("p", { class: "evidence" }, linked(finding.evidence)),
      h("p", { class: "open" }, evidenceLink(finding, rows.get(finding.pc ?? -1)),
        h("code", { class: "command", title: "The command that shows more" }, `attdecode ${finding.command} ${run.arguments}`)))));
  let lack = "";
  if (run.instructions === 0) lack = "None of this kernel's instructions were traced in this dispatch, so only its occupancy is known.";
  else if (!code) lack = "This kernel's costs were left out to keep the report small. Choose it with --kernel.";
  return card("findings", "half", "What to change", kernel.dispatches > 1 ? `Over all ${count(kernel.dispatches)} dispatches of the kernel.` : "",
    items.length > 0 ? h("ol", {}, items) : !lack && empty("No single cause takes a large share of the time."), lack && empty(lack),
    code?.explanation.notes.map((note) => h("p", { class: "caption aside" }, note.message)));
}

/** @param {Throughput} t */
function wholeGPU({ unit, estimated_total: total, estimated_tera_per_second: rate, peak_tera_per_second: peak }) {
  if (total === null) return "";
  if (unit === "flops") return rate === null ? `${brief(total / 1e9)} GFLOP` : `${figure(rate)}${peak === null ? "" : ` of ${figure(peak)}`} TFLOPS`;
  return rate === null ? `${bytes(total)} requested` : `${rate.toFixed(2)} TB/s requested${peak === null ? "" : `, DRAM gives ${figure(peak)}`}`;
}

/** @type {Record<string, string | undefined>} */
const resourceColours = { matrix: "matrix", vector_alu: "valu", lds: "lds", vector_memory: "vmem" };

/** @param {Explanation} explanation */
export function throughputCard({ throughput }) {
  const meters = throughput.map((t) => {
    const peak = t.peak_per_cu_cycle === null ? "" : ` of ${figure(t.peak_per_cu_cycle)}`;
    const whole = wholeGPU(t);
    return h("div", { class: "meter" },
      h("span", {}, capital(`${spaced(t.resource)} ${t.data_type}`.trim())),
      t.share_of_peak === null ? h("span", { class: "muted" }, "peak unknown") : bar(colour(resourceColours[t.resource] ?? "other"), 1, t.share_of_peak),
      h("b", { class: "number" }, percent(t.share_of_peak)),
      h("small", {}, `${figure(t.per_cu_cycle)}${peak} ${t.unit === "cycles" ? "busy in a CU" : `${t.unit.replace("flops", "FLOPs")} per CU and cycle`}`, whole && `; whole GPU about ${whole}`));
  });
  return meters.length > 0 && card("throughput", "half", "Throughput against the peak", "", meters);
}

/** The uses of a SIMD's cycle: label, colour, and whether it is work. @type {Record<string, [string, string, boolean?] | undefined>} */
const uses = {
  matrix: ["Matrix unit busy", "matrix", true], vector_alu: ["Vector ALU issuing", "valu", true], other_issue: ["Other instructions issuing", "other", true],
  wait_vector_memory: ["Waiting for vector memory", "vmem"], wait_lds: ["Waiting for LDS", "lds"], wait_scalar_memory: ["Waiting for scalar memory", "smem"],
  wait_arithmetic: ["Arithmetic stalled", "valu"], wait_other: ["Sleeping or ending", "other"], wait_unknown: ["Waiting, for what is unknown", "wait"],
  wait_barrier: ["Waiting at a barrier", "barrier"], idle: ["Between instructions", "salu"], no_wave: ["No wave resident", "salu"],
};

/** @param {Explanation} explanation */
export function budgetCard({ budget, simd_cycles: total }) {
  const most = Math.max(...budget.map((row) => row.share));
  const meters = budget.filter((row) => row.share >= visible).map(({ use, share }) => {
    const [label, paint, works] = uses[use] ?? [capital(spaced(use)), "other"];
    return h("div", { class: "meter" }, h("span", {}, label), bar(colour(paint), share / most, works ? share / most : 0), h("b", { class: "number" }, percent(share)));
  });
  return meters.length > 0 && card("budget", "half", "SIMD budget", `Every cycle of the traced SIMDs, ${count(total)} in all. Solid is work.`, meters);
}

/** @param {Explanation} explanation */
export function pathCard({ critical_path: path, class_shares: classShares, site_shares: siteShares }) {
  if (path.cycles === 0) return undefined;
  /** @type {(Child | Child[])[][]} */
  const sites = path.sites.map((site, i) => [
    site.text && codeLink(site), site.text ? h("code", {}, site.text) : "without an address", innermost(site.source),
    bar(classColour(site.class), site.cycles / path.sites[0].cycles), siteShares[i],
  ]);
  return card("path", "wide", "Critical path",
    `From barrier to barrier, the way of the wave that arrives last: ${cycles(path.cycles)} in ${plural(path.workgroups, "workgroup")}.`,
    h("div", { class: "stack" }, path.classes.map((c) => h("i", { style: { flex: String(c.cycles), background: classColour(c.class) } }))),
    h("div", { class: "legend" }, path.classes.map((c, i) => key(classColour(c.class), `${classLabel(c.class)} ${classShares[i]}`)),
      link("Light it up on the timeline", { ...without.code, ...onTimeline, path: 1 })),
    table(["Address", "*Instruction", "Source", "", ">Of the path"], sites));
}
