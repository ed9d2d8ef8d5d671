// Pieces of the views that are made of cards.

import { button, fill, h, refill } from "./dom.js";
import { baseName, count, hex, shorten } from "./format.js";
import { colour } from "./palette.js";
import { afresh, jump, remember, state, without } from "./state.js";

/** @import { Child } from "./dom.js" */
/** @import { State } from "./state.js" */

/** The classes of package analysis, with their labels and colours. @type {Record<string, [string, string] | undefined>} */
const classes = {
  vector_memory: ["Vector memory", "vmem"], lds: ["LDS", "lds"], scalar_memory: ["Scalar memory", "smem"],
  barrier: ["Barrier", "barrier"], matrix: ["Matrix", "matrix"], alu: ["Other ALU", "valu"],
  other: ["Other", "other"], idle: ["Idle", "salu"], unknown: ["Unknown", "wait"],
};

/** @param {string} name */
export const classLabel = (name) => classes[name]?.[0] ?? name;

/** @param {string} name */
export const classColour = (name) => colour(classes[name]?.[1] ?? "other");

/**
 * A view that is built afresh for each kernel and dispatch.
 * @param {(context: Context) => Child[] | Promise<Child[]>} render
 * @returns {View}
 */
export function cardView(render) {
  const element = h("div", { class: "cards" });
  /** @type {unknown} */
  let shown;
  let settings = "";
  return {
    element,
    async update(context) {
      const subject = context.run ?? context.dispatch ?? context.trace;
      if (subject !== shown) element.parentElement?.scrollTo(0, 0);
      // The history can bring back other settings of the same subject.
      const now = [state.counters, state.unfolded, state.variant].join();
      if (subject !== shown || now !== settings) refill(element, await render(context));
      [shown, settings] = [subject, now];
      if (state.card) document.getElementById(state.card)?.scrollIntoView();
    },
  };
}

/**
 * @param {string} id
 * @param {"wide" | "half"} size
 * @param {string} title
 * @param {string} caption says what the figures mean
 * @param {(Child | Child[])[]} content
 */
export function card(id, size, title, caption, ...content) {
  return h("section", { id, class: `card ${size}` }, h("h2", {}, title), caption && h("p", { class: "caption" }, caption), ...content);
}

/** @param {string} text */
export const empty = (text) => h("p", { class: "empty" }, text);

/**
 * @param {string} id
 * @param {string} label
 * @param {string} value
 * @param {string} unit
 * @param {string} note
 */
export function tile(id, label, value, unit, note) {
  return h("div", { id, class: "tile" }, h("span", {}, label), h("div", {}, h("b", {}, value), " ", unit), h("small", {}, note));
}

/**
 * @param {string[]} headings One that begins with ">" is over numbers, and one with "*" takes the spare width.
 * @param {(Child | Child[])[][]} rows
 */
export function table(headings, rows) {
  const styles = headings.map((heading) => ({ ">": "number", "*": "fill" })[heading[0]]);
  const titles = headings.map((heading, i) => rows.some((cells) => cells[i]) && heading.replace(/^[>*]/, ""));
  return h("div", { class: "table" }, h("table", {},
    h("thead", {}, h("tr", {}, titles.map((title, i) => h("th", { class: styles[i] }, h("span", {}, title))))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell, i) => h("td", { class: styles[i] }, cell)))))));
}

/**
 * Shows the first few of some items, and a button for the rest.
 * @template T
 * @param {string} name by which the URL remembers that they are all shown
 * @param {T[]} items
 * @param {number} few
 * @param {(shown: T[]) => Child} render
 */
export function foldable(name, items, few, render) {
  const unfolded = () => state.unfolded?.split(".") ?? [];
  const whole = items.length <= few || unfolded().includes(name);
  const element = h("div", { class: "foldable" }, render(whole ? items : items.slice(0, few)), !whole && button(`Show all ${count(items.length)}`, "", () => {
    remember({ unfolded: [...unfolded(), name].join(".") });
    fill(element, render(items));
  }));
  return element;
}

/**
 * @template T
 * @param {string} name
 * @param {string[]} headings
 * @param {T[]} items
 * @param {number} few
 * @param {(item: T) => (Child | Child[])[]} cells
 */
export function longTable(name, headings, items, few, cells) {
  return foldable(name, items, few, (shown) => table(headings, shown.map(cells)));
}

/**
 * A pale bar with a solid part. Both are fractions of the full width.
 * @param {string} paint
 * @param {number} whole
 * @param {number} [solid]
 */
export function bar(paint, whole, solid = whole) {
  const width = (/** @type {number} */ fraction) => ({ width: `${100 * Math.min(fraction || 0, 1)}%`, background: paint });
  return h("span", { class: "bar" }, h("i", { class: "pale", style: width(whole) }), h("i", { style: width(solid) }));
}

/**
 * @param {string} paint a colour, or the name of a pattern in base.css
 * @param {string} label
 */
export function key(paint, label) {
  const swatch = paint.startsWith("var(") ? h("i", { style: { background: paint } }) : h("i", { class: paint });
  return h("span", { class: "key" }, swatch, label);
}

/** @param {(Child | Child[])[]} keys */
export const legend = (...keys) => h("div", { class: "legend" }, ...keys);

/**
 * @param {Child} text
 * @param {State} changes
 */
export function link(text, changes) {
  return h("button", { type: "button", class: "link", onclick: () => jump(changes) }, text);
}

/**
 * The selection of another trace of a comparison, with the same kernel unless one is given.
 * @param {Context} context
 * @param {number} place
 * @param {number | null} [id]
 * @returns {State}
 */
export function toTrace({ index, trace, kernel }, place, id) {
  const same = index.traces[place].kernels.find((k) => k.counterpart !== null && k.counterpart === kernel?.counterpart);
  return { ...afresh, trace: place, variant: place || index.traces.indexOf(trace) || state.variant, kernel: id ?? same?.kernel_id, dispatch: undefined };
}

/** @param {Notice} notice */
export const noticePlace = ({ dispatch, se }) => [dispatch !== null && `dispatch ${dispatch}`, se !== null && `SE ${se}`].filter(Boolean).join(", ");

/**
 * The selection of an instruction.
 * @param {Address} address
 * @returns {State}
 */
export const atCode = ({ code_object, pc }) => ({ ...without.code, object: code_object, pc });

/** Leads to a typical execution of the selected code, which the timeline finds. @type {State} */
export const onTimeline = { view: "timeline", ...without.time };

/**
 * An address that leads to the listing.
 * @param {Address} address
 * @param {string} [text]
 */
export function codeLink(address, text = hex(address.pc)) {
  return link(h("code", {}, text), { ...atCode(address), view: "listing" });
}

/** @param {{code_object: number, start_pc: number, end_pc: number}} range */
export function rangeLink({ code_object, start_pc, end_pc }) {
  return codeLink({ code_object, pc: start_pc }, `${hex(start_pc)}–${hex(end_pc)}`);
}

/** @param {string} source an inline stack, as in "a.h:3 -> b.hip:40" */
export const innermost = (source) => baseName(source.split(" -> ")[0]);

/**
 * @param {KernelPart} code
 * @param {CodeRow | undefined} row
 */
export function sourceLabel(code, row) {
  const [frame] = row?.frames ?? [];
  return frame ? `${baseName(code.files[frame[0]].path)}:${frame[1]}` : "";
}

/** @param {Limit} limit */
export function limiters(limit) {
  /** @type {Record<string, string | undefined>} */
  const names = { slots: "wave slots", vgprs: "VGPRs", sgprs: "SGPRs", lds: "LDS", workgroups: "workgroup count", workgroup_size: "workgroup size" };
  return limit.limiters.map((name) => names[name] ?? name).join(" and ");
}

/**
 * Names a compute unit, or on Radeon GPUs a workgroup processor.
 * @param {Dispatch | undefined} dispatch
 * @param {{se: number, sa: number, cu: number}} unit
 */
export function unitName(dispatch, { se, sa, cu }) {
  return dispatch?.has_wgp ? `SE ${se}, SA ${sa}, WGP ${cu}` : `SE ${se}, CU ${cu}`;
}

/** @param {number} waves */
export const wavesPerSIMD = (waves) => String(Number(waves.toFixed(2)));

/**
 * @param {Trace} trace
 * @param {number} id
 */
export const kernelName = (trace, id) => trace.kernels.find((kernel) => kernel.kernel_id === id)?.kernel ?? "unknown kernel";

/**
 * A kernel's name, after whatever tells it from its namesakes.
 * @param {Trace} trace
 * @param {Kernel} kernel
 * @param {number} width
 */
export function kernelLabel(trace, kernel, width) {
  const namesakes = trace.kernels.filter((k) => k !== kernel && k.kernel === kernel.kernel);
  const marks = [
    namesakes.some((k) => k.process !== kernel.process) && processName(trace, kernel.process), namesakes.some((k) => k.agent !== kernel.agent) && `agent ${kernel.agent}`,
    namesakes.some((k) => k.process === kernel.process && k.agent === kernel.agent) && `code object ${kernel.code_object}, ${hex(kernel.pc)}`,
  ].filter(Boolean);
  return (marks.length > 0 ? `${marks.join(", ")}: ` : "") + shorten(kernel.kernel, width);
}

/** @type {WeakMap<Trace, string[]>} */
const processesOf = new WeakMap();

/**
 * As little of the end of a process's path as no other process has.
 * @param {Trace} trace
 * @param {string} process
 */
function processName(trace, process) {
  const all = processesOf.get(trace) ?? [...new Set(trace.dispatches.map((d) => d.process))];
  processesOf.set(trace, all);
  const ends = [...process.matchAll(/[/\\]/g)].map((slash) => process.slice(slash.index)).reverse();
  return ends.find((end) => all.every((other) => other === process || !other.endsWith(end)))?.slice(1) ?? process;
}

/**
 * A dispatch's number, and whatever else tells it from the trace's others.
 * @param {Trace} trace
 * @returns {(dispatch: Dispatch) => string}
 */
export function dispatchNamer(trace) {
  const { dispatches } = trace;
  const processes = dispatches.some((d) => d.process !== dispatches[0].process);
  const agents = dispatches.some((d) => d.agent !== dispatches[0].agent);
  return (d) => [String(d.dispatch), agents && `agent ${d.agent}`, processes && processName(trace, d.process)].filter(Boolean).join(", ");
}

/**
 * A handle that resizes the pane before it, by pointer or arrow keys.
 * @param {"width" | "height"} dimension
 */
export function splitter(dimension) {
  const across = dimension === "width";
  const pane = () => /** @type {HTMLElement} */ (handle.previousElementSibling);
  const resize = (/** @type {number} */ size) => {
    const share = size / (handle.parentElement?.getBoundingClientRect()[dimension] ?? size);
    pane().style.flex = `0 0 ${100 * Math.min(Math.max(share, 0.15), 0.9)}%`;
  };
  /** @type {HTMLElement} */
  const handle = h("div", {
    class: `splitter ${dimension}`, role: "separator", tabindex: 0, "aria-label": "Resize", "aria-orientation": across ? "vertical" : "horizontal",
    onpointerdown: (/** @type {PointerEvent} */ event) => {
      event.preventDefault();
      handle.setPointerCapture(event.pointerId);
    },
    onpointermove: (/** @type {PointerEvent} */ event) => {
      const box = pane().getBoundingClientRect();
      if (handle.hasPointerCapture(event.pointerId)) resize(across ? event.clientX - box.left : event.clientY - box.top);
    },
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      const step = { ArrowLeft: -30, ArrowUp: -30, ArrowRight: 30, ArrowDown: 30 }[event.key];
      if (!step) return;
      event.stopPropagation();
      resize(pane().getBoundingClientRect()[dimension] + step);
    },
  });
  return handle;
}
