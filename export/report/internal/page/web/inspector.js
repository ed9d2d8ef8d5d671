// Everything that is known of the selected instruction.

import { addressKey, lookup, selectedRow, selectedRows } from "./code.js";
import { h } from "./dom.js";
import { baseName, count, cycles, hex, percent, plural, signed } from "./format.js";
import { state } from "./state.js";
import { atCode, link, table } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/** @param {Address & {text: string}} site */
const siteLink = (site) => [link(h("code", {}, hex(site.pc)), atCode(site)), " ", h("code", {}, site.text.split(" ")[0])];

/**
 * @param {Kernel} kernel
 * @param {KernelPart} code
 * @returns {Child[]}
 */
export function inspect(kernel, code) {
  const row = selectedRow(code);
  if (!row) return state.line === undefined ? costliestWaits(code) : lineInstructions(code);
  const { cost } = row;
  const here = addressKey(row);
  const { waits, barriers, charges } = lookup(code);
  const stack = (row.frames ?? []).flatMap(([file, line], i) => [i > 0 && " inlined at ", link(`${baseName(code.files[file].path)}:${line}`, { file, line })]);
  return [
    h("h3", {}, h("code", {}, `${hex(row.pc)}  ${row.text}`)),
    h("p", {}, stack, stack.length > 0 && " · ", cost ? link("Show on the timeline", { view: "timeline" }) : row.silent ? "It leaves no event in a trace." : "It did not run."),
    cost && table([">Of wave time", ">Cycles per hit", ">Stall cycles", ">Issue", ">Idle before"],
      [[percent(cost.cycles / kernel.wave_time), (cost.cycles / cost.hits).toFixed(1), count(cost.stall), count(cost.issue), count(cost.idle)]]),
    ...waitCauses(waits.get(here)), ...barrierCauses(barriers.get(here)), ...chargedWaits(charges.get(here) ?? []),
  ];
}

/** @param {Cause} cause */
const distance = (cause) => (cause.distance_cycles === null ? "–" : cycles(Math.round(cause.distance_cycles)));

/** @param {Wait | undefined} wait */
function waitCauses(wait) {
  if (!wait || wait.causes.length === 0) return [];
  return [
    table(["*Waits for", ">Stall cycles", ">Issued ahead by"], wait.causes.map((cause) => {
      const { code_object, pc, text } = cause;
      const unnamed = cause.class === "other" ? "nothing outstanding" : "an unknown instruction";
      return [code_object === null || pc === null ? unnamed : siteLink({ code_object, pc, text }), (cause.shared ? "≈ " : "") + count(cause.stall), distance(cause)];
    })),
    wait.causes.some((cause) => cause.shared) && h("p", { class: "muted" }, "≈ is an equal share among operations that can finish in any order."),
  ];
}

/** @param {{wait: Wait, cause: Cause}[]} charges */
function chargedWaits(charges) {
  if (charges.length === 0) return [];
  return [table(["*Waited for at", ">Stall cycles", ">Issued ahead by"], charges.map(({ wait, cause }) => [siteLink(wait), count(cause.stall), distance(cause)]))];
}

/** @param {Barrier | undefined} barrier */
function barrierCauses(barrier) {
  if (!barrier?.meetings) return [];
  const [last] = barrier.last ?? [];
  const sites = barrier.instructions ?? [];
  return [
    h("p", {}, `The last wave arrives ${cycles(Math.round(barrier.lateness))} after the others, on average.`,
      last && ` It is the workgroup's wave ${last.wave} in ${count(last.meetings)} of ${plural(barrier.meetings, "barrier instance")}.`),
    sites.length > 0 && table(["*The last wave lost its time at", ">Cycles per instance"], sites.map((site) => [siteLink(site), signed(site.cycles)])),
  ];
}

/** @param {KernelPart} code */
function costliestWaits(code) {
  const waits = code.waits.filter((wait) => wait.stall > 0).slice(0, 6);
  return [
    h("p", { class: "muted" }, "Select an instruction or a source line to see more of it."),
    waits.length > 0 && table(["*Longest waits", ">Stall cycles"], waits.map((wait) => [[siteLink(wait)[0], " ", h("code", {}, wait.text)], count(wait.stall)])),
  ];
}

/** @param {KernelPart} code */
function lineInstructions(code) {
  const rows = selectedRows(code).sort((a, b) => (b.cost?.cycles ?? 0) - (a.cost?.cycles ?? 0));
  return [
    h("h3", {}, `Line ${state.line}: ${plural(rows.length, "instruction")}, inlined ones included`),
    rows.length > 0 && table(["*Costliest", ">Cycles", ">Exposed"], rows.slice(0, 8).map((row) => [siteLink(row), count(row.cost?.cycles ?? 0), count(row.cost?.exposed ?? 0)])),
  ];
}
