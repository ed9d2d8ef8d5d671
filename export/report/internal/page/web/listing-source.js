import { selectedRow } from "./code.js";
import { h, picker, refill } from "./dom.js";
import { baseName, count } from "./format.js";
import { colour } from "./palette.js";
import { Scroller, selectsText, wrap } from "./scroller.js";
import { jump, select, state, without } from "./state.js";
import { withTip } from "./tooltip.js";
import { bar } from "./widgets.js";

/** Which frame of an inlined instruction gets its cost. @typedef {"inner" | "outer"} Frame */

export class SourcePane {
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
  /** @type {Set<SourceLine>} */
  #matches = new Set();
  /** The line that the pane shows while none is selected. */
  #costliest = 0;
  #toolbar = h("div", { class: "toolbar" });
  #lack = h("p", { class: "lack" });
  #header = h("div", { class: "row header" }, h("span", { class: "number" }, "Line"), h("span", {}, "Cost"), h("span", { class: "number" }, "Share"), h("span", {}, "Source"));
  /** @type {Scroller} */
  #scroller = new Scroller("Source", this.#header, {
    lines: (i) => this.#text(i).length, render: (i) => this.#render(i), classes: (i) => this.#classes(i), text: (i) => this.#lines[i].text,
  });
  element = h("div", { class: "pane source" }, this.#toolbar, this.#lack, this.#scroller.element);

  /** @param {Set<SourceLine>} matches */
  mark(matches) {
    this.#matches = matches;
  }

  /** @param {KernelPart} code */
  update(code) {
    const frame = state.frame === "outer" ? "outer" : "inner";
    const fresh = code !== this.#code || frame !== this.#frame;
    [this.#code, this.#frame] = [code, frame];
    const frames = selectedRow(code)?.frames;
    const [file, line] = state.file !== undefined && code.files[state.file] ? [state.file, state.line] : frames?.at(this.#frame === "inner" ? 0 : -1) ?? [];
    this.#line = line;
    if (fresh || (file !== undefined && file !== this.#file)) this.#open(file ?? 0);
    this.#scroller.fit();
    const place = this.#lines.findIndex((l) => l.line === line);
    if (place >= 0 || (this.#lines.length > 0 && this.#scroller.element.scrollTop === 0)) this.#scroller.reveal(place < 0 ? this.#costliest : place);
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
    refill(this.#toolbar,
      file ? picker("File", files.map((f, i) => [String(i), baseName(f.path)]), String(index), (value) => jump({ file: Number(value), line: undefined })) : "Source",
      this.#code?.rows.some((row) => (row.frames?.length ?? 0) > 1) &&
        picker("Inlined cost", [["inner", "on its own line"], ["outer", "on the kernel's call"]], this.#frame, (frame) => select({ frame })));
    this.#toolbar.title = file?.path ?? "";
    this.#scroller.element.hidden = !file;
    this.#lack.hidden = file?.found ?? false;
    this.#lack.textContent = file ? `The text of ${file.path} is not in this report. Give its folder with --source-dir.`
      : "The code object has no line table. Compile with -g or -gline-tables-only to see source here.";
    this.#scroller.reset(this.#lines.length);
    this.#costliest = costs.indexOf(Math.max(...costs));
    this.#scroller.element.scrollTop = 0;
  }

  /** @param {number} i */
  #text(i) {
    return wrap(this.#lines[i].text.replaceAll("\t", "    "), this.#scroller.columns);
  }

  /** @param {number} i */
  #classes(i) {
    const line = this.#lines[i];
    const afterGap = i > 0 && this.#lines[i - 1].line + 1 < line.line && this.#code?.files[this.#file].found;
    return ["row", line.line === this.#line && "selected", afterGap && "after-gap", this.#matches.has(line) && "match"];
  }

  /** @param {number} i */
  #render(i) {
    const line = this.#lines[i];
    const cost = line[this.#frame];
    const tip = cost && withTip(() => ({
      title: `Line ${line.line}: ${cost.share} of wave time`,
      rows: [["Cycles", count(cost.cycles)], ["Exposed cycles", count(cost.exposed)], ["Stall cycles", count(cost.stall)], ["Instructions run", count(cost.hits)]],
    }));
    return h("div", { "data-line": line.line, onclick: () => selectsText() || this.#select(line) },
      h("span", { class: "number muted" }, String(line.line)),
      h("span", { ...tip }, cost && bar(colour("accent"), cost.cycles / this.#most, cost.exposed / this.#most)),
      h("span", { class: "number", ...tip }, cost?.share), h("span", { class: "text" }, this.#text(i).join("\n")));
  }
}
