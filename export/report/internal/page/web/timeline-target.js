// Finds where on the timeline a selection leads.

import { addressKey } from "./code.js";
import { state } from "./state.js";
import { OpenStream } from "./timeline-stream.js";

/** @import { Place } from "./timeline-stream.js" */

/**
 * The selected engine, or that of the selected wave, or else the one with the kernel's slowest wave.
 * @param {Timeline} timeline
 * @param {(kernel: number) => boolean} isShown
 */
export function selectedStream({ streams }, isShown) {
  return streams.find((s) => s.se === state.se) ?? streams.findLast((s) => s.first_wave <= (state.wave ?? -1)) ??
    streams.find((s) => s.anchors.some((a) => a.reason === "slowest" && isShown(a.kernel))) ?? streams.at(0);
}

/**
 * A typical execution of some code, on the open engine if that has one.
 * @param {OpenStream} first
 * @param {Address[]} addresses
 * @param {(kernel: number) => boolean} isShown
 * @returns {Promise<{open: OpenStream, place: Place} | undefined>}
 */
export async function findExecution(first, addresses, isShown) {
  const { timeline } = first;
  const keys = new Set(addresses.map(addressKey));
  if (!timeline.code.some((entry) => entry.resolved && keys.has(addressKey(entry)))) return undefined;
  for (const stream of new Set([first.stream, ...timeline.streams])) {
    const open = stream === first.stream ? first : await OpenStream.load(timeline, stream);
    open.mark(addresses);
    const place = open.typicalMark((wave) => isShown(wave.kernel));
    if (place) return { open, place };
  }
  return undefined;
}
