import { selectedRow } from "./code.js";
import { fill, h, picker } from "./dom.js";
import { baseName, count, percent } from "./format.js";
import { colour } from "./palette.js";
import { Scroller, wrap } from "./scroller.js";
import { select, state, without } from "./state.js";
import { withTip } from "./tooltip.js";
import { bar } from "./widgets.js";

/** Which frame of an inlined instruction gets its cost. @typedef {"inner" | "outer"} Frame */

export class SourcePane {
  /** @type {Kernel | undefined} */
  #kernel;
  /** @type {KernelPart | undefined} */
  #code;
  #file = -1;
  /** @type {SourceLine[]} */
  #lines = [];
  /** @type {number | undefined} */
  #line;
  /** @type {Frame} */
  #frame = "inner";
  #most = 1;
  #toolbar = h("div", { class: "toolbar" });
  #lack = h("p", { class: "lack" });
  #header = h("div", { class: "row header" }, h("span", { class: "number" }, "Line"), h("span", {}, "Cost"), h("span", { class: "number" }, "Share"), h("span", {}, "Source"));
  /** @type {Scroller} */
  #scroller = new Scroller("Source", this.#header, (i) => this.#text(i).length, (i) => this.#render(i));
  element = h("div", { class: "pane source" }, this.#toolbar, this.#lack, this.#scroller.element);

  /**
   * @param {Kernel} kernel
   * @param {KernelPart} code
   */
  update(kernel, code) {
    const fresh = code !== this.#code;
    [this.#kernel, this.#code] = [kernel, code];
    const frames = selectedRow(code)?.frames;
    const [file, line] = state.file !== undefined && code.files[state.file] ? [state.file, state.line] : frames?.at(this.#frame === "inner" ? 0 : -1) ?? [];
    this.#line = line;
    if (fresh || (file !== undefined && file !== this.#file)) this.#open(file ?? 0);
    this.#scroller.fit();
    const place = this.#lines.findIndex((l) => l.line === line);
    if (place >= 0) this.#scroller.reveal(place);
    this.#scroller.paint();
  }

  /** Selects the next line that has instructions. @param {number} step */
  step(step) {
    const costed = this.#lines.filter((line) => line.inner ?? line.outer);
    const next = step > 0 ? costed.find((l) => l.line > (this.#line ?? 0)) : costed.findLast((l) => l.line < (this.#line ?? Infinity));
    if (next) this.#select(next);
  }

  /** @param {SourceLine} line */
  #select(line) {
    select({ ...without.code, file: this.#file, line: line.line });
  }

  /** @param {number} index */
  #open(index) {
    const files = this.#code?.files ?? [];
    const file = files.at(index);
    this.#file = index;
    this.#lines = file?.lines ?? [];
    const costs = this.#lines.map((line) => line[this.#frame]?.cycles ?? 0);
    this.#most = files.flatMap((f) => f.lines).reduce((most, line) => Math.max(most, line[this.#frame]?.cycles ?? 0), 1);
    const reopen = (/** @type {number} */ next, /** @type {string} */ control) => {
      this.#line = undefined;
      this.#open(next);
      this.#toolbar.querySelector(`select[name="${control}"]`)?.closest("select")?.focus();
    };
    fill(this.#toolbar,
      file ? picker("File", files.map((f, i) => [String(i), baseName(f.path)]), String(index), (value) => reopen(Number(value), "File")) : "Source",
      this.#code?.rows.some((row) => (row.frames?.length ?? 0) > 1) &&
        picker("Inlined cost", [["inner", "on its own line"], ["outer", "on the kernel's call"]], this.#frame, (value) => {
          this.#frame = /** @type {Frame} */ (value);
          reopen(this.#file, "Inlined cost");
        }));
    this.#toolbar.title = file?.path ?? "";
    this.#scroller.element.hidden = !file;
    this.#lack.hidden = file?.found ?? false;
    this.#lack.textContent = file ? `The text of ${file.path} is not in this report. Give its folder with --source-dir.`
      : "The code object has no line table. Compile with -g or -gline-tables-only to see source here.";
    this.#scroller.reset(this.#lines.length);
    if (costs.length > 0) this.#scroller.reveal(costs.indexOf(Math.max(...costs)));
    this.#scroller.paint();
  }

  /** @param {number} i */
  #text(i) {
    return wrap(this.#lines[i].text.replaceAll("\t", "    "), this.#scroller.columns);
  }

  /** @param {number} i */
  #render(i) {
    const line = this.#lines[i];
    const cost = line[this.#frame];
    const share = cost && percent(cost.cycles / (this.#kernel?.wave_time ?? 0));
    const afterGap = i > 0 && this.#lines[i - 1].line + 1 < line.line && this.#code?.files[this.#file].found;
    const tip = cost && withTip(() => ({
      title: `Line ${line.line}: ${share} of wave time`,
      rows: [["Cycles", count(cost.cycles)], ["Exposed cycles", count(cost.exposed)], ["Stall cycles", count(cost.stall)], ["Instructions run", count(cost.hits)]],
    }));
    return h("div", { class: `row${line.line === this.#line ? " selected" : ""}${afterGap ? " after-gap" : ""}`, "data-line": line.line, onclick: () => this.#select(line) },
      h("span", { class: "number muted" }, String(line.line)),
      h("span", { ...tip }, cost && bar(colour("accent"), cost.cycles / this.#most, cost.exposed / this.#most)),
      h("span", { class: "number", ...tip }, share), h("span", { class: "text" }, this.#text(i).join("\n")));
  }
}
