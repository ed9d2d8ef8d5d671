import { addressKey, lookup, onSelectedLine, selectedRow, selectedRows } from "./code.js";
import { fill, h, svg } from "./dom.js";
import { brief, count, hex, percent, plural, shorten } from "./format.js";
import { groupBy } from "./lists.js";
import { colour } from "./palette.js";
import { lineHeight, Scroller, wrap } from "./scroller.js";
import { select } from "./state.js";
import { atCode, bar } from "./widgets.js";

/** An instruction, or a line of comment among them. @typedef {{row?: CodeRow, note?: string, style?: string}} Item */

const deepestBracket = 4;
const arrowTracks = 4;

/** @param {CodeRow} row */
function textOf(row) {
  if (row.target === undefined) return row.text;
  const taken = row.cost && row.taken !== undefined && row.taken < row.cost.hits ? `, taken ${percent(row.taken / row.cost.hits)}` : "";
  return `${row.text}  ; to ${hex(row.target)}${taken}`;
}

/**
 * @param {Loop} loop
 * @param {Kernel} kernel
 */
function describeLoop(loop, kernel) {
  const { trips, iteration_cycles: each } = loop;
  return [
    `Loop to ${hex(loop.end_pc)}`, trips.min === trips.max ? plural(trips.min, "trip") : `${count(trips.min)} to ${count(trips.max)} trips`,
    each.count > 0 && `${count(each.mean)} cycles each`, `${percent(loop.cycles / kernel.wave_time)} of wave time`,
  ].filter(Boolean).join(" · ");
}

/**
 * @param {Kernel} kernel
 * @param {KernelPart} code
 */
function itemsOf(kernel, code) {
  const loopsAt = groupBy(code.loops, (loop) => addressKey({ code_object: loop.code_object, pc: loop.start_pc }));
  /** @type {Item[]} */
  const items = [];
  if (code.rows_left_out > 0) items.push({ note: `The ${count(code.rows_left_out)} cheapest instructions that ran were left out`, style: "gap" });
  for (const row of code.rows) {
    if (row.function) items.push({ note: shorten(row.function, 300), style: "function" });
    if (row.skipped) items.push({ note: `⋯ ${plural(row.skipped, "instruction")} ${code.rows_left_out > 0 ? "not shown" : "that did not run"}`, style: "gap" });
    for (const loop of loopsAt.get(addressKey(row)) ?? []) items.push({ note: describeLoop(loop, kernel), style: "loop" });
    items.push({ row });
  }
  return items;
}

export class IsaPane {
  /** @type {Item[]} */
  #items = [];
  /** The places of the instructions among the items. @type {Map<string, number>} */
  #places = new Map();
  /** @type {KernelPart | undefined} */
  #code;
  /** @type {CodeRow | undefined} */
  #selected;
  /** @type {CodeRow | undefined} */
  #revealed;
  /** @type {Set<CodeRow>} */
  #matches = new Set();
  #most = 1;
  #overlay = svg("svg", { class: "overlay", "aria-hidden": "true" });
  #arrowColumn = h("span");
  #header = h("div", { class: "row header" }, h("span"), h("span", {}, "Address"), h("span", {}, "Cost"),
    ["Cycles", "Exposed", "Stall", "Hits"].map((name) => h("span", { class: "number" }, name)), this.#arrowColumn, h("span", {}, "Instruction"));
  /** @type {Scroller} */
  #scroller = new Scroller("Instructions", this.#header, (i) => this.#lines(i).length, (i) => this.#render(i), () => this.#paintOverlay());
  element = this.#scroller.element;

  constructor() {
    this.#scroller.canvas.append(this.#overlay);
  }

  focus() {
    this.element.focus();
  }

  /** @param {Set<CodeRow>} matches */
  mark(matches) {
    this.#matches = matches;
    this.#scroller.paint();
  }

  /**
   * @param {Kernel} kernel
   * @param {KernelPart} code
   */
  update(kernel, code) {
    const fresh = code !== this.#code;
    if (fresh) {
      this.#code = code;
      this.#items = itemsOf(kernel, code);
      this.#places = new Map(this.#items.flatMap(({ row }, i) => (row ? [[addressKey(row), i]] : [])));
      this.#most = code.rows.reduce((most, row) => Math.max(most, row.cost?.cycles ?? 0), 1);
      this.element.style.setProperty("--digits", String(Math.max(count(this.#most).length, 7)));
      this.element.style.setProperty("--hits", String(code.rows.reduce((most, row) => Math.max(most, count(row.cost?.hits ?? 0).length), 4)));
      this.element.style.setProperty("--address", String(Math.max(hex(code.rows[code.rows.length - 1].pc).length, 7)));
      this.#scroller.reset(this.#items.length);
    }
    this.#scroller.fit();
    this.#selected = selectedRow(code);
    const chosen = selectedRows(code);
    const costliest = (chosen.length > 0 ? chosen : code.rows).reduce((a, b) => ((b.cost?.exposed ?? 0) > (a.cost?.exposed ?? 0) ? b : a));
    if (chosen.length > 0 || fresh) this.#revealed = costliest;
    if (this.#revealed && (chosen.length > 0 || this.element.scrollTop === 0)) this.#scroller.reveal(this.#places.get(addressKey(this.#revealed)) ?? 0);
    this.#scroller.paint();
  }

  /** @param {number} i */
  #lines(i) {
    const { row } = this.#items[i];
    return row ? wrap(textOf(row), this.#scroller.columns) : [""];
  }

  /** @param {number} i */
  #render(i) {
    const { row, note, style } = this.#items[i];
    if (!row) return h("div", { class: `note ${style}` }, note);
    const { cost } = row;
    const classes = ["row", !cost && "unrun", row === this.#selected && "selected", onSelectedLine(row) && "related", this.#matches.has(row) && "match"];
    const text = this.#lines(i).join("\n");
    const mnemonic = text.search(/\s|$/);
    return h("div", { class: classes.filter(Boolean).join(" "), "data-pc": hex(row.pc), onclick: () => select(atCode(row)) },
      h("span"), h("span", { class: "muted" }, hex(row.pc)),
      h("span", {}, cost && bar(colour(row.kind), cost.cycles / this.#most, cost.exposed / this.#most)),
      [cost?.cycles, cost?.exposed, cost?.stall, cost?.hits].map((n) => h("span", { class: n ? "number" : "number muted" }, n !== undefined && count(n))),
      h("span"),
      h("span", { class: "text", style: { "--kind": colour(row.kind) } }, h("b", {}, text.slice(0, mnemonic)), text.slice(mnemonic)));
  }

  /** The middle of an instruction's first line. @param {{code_object: number | null, pc: number | null}} address */
  #y(address) {
    const place = this.#places.get(addressKey(address));
    return place === undefined ? undefined : this.#scroller.top(place) + lineHeight / 2;
  }

  #paintOverlay() {
    const code = this.#code;
    if (!code) return;
    const [above, below] = [this.element.scrollTop - 200, this.element.scrollTop + this.element.clientHeight + 200];
    const brackets = code.loops.map(({ code_object, start_pc, end_pc, depth }) => {
      const [top, bottom] = [this.#y({ code_object, pc: start_pc }), this.#y({ code_object, pc: end_pc })];
      const x = 0.5 + 4 * Math.min(depth, deepestBracket);
      return top !== undefined && bottom !== undefined && top < below && bottom > above && svg("path", { class: "bracket", d: `M22,${top} H${x} V${bottom} H22` });
    });
    fill(this.#overlay, brackets, this.#arrows(code, above, below));
  }

  /**
   * The arrows of the selected wait or load, or else of the costliest waits in view that can be told apart.
   * @param {KernelPart} code
   * @param {number} above
   * @param {number} below
   */
  #arrows(code, above, below) {
    const here = this.#selected && addressKey(this.#selected);
    const own = lookup(code).waits.get(here ?? "");
    // A row has room for one figure, so a load shows the wait that it holds up most.
    const charges = lookup(code).charges.get(here ?? "")?.toSorted((a, b) => b.cause.stall - a.cause.stall) ?? [];
    const chosen = own ? [own] : charges.slice(0, 1).map(({ wait }) => wait);
    const right = this.#arrowColumn.offsetLeft + this.#arrowColumn.offsetWidth - 2;
    /** @type {[number, number][][]} */
    const tracks = Array.from({ length: arrowTracks }, () => []);
    const labelled = new Set();
    const shapes = [];
    for (const wait of chosen.length > 0 ? chosen : code.waits) {
      const from = this.#y(wait);
      const heads = wait.causes.flatMap((cause) => {
        const y = this.#y(cause);
        return y === undefined || (cause.stall === 0 && chosen.length === 0) ? [] : [{ y, cause }];
      });
      if (from === undefined || heads.length === 0) continue;
      const [top, bottom] = [Math.min(from, ...heads.map(({ y }) => y)), Math.max(from, ...heads.map(({ y }) => y))];
      const track = tracks.findIndex((taken) => taken.every(([a, b]) => b < top || a > bottom));
      if (top > below || bottom < above || track < 0 || heads.some(({ y }) => labelled.has(y) && chosen.length === 0)) continue;
      tracks[track].push([top, bottom]);
      const x = this.#arrowColumn.offsetLeft + 2.5 + 4 * track;
      shapes.push(svg("g", { class: chosen.length > 0 ? "arrow chosen" : "arrow", "data-wait": hex(wait.pc) },
        svg("path", { d: `M${x},${top} V${bottom} M${x},${from} H${right - 3}` }), svg("circle", { cx: right - 3, cy: from, r: 2.5 }),
        heads.filter(({ y }) => !labelled.has(y) && labelled.add(y)).flatMap(({ y, cause }) => {
          const text = (cause.shared ? "≈" : "") + brief(cause.stall);
          const gap = 6 * text.length + 10;
          return [svg("path", { d: `M${x},${y} H${Math.max(right - gap, x)} M${right - 6},${y} H${right} m-4,-3 l4,3 l-4,3` }), svg("text", { x: right - 8, y: y + 3.5 }, text)];
        })));
    }
    return shapes.reverse();
  }
}
