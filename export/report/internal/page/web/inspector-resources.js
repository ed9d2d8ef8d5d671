// What an instruction takes of registers, LDS banks and cache lines.

import { h } from "./dom.js";
import { capital, count, figure, hex, percent, plural } from "./format.js";
import { withTip } from "./tooltip.js";
import { atCode, link } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/**
 * As in "4× bank conflict", or nothing. A question mark is for an assumed rule, as in the terminal.
 * @param {CodeRow} row
 */
export function conflictLabel({ lds }) {
  if (!lds?.conflict || lds.conflict <= 1) return "";
  return `${lds.upper_bound ? "≤" : ""}${figure(lds.conflict)}×${lds.rule === "measured" ? "" : "?"} bank conflict`;
}

/** @param {NonNullable<CodeRow["live"]>} live */
export const describeLive = ([vector, agprs, sgprs]) => `${plural(vector, "vector register")}${agprs > 0 ? ` (${plural(agprs, "AGPR")})` : ""} and ${plural(sgprs, "SGPR")}`;

/**
 * A column for each bank and a row for each pass, with each lane under the first bank that it uses.
 * @param {NonNullable<LDSUse["collision"]>} collision
 */
function picture(collision) {
  const banks = Object.entries(collision);
  const passes = Array.from({ length: Math.max(...banks.map(([, lanes]) => lanes.length)) }, (_, pass) => pass);
  return h("div", { class: "banks" }, h("div", {}, h("span", {}, "bank"), passes.map((pass) => h("span", {}, `pass ${pass + 1}`))),
    banks.map(([bank, lanes]) => h("div", { "data-bank": bank }, h("span", {}, bank), lanes.map(({ lane, address }, pass) =>
      h("i", { class: pass > 0 && "late", ...withTip(() => ({ title: `Lane ${lane}`, rows: [["Byte", hex(address)], ["Bank", bank]] })) }, String(lane))))));
}

/** @param {CodeRow} row */
function banksOf(row) {
  const { lds } = row;
  if (!lds) return [];
  if (lds.passes === null) return [h("p", { class: "muted" }, "Its addresses could not be recovered, so bank conflicts are unknown.")];
  return [
    h("p", { id: "conflict" }, h("b", {}, conflictLabel(row) || "No bank conflict"), `: ${figure(lds.passes)} passes, ideally ${count(lds.ideal_passes)}.`,
      lds.known_share < 1 && ` The addresses of ${percent(lds.known_share)} of its executions are known.`,
      lds.rule !== "measured" && " The bank rule is assumed, not measured on this GPU.", lds.upper_bound && " Lanes that may have been off are counted."),
    lds.collision && picture(lds.collision),
    lds.collision && h("p", { class: "muted" }, `These lanes are served together. Each stands under the first of the ${lds.banks} banks that it uses.`),
    lds.remedy && h("p", {}, h("b", {}, "Remedy: "), `${lds.remedy}.`),
  ];
}

/** @param {CodeRow} row */
function linesOf({ global: use }) {
  return use && use.lines !== null && use.ideal_lines !== null && h("p", {},
    `It touches ${use.upper_bound ? "at most " : ""}${figure(use.lines)} cache lines, ideally ${figure(use.ideal_lines)}`,
    use.stride !== null && `; the commonest stride is ${plural(use.stride, "byte")}`, ".");
}

/**
 * @param {CodeRow} row
 * @returns {Child[]}
 */
export const memoryOf = (row) => [...banksOf(row), linesOf(row)];

/**
 * The places at which a kernel is shortest of registers and of banks.
 * @param {KernelPart} code
 * @param {(site: Site) => boolean} listed
 * @returns {Child[]}
 */
export function worstPlaces({ registers: { peak, peak_vector: most, allocated_vgprs: allocated, complete }, worst_conflict: conflict }, listed) {
  const at = (/** @type {Site} */ site) => (listed(site) ? link(h("code", {}, hex(site.pc)), atCode(site)) : `${hex(site.pc)}, which did not run`);
  return [
    peak && most !== null && h("p", { id: "peak" }, capital(`${complete ? "" : "at least "}${plural(most, "vector register")} are live at `), at(peak),
      allocated !== null && `, of ${count(allocated)} allocated`, "."),
    conflict && h("p", { id: "worst-conflict" }, "Bank conflicts cost most at ", at(conflict), "."),
  ];
}
