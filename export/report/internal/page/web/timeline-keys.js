// Where the keys lead on the timeline. Only Up and Down leave a selected wave.

/** @import { OpenStream, Place } from "./timeline-stream.js" */
/** @import { Wave } from "./waves.js" */

/**
 * The selected wave and execution, and the time that the view starts at.
 * @typedef {{open: OpenStream, wave?: Wave, place?: Place, edge: number}} Cursor
 */

/**
 * The wave's instruction at the left edge, or the nearest that it has.
 * @param {Wave} wave
 * @param {number} edge
 */
const entryOf = ({ lane, first, kept }, edge) => Math.min(Math.max(lane.indexAt(edge), first), first + kept - 1);

/**
 * The next or previous instruction. A text says why there is none.
 * @param {Cursor} cursor
 * @param {number} step
 * @returns {Place | string | undefined}
 */
export function along({ open, wave, place, edge }, step) {
  if (!wave) return open.firstAfter(edge);
  const index = place ? place.index + step : entryOf(wave, edge);
  return index >= wave.first && index < wave.first + wave.kept ? { lane: wave.lane, index } : `The report has no ${step > 0 ? "later" : "earlier"} instruction of this wave.`;
}

/**
 * The next or previous execution of the selected code. A text says why there is none.
 * @param {Cursor} cursor
 * @param {number} step
 * @returns {Place | string}
 */
export function nextExecution({ open, wave, place, edge }, step) {
  const none = `No ${place ? (step > 0 ? "later " : "earlier ") : ""}execution of the selected code`;
  if (!wave) return open.nextMark(edge, step) ?? open.nextMark(edge, -step) ?? `${none} on this engine.`;
  const marks = step > 0 ? open.marksOf(wave) : open.marksOf(wave).reverse();
  const from = place?.index ?? entryOf(wave, edge) - step;
  const index = marks.find((mark) => (mark - from) * step > 0) ?? (place ? undefined : marks.at(-1));
  return index === undefined ? `${none} in this wave.` : { lane: wave.lane, index };
}
