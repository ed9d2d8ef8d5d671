// One stream, unpacked, and the ways of moving through it.

import { addressKey } from "./code.js";
import { firstIndex } from "./lists.js";
import { loadBytes } from "./parts.js";
import { readCauses, unpack } from "./waves.js";

/** @import { Lane, Wave } from "./waves.js" */

/** One execution of an instruction. @typedef {{lane: Lane, index: number}} Place */
/** What a wait was for, with its place if that was kept. @typedef {{code: TimelineCode, alike: number, place?: Place}} Load */

export class OpenStream {
  /** The executions of the selected code. @type {Map<Lane, number[]>} */
  marks = new Map();
  #marked = "";

  /**
   * @param {Timeline} timeline
   * @param {TimelineStream} stream
   * @param {Uint8Array} bytes
   */
  constructor(timeline, stream, bytes) {
    this.timeline = timeline;
    this.stream = stream;
    this.bytes = bytes;
    const { lanes, waves } = unpack(bytes, timeline.code);
    this.lanes = lanes;
    this.waves = waves;
  }

  /**
   * @param {Timeline} timeline
   * @param {TimelineStream} stream
   */
  static async load(timeline, stream) {
    return new OpenStream(timeline, stream, await loadBytes(stream.part));
  }

  /** @param {Address[]} addresses */
  mark(addresses) {
    const keys = new Set(addresses.map(addressKey));
    const signature = [...keys].join();
    if (signature === this.#marked) return;
    this.#marked = signature;
    const wanted = Uint8Array.from(this.timeline.code, (code) => Number(code.resolved && keys.has(addressKey(code))));
    this.marks = new Map(this.lanes.map((lane) => {
      const found = [];
      for (let i = 0; keys.size > 0 && i < lane.length; i++) if (wanted[lane.code[i]]) found.push(i);
      return [lane, found];
    }));
  }

  /**
   * The marked execution of any wave that follows or precedes a time.
   * @param {number} time
   * @param {number} direction 1 or -1
   * @returns {Place | undefined}
   */
  nextMark(time, direction) {
    const places = [...this.marks].flatMap(([lane, marks]) => {
      const after = firstIndex(marks.length, (m) => lane.time[marks[m]] >= time);
      const index = marks[direction > 0 ? after : after - 1];
      return index === undefined ? [] : [{ lane, index }];
    });
    return places.sort((a, b) => direction * (a.lane.time[a.index] - b.lane.time[b.index]))[0];
  }

  /**
   * A wave's marked executions, as places in its lane.
   * @param {Wave} wave
   */
  marksOf({ lane, first, kept }) {
    return this.marks.get(lane)?.filter((index) => index >= first && index < first + kept) ?? [];
  }

  /**
   * The marked execution that stands for their cost: half of their time is in longer ones.
   * @param {(wave: Wave) => boolean} counts
   * @returns {Place | undefined}
   */
  typicalMark(counts) {
    const places = [...this.marks].flatMap(([lane, marks]) => marks.filter((index) => counts(lane.waveOf(index)))
      .map((index) => ({ lane, index, length: lane.end[index] - lane.idleFrom(index) }))).sort((a, b) => b.length - a.length);
    let half = places.reduce((sum, place) => sum + place.length, 0) / 2;
    return places.find((place) => (half -= place.length) <= 0);
  }

  /**
   * What an execution waited for.
   * @param {Place} place
   * @returns {Load[]}
   */
  loadsOf({ lane, index }) {
    const wave = lane.waveOf(index);
    const window = this.stream.windows.findLast(([begin]) => begin <= lane.end[index]);
    return readCauses(this.bytes, wave, index).map(({ code, back, alike }) => {
      // Counting back is right only within one window.
      const at = index - back;
      const kept = at >= wave.first && lane.end[at] >= (window?.[0] ?? 0) && lane.code[at] === code;
      return { code: this.timeline.code[code], alike, place: kept ? { lane, index: at } : undefined };
    });
  }

  /**
   * What the nearest lane above or below another was doing at a time.
   * @param {Lane} from
   * @param {number} direction
   * @param {number} time
   * @returns {Place | undefined}
   */
  beside(from, direction, time) {
    for (let l = this.lanes.indexOf(from) + direction; l >= 0 && l < this.lanes.length; l += direction) {
      const lane = this.lanes[l];
      const index = lane.indexAt(time);
      if (index >= 0 && time <= lane.waveOf(index).end) return { lane, index };
    }
    return undefined;
  }

  /**
   * The first instruction of any lane after a time.
   * @param {number} time
   * @returns {Place | undefined}
   */
  firstAfter(time) {
    const places = this.lanes.map((lane) => ({ lane, index: lane.indexAt(time) + 1 })).filter(({ lane, index }) => index < lane.length);
    return places.sort((a, b) => a.lane.time[a.index] - b.lane.time[b.index])[0];
  }

  /**
   * The part of a wave's life whose instructions were kept.
   * @param {Wave} wave
   * @returns {[number, number]}
   */
  keptSpan({ lane, first, kept, instructions, begin, end }) {
    return kept === instructions ? [begin, end] : [lane.time[first], lane.end[first + kept - 1]];
  }
}
