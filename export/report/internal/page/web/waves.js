// Unpacks one stream of the timeline. detail/pack.go describes the format.

import { firstIndex } from "./lists.js";
import { kinds } from "./palette.js";

/** @typedef {{begin: number, end: number, waves: number, kernel: number}} Span */
/**
 * @typedef {object} Wave
 * @property {number} id
 * @property {Lane} lane
 * @property {number} kernel
 * @property {number} workgroup
 * @property {boolean} complete
 * @property {number} begin
 * @property {number} end
 * @property {number} instructions
 * @property {number} kept
 * @property {number} causesAt where its waits' causes are in the stream's bytes
 * @property {number} first the place of its first kept instruction in the lane's columns
 */
/**
 * What a wait was for: the latest memory instruction of a kind, some instructions back, and how many more of its kind may have finished later.
 * @typedef {{code: number, back: number, alike: number}} Awaited
 */

/**
 * Returns a function that reads the next zigzag varint. Times outgrow 32 bits, so it does not shift.
 * @param {Uint8Array} bytes
 * @param {{at: number}} cursor
 */
function reader(bytes, cursor) {
  return () => {
    const first = bytes[cursor.at++];
    let value = (first & 127) >> 1;
    for (let byte = first, scale = 64; byte > 127; scale *= 128) {
      byte = bytes[cursor.at++];
      value += (byte & 127) * scale;
    }
    return first & 1 ? -value - 1 : value;
  };
}

/** Sums hold, for each kind, the cycles that waves spent in it, and then the cycles that it held its pipe. */
export const sumCount = 2 * kinds.length;

/** Sums are stored before every this many instructions. */
const stride = 16;

/** One wave slot. Its waves follow each other, so its instructions are one sequence in time. */
export class Lane {
  /** @type {Span[]} */
  spans = [];
  /** @type {Wave[]} */
  waves = [];
  /** When its waves carry their workgroups' critical paths. @type {{begin: number, end: number}[]} */
  legs = [];
  length = 0;
  time = new Float64Array();
  end = new Float64Array();
  stall = new Uint32Array();
  code = new Uint32Array();
  #sums = new Float64Array();
  /** For each stored sum, the time by which all that it counts is over. */
  #settled = new Float64Array();

  /**
   * @param {number} simd
   * @param {number} slot
   * @param {Uint8Array} kindOf indexed by code
   * @param {Uint16Array} matrixCycles indexed by code
   */
  constructor(simd, slot, kindOf, matrixCycles) {
    this.simd = simd;
    this.slot = slot;
    this.kindOf = kindOf;
    this.matrixCycles = matrixCycles;
  }

  allocate() {
    this.time = new Float64Array(this.length);
    this.end = new Float64Array(this.length);
    this.stall = new Uint32Array(this.length);
    this.code = new Uint32Array(this.length);
  }

  storeSums() {
    const running = new Float64Array(sumCount);
    this.#settled = new Float64Array(Math.floor(this.length / stride) + 1);
    this.#sums = new Float64Array(this.#settled.length * sumCount);
    for (let block = 1; block < this.#settled.length; block++) {
      this.#settled[block] = Math.max(this.#settled[block - 1], this.#add(running, (block - 1) * stride, block * stride, Infinity));
      this.#sums.set(running, block * sumCount);
    }
  }

  /**
   * When an instruction gives way to the next, which may be before it has finished issuing.
   * @param {number} i
   */
  visibleEnd(i) {
    return i + 1 < this.length ? Math.min(this.end[i], this.time[i + 1]) : this.end[i];
  }

  /**
   * Where the idle time before an instruction begins.
   * @param {number} i
   */
  idleFrom(i) {
    const { first, begin, kept, instructions } = this.waveOf(i);
    // In a clipped wave, a gap can be time that was not kept.
    return kept < instructions ? this.time[i] : Math.min(i > first ? this.end[i - 1] : begin, this.time[i]);
  }

  /**
   * When an instruction frees its pipe.
   * @param {number} i
   */
  pipeEnd(i) {
    const held = this.matrixCycles[this.code[i]];
    return held > 0 ? this.time[i] + this.stall[i] + held : this.end[i];
  }

  /**
   * The last instruction that begins at or before a time, or -1.
   * @param {number} time
   */
  indexAt(time) {
    // Not firstIndex: this runs for every column of every frame, where a callback is dear.
    let low = 0;
    for (let high = this.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.time[middle] > time) high = middle;
      else low = middle + 1;
    }
    return low - 1;
  }

  /** @param {number} i */
  waveOf(i) {
    return this.waves[firstIndex(this.waves.length, (w) => this.waves[w].first > i) - 1];
  }

  /**
   * Sets sums to their values from the lane's beginning to a time.
   * @param {number} time
   * @param {Float64Array} sums
   */
  sumsAt(time, sums) {
    const count = this.indexAt(time) + 1;
    let block = Math.floor(count / stride);
    while (block > 0 && this.#settled[block] > time) block--;
    for (let k = 0; k < sumCount; k++) sums[k] = this.#sums[block * sumCount + k];
    this.#add(sums, block * stride, count, time);
  }

  /**
   * Adds what some instructions take up to a time, and returns when they are all over.
   * @param {Float64Array} sums
   * @param {number} first
   * @param {number} last
   * @param {number} until
   */
  #add(sums, first, last, until) {
    let over = 0;
    for (let i = first; i < last; i++) {
      const kind = this.kindOf[this.code[i]];
      const visibleEnd = this.visibleEnd(i);
      const pipeEnd = this.pipeEnd(i);
      sums[kind] += Math.max(Math.min(visibleEnd, until) - this.time[i], 0);
      sums[kinds.length + kind] += Math.max(Math.min(pipeEnd, until) - this.time[i] - this.stall[i], 0);
      over = Math.max(over, visibleEnd, pipeEnd);
    }
    return over;
  }
}

const causeValues = 4;

/**
 * Reads what one execution of a wait was for. Few are ever asked for, so they stay packed.
 * @param {Uint8Array} bytes
 * @param {Wave} wave
 * @param {number} index in the wave's lane
 */
export function readCauses(bytes, wave, index) {
  const next = reader(bytes, { at: wave.causesAt });
  /** @type {Awaited[]} */
  const causes = [];
  for (let n = next(), wait = wave.first; n > 0 && wait <= index; n--) {
    wait += next();
    const cause = { code: wave.lane.code[index] + next(), back: next(), alike: next() };
    if (wait === index) causes.push(cause);
  }
  return causes;
}

/**
 * @param {Uint8Array} bytes
 * @param {TimelineCode[]} code
 * @returns {{lanes: Lane[], waves: Map<number, Wave>}}
 */
export function unpack(bytes, code) {
  const kindOf = Uint8Array.from(code, (entry) => kinds.findIndex((kind) => kind.id === entry.kind));
  const matrixCycles = Uint16Array.from(code, (entry) => entry.matrix_cycles ?? 0);
  const cursor = { at: 0 };
  const next = reader(bytes, cursor);

  /** @type {Map<number, Lane>} */
  const lanes = new Map();
  for (let n = next(); n > 0; n--) {
    const lane = new Lane(next(), next(), kindOf, matrixCycles);
    lanes.set(lane.simd * 256 + lane.slot, lane);
    for (let spans = next(), end = 0; spans > 0; spans--) {
      const begin = end + next();
      end = begin + next();
      lane.spans.push({ begin, end, waves: next(), kernel: next() });
    }
  }

  /** @type {Map<number, Wave>} */
  const waves = new Map();
  for (let n = next(), id = 0, begin = 0; n > 0; n--) {
    id += next();
    const lane = /** @type {Lane} */ (lanes.get(next() * 256 + next()));
    const [kernel, workgroup, complete] = [next(), next(), next() === 1];
    begin += next();
    const wave = { id, lane, kernel, workgroup, complete, begin, end: begin + next(), instructions: next(), kept: next(), first: lane.length, causesAt: 0 };
    for (let legs = next(), end = begin; legs > 0; legs--) {
      const from = end + next();
      end = from + next();
      lane.legs.push({ begin: from, end });
    }
    lane.length += wave.kept;
    lane.waves.push(wave);
    waves.set(id, wave);
  }

  const sizes = [next(), next(), next(), next(), next()];
  const [nextCode, nextGap, nextStall, nextIssue] = sizes.slice(0, -1).map((size) => {
    const column = reader(bytes, { at: cursor.at });
    cursor.at += size;
    return column;
  });
  for (const wave of waves.values()) {
    wave.causesAt = cursor.at;
    for (let values = causeValues * next(); values > 0; values--) next();
  }
  for (const lane of lanes.values()) lane.allocate();
  for (const { lane, first, kept, begin } of waves.values()) {
    for (let i = first, index = 0, end = begin; i < first + kept; i++) {
      const time = end + nextGap();
      const stall = nextStall();
      index += nextCode();
      end = time + stall + nextIssue();
      lane.code[i] = index;
      lane.time[i] = time;
      lane.stall[i] = Math.min(stall, 2 ** 32 - 1);
      lane.end[i] = end;
    }
  }
  for (const lane of lanes.values()) lane.storeSums();
  return { lanes: [...lanes.values()], waves };
}
