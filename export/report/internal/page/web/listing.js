// The instructions beside their source. The timeline has one below it too.

import { selectedRow } from "./code.js";
import { button, fill, h } from "./dom.js";
import { count, plural } from "./format.js";
import { inspect } from "./inspector.js";
import { IsaPane } from "./listing-isa.js";
import { search, selectedMatch } from "./listing-search.js";
import { SourcePane } from "./listing-source.js";
import { jump, select, state } from "./state.js";
import { atCode, empty, key, legend, splitter } from "./widgets.js";

/** @import { Match } from "./listing-search.js" */

/** @implements {View} */
export class Listing {
  #isa = new IsaPane();
  #source = new SourcePane();
  #inspector = h("div", { class: "inspector" });
  #tally = h("output", { class: "muted" });
  #search = h("input", {
    type: "search", placeholder: "Search (/)", "aria-label": "Search instructions and source",
    oninput: () => this.#find(0),
    onblur: () => (this.#searching = false),
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Enter") this.#find(event.shiftKey ? -1 : 1);
      if (event.key !== "Escape") return;
      event.preventDefault();
      this.#isa.focus();
    },
  });
  /** @type {KernelPart | undefined} */
  #code;
  /** @type {Match[]} */
  #matches = [];
  #query = "";
  /** Set from a search's first key on, so that Back undoes the whole of it. */
  #searching = false;
  #panes;

  /** @param {boolean} alone whether it has the window to itself, and so room for the inspector */
  constructor(alone) {
    const toolbar = h("div", { class: "toolbar" }, this.#search, this.#tally,
      button("Next costliest", "Go through the instructions by exposed cycles (H, Shift+H)", () => this.#stepByCost(1)),
      legend(key("solid", "exposed"), key("pale", "hidden"), key("bracket", "loop"), key("arrow", "wait to load")));
    this.#panes = [
      h("div", { class: "pane isa" }, toolbar, this.#isa.element), splitter("width"),
      h("div", { class: "pane side" }, this.#source.element, alone && this.#inspector),
    ];
    this.element = h("div", { class: "listing" });
  }

  /** @param {Context} context */
  update({ kernel, code }) {
    const { search: query = "" } = state;
    if (code !== this.#code || query !== this.#query) this.#mark(code ? search(code, query) : []);
    [this.#code, this.#query] = [code, query];
    if (this.#search.value !== query) this.#search.value = query;
    if (!kernel || !code || code.rows.length === 0) {
      let reason = "The code that ran is missing or could not be placed, so there is no listing. Give it with --code or --load.";
      if (!kernel?.instructions) reason = "None of this kernel's instructions were traced, so there is no listing.";
      else if (!code) reason = "This kernel's listing was left out to keep the report small. Choose it with --kernel.";
      fill(this.element, empty(reason));
      return;
    }
    if (!this.#panes[0].isConnected) fill(this.element, this.#panes);
    this.element.classList.toggle("no-source", code.files.length === 0);
    const [at, found] = [selectedMatch(code, this.#matches), this.#matches.length];
    this.#tally.textContent = query.trim() && (found === 0 ? "no match" : at < 0 ? plural(found, "match") : `${count(at + 1)} of ${count(found)}`);
    this.#isa.update(code);
    this.#source.update(code);
    fill(this.#inspector, inspect(code));
  }

  /** @param {Match[]} matches */
  #mark(matches) {
    this.#matches = matches;
    this.#isa.mark(new Set(matches.flatMap((match) => match.row ?? [])));
    this.#source.mark(new Set(matches.flatMap((match) => match.line ?? [])));
  }

  scroller() {
    return this.#isa.element;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
    if (event.key === "/") this.#startSearch();
    else if (event.key.toLowerCase() === "h") this.#stepByCost(event.shiftKey ? -1 : 1);
    else if (step && this.#source.element.contains(document.activeElement)) this.#source.step(step);
    else if (step) this.#go(this.#code?.rows ?? [], step, select);
    else return false;
    return true;
  }

  #startSearch() {
    this.#search.focus();
    this.#search.select();
  }

  /**
   * Selects the row some steps from the selected one, or else the first.
   * @param {CodeRow[]} rows
   * @param {number} step
   * @param {typeof select} move
   */
  #go(rows, step, move) {
    const current = this.#code && selectedRow(this.#code);
    if (rows.length > 0) move(atCode(rows[stepFrom(current ? rows.indexOf(current) : -1, step, rows.length)]));
  }

  /** @param {number} step */
  #stepByCost(step) {
    const ran = this.#code?.rows.filter((row) => row.cost) ?? [];
    this.#go(ran.sort((a, b) => (b.cost?.exposed ?? 0) - (a.cost?.exposed ?? 0)), step, jump);
  }

  /** @param {number} step 0 while typing, which goes to the first match */
  #find(step) {
    if (!this.#code) return;
    const matches = search(this.#code, this.#search.value);
    const next = step === 0 ? 0 : stepFrom(selectedMatch(this.#code, matches), step, matches.length);
    (this.#searching ? select : jump)({ ...matches.at(next)?.selection, search: this.#search.value || undefined });
    this.#searching = true;
  }
}

/**
 * @param {number} at or -1, from which any step leads to the first
 * @param {number} step
 * @param {number} length
 */
function stepFrom(at, step, length) {
  return at < 0 ? 0 : (at + step + length) % length;
}
