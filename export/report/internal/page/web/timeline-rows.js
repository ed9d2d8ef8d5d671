// The timeline's rows, and what lies at a point of them.

import { count, cycles, hex, plural, shorten } from "./format.js";
import { firstIndex } from "./lists.js";
import { kinds } from "./palette.js";

/** @import { Lane, Span, Wave } from "./waves.js" */
/** @import { Tip } from "./tooltip.js" */

/**
 * A wave slot, or a pipe that all the slots of a SIMD share.
 * @typedef {{top: number, height: number, label: string, lanes: Lane[], pipe?: number}} Row
 */
/** @typedef {{simd: number, top: number, height: number}} Group */
/** @typedef {{rows: Row[], groups: Group[], height: number}} Layout */
/** @typedef {{row: Row, lane?: Lane, index?: number, wave?: Wave, span?: Span}} Hit */

const pipeIds = ["matrix", "valu", "salu", "lds", "vmem"];
const groupGap = 7;

/**
 * @param {Lane[]} lanes
 * @param {boolean} withPipes
 * @param {number} room the height to fill, if the rows need less
 * @returns {Layout}
 */
export function layOut(lanes, withPipes, room) {
  const simds = [...new Set(lanes.map((lane) => lane.simd))];
  const pipes = pipeIds.map((id) => kinds.findIndex((kind) => kind.id === id))
    .filter((kind) => withPipes && lanes[0].kindOf.includes(kind));
  const pipeHeight = Math.min(Math.max(Math.floor(room / (2 * lanes.length + simds.length * (pipes.length + 1))), 10), 18);
  const spare = room - simds.length * (pipes.length * pipeHeight + groupGap + 1);
  const laneHeight = Math.min(Math.max(Math.floor(spare / lanes.length), 15), 36);
  /** @type {Layout} */
  const layout = { rows: [], groups: [], height: 0 };
  const add = (/** @type {Omit<Row, "top">} */ row) => {
    layout.rows.push({ ...row, top: layout.height });
    layout.height += row.height;
  };
  for (const simd of simds) {
    const top = layout.height;
    const members = lanes.filter((lane) => lane.simd === simd);
    layout.height += Math.ceil(groupGap / 2);
    for (const lane of members) add({ height: laneHeight, label: `slot ${lane.slot}`, lanes: [lane] });
    for (const pipe of pipes) add({ height: pipeHeight, label: kinds[pipe].label, lanes: members, pipe });
    layout.height += Math.floor(groupGap / 2);
    layout.groups.push({ simd, top, height: layout.height - top });
  }
  return layout;
}

/**
 * The part of a layout that is scrolled into view, measured from the top of the view.
 * @param {Layout} layout
 * @param {number} scrolled
 * @param {number} room
 * @returns {Layout}
 */
export function inView(layout, scrolled, room) {
  const height = Math.max(Math.min(layout.height - scrolled, room), 1);
  /** @type {<T extends {top: number}>(item: T) => T} */
  const shifted = (item) => ({ ...item, top: item.top - scrolled });
  // Whole groups, since a pipe's row is drawn from the slots above it.
  const groups = layout.groups.map(shifted).filter((group) => group.top < height && group.top + group.height > 0);
  return { groups, height, rows: layout.rows.filter((row) => groups.some(({ simd }) => simd === row.lanes[0].simd)).map(shifted) };
}

/**
 * @template {{begin: number, end: number}} T
 * @param {T[]} items in order of time
 * @param {number} time
 * @param {number} slack
 */
function during(items, time, slack) {
  const item = items[firstIndex(items.length, (i) => items[i].begin > time + slack) - 1];
  return item && time - slack <= item.end ? item : undefined;
}

/**
 * @param {Layout} layout
 * @param {number} y
 * @param {number} time
 * @param {number} slack how many cycles the pointer may be off
 * @returns {Hit | undefined}
 */
export function hitTest(layout, y, time, slack) {
  const row = layout.rows.find((r) => y >= r.top && y < r.top + r.height);
  if (!row) return undefined;
  if (row.pipe !== undefined) return hitPipe(row, time, slack);
  const [lane] = row.lanes;
  const before = lane.indexAt(time);
  const index = [before, before + 1].find((i) => lane.time[i] - slack <= time && time <= lane.end[i] + slack);
  if (index !== undefined) return { row, lane, index, wave: lane.waveOf(index) };
  return { row, lane, wave: during(lane.waves, time, slack), span: during(lane.spans, time, slack) };
}

/**
 * @param {Row} row
 * @param {number} time
 * @param {number} slack
 * @returns {Hit}
 */
function hitPipe(row, time, slack) {
  const lookBack = 32;
  for (const lane of row.lanes) {
    const last = lane.indexAt(time);
    for (let index = last; index >= Math.max(last - lookBack, 0); index--) {
      const holds = lane.time[index] + lane.stall[index] <= time + slack && time - slack <= lane.pipeEnd(index);
      if (holds && lane.kindOf[lane.code[index]] === row.pipe) return { row, lane, index, wave: lane.waveOf(index) };
    }
  }
  return { row };
}

/** @param {Wave} wave */
export function waveName(wave) {
  return `wave ${wave.id} (SIMD ${wave.lane.simd}, slot ${wave.lane.slot})`;
}

/**
 * @param {Hit | undefined} hit
 * @param {Timeline} timeline
 * @param {(code: TimelineCode) => string} sourceOf
 * @param {string[]} loads names what it waited for
 * @returns {Tip | undefined}
 */
export function describeHit(hit, timeline, sourceOf, loads) {
  const { lane, index, wave, span } = hit ?? {};
  const life = wave && `${cycles(wave.end - wave.begin)}${wave.complete ? "" : " until the trace ends"}`;
  if (lane && wave && index !== undefined) {
    const code = timeline.code[lane.code[index]];
    const source = sourceOf(code);
    return {
      title: code.resolved ? code.text : `${code.text} instruction, address unknown`,
      rows: [
        code.resolved && ["Address", hex(code.pc)],
        source !== "" && ["Source", source],
        ["Reached at", `cycle ${count(lane.time[index])}`],
        ["Stall", cycles(lane.stall[index])],
        loads.length > 0 && ["Waited for", loads.join(", or ")],
        ["Issue", cycles(lane.end[index] - lane.time[index] - lane.stall[index])],
        code.matrix_cycles !== undefined && ["Matrix pipe", cycles(code.matrix_cycles)],
        ["In", `${waveName(wave)}, lives ${life}`],
      ],
    };
  }
  const item = wave ?? span;
  if (!item) return undefined;
  /** @type {Tip["rows"]} */
  const rows = [["Kernel", shorten(timeline.kernels[item.kernel].name, 70)], ["Begins at", `cycle ${count(item.begin)}`]];
  if (wave) {
    const kept = wave.kept < wave.instructions ? `, ${count(wave.kept)} of them kept` : "";
    return { title: waveName(wave), rows: [...rows, ["Lifetime", life ?? ""], ["Instructions", count(wave.instructions) + kept]] };
  }
  return {
    title: span?.waves === 1 ? "A wave" : `${plural(span?.waves ?? 0, "wave")}, one after another`,
    rows: [...rows, ["Lasts", cycles(item.end - item.begin)]],
    note: "The report has no instructions here.",
  };
}
