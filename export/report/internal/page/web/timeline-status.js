// The line that says what is selected on the timeline.

import { addressKey, lookup } from "./code.js";
import { h } from "./dom.js";
import { count, cycles, hex, plural } from "./format.js";
import { waveName } from "./timeline-rows.js";
import { sourceLabel } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Load, OpenStream, Place } from "./timeline-stream.js" */
/** @import { Wave } from "./waves.js" */

/**
 * What an execution waited for. First comes what has the most of that wait's stall in the whole trace.
 * @param {OpenStream} open
 * @param {Place} place
 * @param {KernelPart | undefined} code
 */
export function rankedLoads(open, place, code) {
  const causes = (code && lookup(code).waits.get(addressKey(open.timeline.code[place.lane.code[place.index]]))?.causes) ?? [];
  const stall = (/** @type {Load} */ load) => causes.find((cause) => addressKey(cause) === addressKey(load.code))?.stall ?? 0;
  return open.loadsOf(place).sort((a, b) => stall(b) - stall(a));
}

/**
 * As in "s_waitcnt at 0x2178 (gemm.py:97)".
 * @param {TimelineCode} entry
 * @param {KernelPart | undefined} code
 */
export function codeName(entry, code) {
  if (!entry.resolved) return entry.text;
  const source = code && sourceLabel(code, lookup(code).rows.get(addressKey(entry)));
  return `${entry.text.split(" ")[0]} at ${hex(entry.pc)}${source ? ` (${source})` : ""}`;
}

/** @param {Wave} wave */
export function describeWave(wave) {
  return `${waveName(wave)}: ${cycles(wave.end - wave.begin)}, ${plural(wave.instructions, "instruction")}` +
    (wave.kept < wave.instructions ? `, clipped to ${count(wave.kept)}` : "");
}

/**
 * @param {OpenStream} open
 * @param {Place} place
 * @param {KernelPart | undefined} code
 * @param {(load: Load) => void} follow
 * @returns {Child[]}
 */
export function describeExecution(open, place, code, follow) {
  const { lane, index } = place;
  const loads = rankedLoads(open, place, code).flatMap((load, i) => [
    i === 0 ? ". Waited for " : "; or for ",
    h("button", { type: "button", class: "link", title: i === 0 && "Go there (L)", onclick: () => follow(load) }, codeName(load.code, code)),
    load.place ? `, issued at cycle ${count(lane.time[load.place.index] + lane.stall[load.place.index])}` : ", issued in time that was not kept",
    load.alike > 0 && `, or ${count(load.alike)} more of its kind`,
  ]);
  return [
    `${waveName(lane.waveOf(index))}, cycle ${count(lane.time[index])}: ${codeName(open.timeline.code[lane.code[index]], code)}, `,
    h("b", {}, `stall ${cycles(lane.stall[index])}`), ...loads,
  ];
}
