import { h } from "./dom.js";
import { firstIndex } from "./lists.js";

export const lineHeight = 18;

/**
 * Breaks text into lines of at most some characters, at spaces where it can. Later lines are indented.
 * @param {string} text
 * @param {number} width
 */
export function wrap(text, width) {
  const indent = " ".repeat(Math.min(text.search(/\S|$/) + 2, width >> 1));
  const lines = [];
  while (text.length > width) {
    const space = text.lastIndexOf(" ", width);
    const cut = space > indent.length ? space : width;
    lines.push(text.slice(0, cut));
    text = indent + text.slice(cut).trimStart();
  }
  return [...lines, text];
}

/**
 * @typedef {object} Rows
 * @property {(row: number) => number} lines
 * @property {(row: number) => HTMLElement} render
 * @property {(row: number) => (string | false | undefined)[]} classes which follow the selection
 * @property {(row: number) => string} text what copying it gives
 * @property {() => void} [painted]
 */

/** Whether a click is the end of a drag over text. */
export const selectsText = () => getSelection()?.isCollapsed === false;

/**
 * A list of rows of whole lines of monospaced text. Only those in view are in the document.
 * A row stays the same element while it is, so that its text can be selected.
 */
export class Scroller {
  /** What a row can be drawn over. It is as tall as all the rows. */
  canvas = h("div", { class: "rows" });
  #visible = h("div");
  /** @type {Map<number, HTMLElement>} */
  #elements = new Map();
  #tops = [0];
  #count = 0;
  #width = 0;
  /** How many characters fit in the last column, and in a whole row. */
  columns = 80;
  allColumns = 80;

  /**
   * @param {string} label
   * @param {HTMLElement} header laid out like a row; its last cell is the one that wraps
   * @param {Rows} rows
   */
  constructor(label, header, rows) {
    this.header = header;
    this.rows = rows;
    this.canvas.append(this.#visible);
    this.element = h("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": label, "data-scroll": label, onscroll: () => this.paint() }, header, this.canvas);
    new ResizeObserver(() => this.fit()).observe(this.element);
    document.addEventListener("copy", (event) => this.#copy(event));
  }

  /** The rows that a selection of text starts and ends in. */
  #selectedEnds() {
    const { anchorNode = null, focusNode = null } = (selectsText() && getSelection()) || {};
    return [anchorNode, focusNode].map((node) => [...this.#elements].find(([, element]) => element.contains(node))?.[0]);
  }

  /** Several rows are copied whole and unwrapped, with those that are out of view. @param {ClipboardEvent} event */
  #copy(event) {
    const [anchor, focus] = this.#selectedEnds();
    if (anchor === undefined || focus === undefined || anchor === focus) return;
    const lines = Array.from({ length: Math.abs(focus - anchor) + 1 }, (_, i) => this.rows.text(Math.min(anchor, focus) + i));
    event.clipboardData?.setData("text/plain", lines.join("\n") + "\n");
    event.preventDefault();
  }

  /** Lays the rows out again if the width has changed, keeping the first in view. */
  fit() {
    if (this.element.clientWidth !== 0 && this.element.clientWidth !== this.#width) {
      const first = this.#rowAt(this.element.scrollTop);
      this.reset(this.#count);
      this.element.scrollTop = this.#tops[first] ?? 0;
    }
    this.paint();
  }

  /** @param {number} count */
  reset(count) {
    const sample = h("span", { class: "sample" }, "m".repeat(50));
    this.canvas.append(sample);
    const letter = sample.getBoundingClientRect().width / 50 || 7;
    sample.remove();
    this.#width = this.element.clientWidth;
    this.columns = Math.max(Math.floor(((this.header.lastElementChild?.clientWidth ?? 0) - 6) / letter), 20);
    this.allColumns = Math.max(Math.floor((this.#width - 36) / letter), 20);
    this.#count = count;
    this.#elements.clear();
    this.#visible.replaceChildren();
    this.#tops = [0];
    for (let row = 0; row < count; row++) this.#tops.push(this.#tops[row] + this.rows.lines(row) * lineHeight);
    this.canvas.style.height = `${this.#tops[count]}px`;
  }

  /** @param {number} row */
  top(row) {
    return this.#tops[row];
  }

  /** @param {number} y */
  #rowAt(y) {
    return firstIndex(this.#count, (row) => this.#tops[row + 1] > y);
  }

  paint() {
    const { scrollTop, clientHeight } = this.element;
    const margin = 200;
    const wanted = new Set(this.#selectedEnds().filter((row) => row !== undefined));
    for (let row = this.#rowAt(scrollTop - margin); row < this.#count && this.#tops[row] < scrollTop + clientHeight + margin; row++) wanted.add(row);
    for (const [row, element] of this.#elements) {
      if (!wanted.has(row) && this.#elements.delete(row)) element.remove();
    }
    /** @type {HTMLElement | null} */
    let next = null;
    for (const row of [...wanted].sort((a, b) => b - a)) {
      const element = this.#elements.get(row) ?? this.rows.render(row);
      if (!this.#elements.has(row)) {
        Object.assign(element.style, { top: `${this.#tops[row]}px`, height: `${this.#tops[row + 1] - this.#tops[row]}px` });
        this.#elements.set(row, this.#visible.insertBefore(element, next));
      }
      element.className = this.rows.classes(row).filter(Boolean).join(" ");
      next = element;
    }
    this.rows.painted?.();
  }

  /** Scrolls to a row unless it is in view. @param {number} row */
  reveal(row) {
    const room = this.element.clientHeight - this.header.offsetHeight;
    const [top, bottom] = [this.#tops[row], this.#tops[row + 1]];
    if (top < this.element.scrollTop || bottom > this.element.scrollTop + room) this.element.scrollTop = top - room / 2;
  }
}
