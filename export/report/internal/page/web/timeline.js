import { addressKey, lookup, selectedRows } from "./code.js";
import { button, fill, h, picker, refill } from "./dom.js";
import { cycles } from "./format.js";
import { Listing } from "./listing.js";
import { colour, kinds } from "./palette.js";
import { loadJSON } from "./parts.js";
import { jump, remember, select, state, without } from "./state.js";
import { listen } from "./timeline-input.js";
import { along, nextExecution } from "./timeline-keys.js";
import { axisHeight, closeUp, gutter, Painter } from "./timeline-paint.js";
import { describeHit, hitTest, inView, layOut } from "./timeline-rows.js";
import { codeName, describeExecution, describeWave, rankedLoads } from "./timeline-status.js";
import { OpenStream } from "./timeline-stream.js";
import { findExecution, selectedStream } from "./timeline-target.js";
import { showTip } from "./tooltip.js";
import { atCode, empty, key, legend, sourceLabel, splitter, unitName } from "./widgets.js";

/** @import { Layout } from "./timeline-rows.js" */
/** @import { Load, Place } from "./timeline-stream.js" */

/** The fewest cycles in view. */
const narrowest = 32;

/**
 * @param {string} text
 * @param {string} title
 * @param {(on: boolean) => void} change
 */
function checkbox(text, title, change) {
  const box = h("input", { type: "checkbox", name: text, onchange: () => change(box.checked) });
  return { box, label: h("label", { title }, box, text) };
}

/** The waves of one engine's target CU over time, above the listing. @implements {View} */
export class TimelineView {
  #axis = h("canvas", { class: "axis" });
  #rows = h("canvas", { class: "lanes", role: "img", "aria-label": "Timeline. Arrow keys move between instructions; press ? for all keys." });
  /** As tall as all the rows. The canvases stay in view within it. */
  #extent = h("div", {}, h("div", { class: "canvases" }, this.#axis, this.#rows));
  #scroller = h("div", { class: "plot", tabindex: 0, "data-scroll": "plot", onscroll: () => this.#redraw() }, this.#extent);
  #pickers = h("span", { class: "pickers" });
  #status = h("output", { id: "selection", "aria-live": "polite" });
  #legend = h("div", { class: "footer" });
  #pane = h("div", { class: "pane timeline" });
  #listing = new Listing(false);
  #painter = new Painter(this.#axis, this.#rows);
  #pipes = checkbox("Pipes", "", (on) => select({ pipes: on ? undefined : 0 }));
  #path = checkbox("Critical path", "Light up the wave that holds each workgroup back (C)", (on) => select({ path: on ? 1 : undefined }));
  #frame = 0;
  /** The time that moving up and down keeps to, like a text cursor's column. */
  #column = 0;
  /** @type {Context | undefined} */
  #context;
  /** @type {OpenStream | undefined} */
  #open;
  /** @type {Layout | undefined} */
  #layout;
  #toolbar = h("div", { class: "toolbar" }, this.#pickers,
    button("−", "Zoom out (S)", () => this.#zoom(2)), button("+", "Zoom in (W)", () => this.#zoom(0.5)),
    button("All", "Show all of this unit's waves (0)", () => this.#show(-Infinity, Infinity)),
    button("Fit", "Zoom to the ruler or the selection (F)", () => this.#fit()),
    this.#pipes.label, this.#path.label);
  element = h("div", { class: "workbench" }, this.#pane, splitter("height"), this.#listing.element);

  constructor() {
    new ResizeObserver(() => this.#redraw()).observe(this.#scroller);
    addEventListener("themechange", () => {
      this.#painter.changeTheme();
      this.#redraw();
    });
    listen(this.#scroller, this.#axis, this.#rows, {
      pan: (by) => this.#show(this.#time(by), this.#time(1 + by)),
      zoom: (factor, around) => this.#zoom(factor, this.#time(around)),
      jump: (share) => this.#open && this.#centre(this.#open.stream.begin + share * (this.#open.stream.end - this.#open.stream.begin)),
      measure: (from, to) => {
        remember({ start: this.#snap(from), stop: this.#snap(to) });
        this.#redraw();
      },
      click: (x, y) => {
        const { lane, index, wave } = this.#hit(x, y) ?? {};
        this.#column = this.#time(x);
        if (lane && index !== undefined) this.#choose({ lane, index });
        else select({ ...without.wave, wave: wave?.id, start: undefined, stop: undefined });
      },
      open: (x) => this.#zoom(0.2, this.#time(x)),
      hover: (event, x, y) => {
        const code = this.#context?.code;
        const sourceOf = (/** @type {TimelineCode} */ entry) => (code && entry.resolved ? sourceLabel(code, lookup(code).rows.get(addressKey(entry))) : "");
        const [open, hit] = [this.#open, this.#hit(x, y)];
        const loads = open && hit?.lane && hit.index !== undefined ? rankedLoads(open, { lane: hit.lane, index: hit.index }, code) : [];
        showTip(event, open && describeHit(hit, open.timeline, sourceOf, loads.map((load) => codeName(load.code, code))));
      },
    });
  }

  /** @param {Context} context */
  async update(context) {
    this.#context = context;
    const { dispatch, run, code } = context;
    const part = dispatch?.timeline_part ?? null;
    /** @type {Timeline | undefined} */
    const timeline = part === null ? undefined : await loadJSON(part);
    const isShown = (/** @type {number} */ kernel) => run !== undefined && timeline !== undefined && addressKey(timeline.kernels[kernel]) === addressKey(run);
    const stream = timeline && selectedStream(timeline, isShown);
    if (!timeline || !stream) {
      this.#open = undefined;
      fill(this.#pane, empty(timeline || !dispatch ? "No wave ran on the target CU, so there is no timeline."
        : "This dispatch's timeline was left out to keep the report small. Choose it with --dispatch."));
    } else {
      if (state.se !== undefined && state.se !== stream.se) remember(without.time);
      if (this.#open?.stream !== stream) this.#open = await OpenStream.load(timeline, stream);
      if (!this.#toolbar.isConnected) fill(this.#pane, this.#toolbar, this.#scroller, this.#legend, this.#status);
      const rows = code ? selectedRows(code) : [];
      const arriving = state.from === undefined || state.to === undefined;
      const seeks = arriving && rows.length > 0 && state.wave === undefined;
      const found = seeks ? await findExecution(this.#open, rows, isShown) : undefined;
      if (found) {
        const wave = found.place.lane.waveOf(found.place.index);
        this.#open = found.open;
        remember({ wave: wave.id, step: found.place.index - wave.first });
      }
      remember({ se: this.#open.stream.se });
      this.#open.mark(rows);
      if (arriving) this.#showFirst(this.#open, stream.anchors.find((a) => isShown(a.kernel)));
      this.#fillControls(this.#open);
      this.#fillStatus(seeks && !found ? "The report has no execution of this code in this dispatch. A larger --detail-size keeps more." : "");
      this.#fillLegend(this.#open);
      this.#draw();
      this.#revealRow();
    }
    this.#listing.update(context);
  }

  /**
   * Starts with the selection, or else the whole dispatch, unless too little of it was kept to see.
   * @param {OpenStream} open
   * @param {Anchor | undefined} anchor
   */
  #showFirst(open, anchor) {
    const { begin, end, windows } = open.stream;
    const kept = windows.reduce((sum, w) => sum + w[1] - w[0], 0);
    const wave = open.waves.get(state.wave ?? (kept < (end - begin) / 4 ? anchor?.wave : undefined) ?? -1);
    const place = this.#place();
    if (place) this.#showExecution(open, place);
    else if (wave) this.#showAround(...open.keptSpan(wave));
    else this.#show(begin, end);
  }

  /**
   * Zooms to an execution, and to what it waited for or the idle time before it.
   * @param {OpenStream} open
   * @param {Place} place
   */
  #showExecution(open, { lane, index }) {
    const load = rankedLoads(open, { lane, index }, this.#context?.code).at(0)?.place;
    const begin = load ? lane.time[load.index] : lane.idleFrom(index);
    const margin = Math.max((lane.end[index] - begin) / 4, 150);
    this.#show(begin - margin, lane.end[index] + margin);
  }

  /** Scrolls the selected wave's row into view. */
  #revealRow() {
    const lane = this.#open?.waves.get(state.wave ?? -1)?.lane;
    const row = this.#layout?.rows.find((r) => r.lanes[0] === lane);
    const { scrollTop, clientHeight } = this.#scroller;
    const room = clientHeight - axisHeight;
    if (!row || (row.top >= scrollTop && row.top + row.height <= scrollTop + room)) return;
    this.#scroller.scrollTop = row.top - (room - row.height) / 2;
    this.#draw();
  }

  /** @param {OpenStream} open */
  #fillControls({ timeline, stream }) {
    const anchors = timeline.streams.flatMap((s) => s.anchors.map((anchor) => ({ se: s.se, anchor })))
      .sort((a, b) => b.anchor.end - b.anchor.begin - (a.anchor.end - a.anchor.begin));
    [this.#pipes.box.checked, this.#path.box.checked] = [state.pipes !== 0, state.path === 1];
    refill(this.#pickers,
      picker("Engine", timeline.streams.map((s) => [String(s.se), unitName(this.#context?.dispatch, s)]), String(stream.se),
        (se) => jump({ ...without.code, ...without.time, se: Number(se) })),
      picker("Wave", [["", "go to…"], ...anchors.map(/** @returns {[string, string]} */ ({ se, anchor: a }) =>
        [`${se}:${a.wave}`, `${a.reason}, ${cycles(a.end - a.begin)}${a.clipped ? ", clipped" : ""} (SE ${se}, wave ${a.wave})`])], `${stream.se}:${state.wave}`,
      (value) => {
        const [se, wave] = value.split(":").map(Number);
        if (value) jump({ ...without.time, se, wave });
      }));
  }

  /** @param {string} remark */
  #fillStatus(remark) {
    const [open, place] = [this.#open, this.#place()];
    const wave = open?.waves.get(state.wave ?? -1);
    const hint = state.wave === undefined ? "Wheel zooms, drag pans, Shift+drag measures, click selects." : `The report has no instruction of wave ${state.wave} on this engine.`;
    fill(this.#status, remark && h("span", { class: "caution" }, remark, " "),
      open && place ? describeExecution(open, place, this.#context?.code, (load) => this.#follow(load))
        : wave ? describeWave(wave) : !remark && h("span", { class: "muted" }, hint));
  }

  /** @param {Load | undefined} load */
  #follow(load) {
    if (load?.place) this.#choose(load.place, jump);
    else if (load) jump(atCode(load.code));
  }

  /** @returns {Place | undefined} */
  #place() {
    const wave = this.#open?.waves.get(state.wave ?? -1);
    const { step = -1 } = state;
    return wave && step >= 0 && step < wave.kept ? { lane: wave.lane, index: wave.first + step } : undefined;
  }

  /**
   * Selects an execution, and with it its instruction and kernel.
   * @param {Place | string | undefined} place or why there is none
   * @param {typeof select} [move]
   */
  #choose(place, move = select) {
    if (typeof place === "string") this.#fillStatus(place);
    if (typeof place !== "object" || !this.#open) return;
    const { lane, index } = place;
    const wave = lane.waveOf(index);
    const { code, kernels } = this.#open.timeline;
    const entry = code[lane.code[index]];
    const run = this.#context?.dispatch?.runs.find((r) => addressKey(r) === addressKey(kernels[wave.kernel]));
    move({
      ...(entry.resolved ? atCode(entry) : without.code),
      dispatch: this.#context?.dispatch?.index, kernel: run?.kernel_id ?? state.kernel, wave: wave.id, step: index - wave.first,
    });
    if (lane.end[index] < this.#time(0) || lane.time[index] > this.#time(1)) this.#centre(lane.time[index]);
  }

  /** The time at a share of the plot's width. @param {number} x */
  #time(x) {
    const { from = 0, to = 1 } = state;
    return from + x * Math.max(to - from, narrowest);
  }

  #cyclesPerPixel() {
    return (this.#time(1) - this.#time(0)) / (this.#scroller.clientWidth - gutter);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #hit(x, y) {
    return this.#layout && hitTest(this.#layout, y + this.#scroller.scrollTop, this.#time(x), this.#cyclesPerPixel());
  }

  /** The time at x, or the edge of an instruction if one is within a few pixels. @param {number} x */
  #snap(x) {
    const time = this.#time(x);
    const edges = (this.#open?.lanes ?? []).flatMap((lane) => {
      const i = lane.indexAt(time);
      return [lane.time[i], lane.time[i] + lane.stall[i], lane.end[i], lane.time[i + 1]];
    }).filter((edge) => Math.abs(edge - time) <= 4 * this.#cyclesPerPixel());
    return edges.sort((a, b) => Math.abs(a - time) - Math.abs(b - time))[0] ?? Math.round(time);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #show(from, to) {
    if (!this.#open) return;
    const { begin, end } = this.#open.stream;
    const width = Math.max(Math.min(to - from, end - begin), narrowest);
    from = Math.max(Math.min(from, end - width), begin);
    remember({ from, to: from + width });
    this.#redraw();
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #showAround(from, to) {
    const margin = Math.max((to - from) * 0.04, 8);
    this.#show(from - margin, to + margin);
  }

  /** @param {number} time */
  #centre(time) {
    const half = (this.#time(1) - this.#time(0)) / 2;
    this.#show(time - half, time + half);
  }

  /**
   * @param {number} factor
   * @param {number} [around] by default the selection if it is in view, or else the middle
   */
  #zoom(factor, around) {
    const [from, to] = [this.#time(0), this.#time(1)];
    const place = this.#place();
    const selected = place?.lane.time[place.index] ?? NaN;
    around ??= selected >= from && selected <= to ? selected : (from + to) / 2;
    factor = Math.max(factor, narrowest / (to - from));
    this.#show(around - (around - from) * factor, around + (to - around) * factor);
  }

  #fit() {
    const { start, stop } = state;
    const wave = this.#open?.waves.get(state.wave ?? -1);
    const place = wave ? this.#place() : this.#open?.nextMark(this.#time(0), 1);
    if (start !== undefined && stop !== undefined) {
      this.#showAround(Math.min(start, stop), Math.max(start, stop));
    } else if (place && this.#open) {
      this.#showExecution(this.#open, place);
    } else if (wave && this.#open) {
      this.#showAround(...this.#open.keptSpan(wave));
    }
  }

  scroller() {
    return this.#scroller.scrollHeight > this.#scroller.clientHeight ? this.#scroller : this.#listing.scroller();
  }

  #redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const { clientWidth, clientHeight } = this.#scroller;
    if (!this.#open || clientWidth <= gutter) return;
    const { timeline, stream, lanes, marks, waves } = this.#open;
    const { start, stop } = state;
    const place = this.#place();
    this.#layout = layOut(lanes, state.pipes !== 0, clientHeight - axisHeight);
    this.#extent.style.height = `${axisHeight + this.#layout.height}px`;
    const layout = inView(this.#layout, Math.round(this.#scroller.scrollTop), clientHeight - axisHeight);
    this.#painter.paint({
      timeline, stream, layout, from: this.#time(0), to: this.#time(1), marks, path: state.path === 1,
      load: place && rankedLoads(this.#open, place, this.#context?.code).at(0)?.place?.index,
      wave: waves.get(state.wave ?? -1), index: place?.index, ruler: start !== undefined && stop !== undefined ? [start, stop] : undefined,
    }, clientWidth);
    this.#legend.classList.toggle("close-up", this.#cyclesPerPixel() <= closeUp);
  }

  /** @param {OpenStream} open */
  #fillLegend({ timeline, stream, marks }) {
    const present = new Set(timeline.code.map((code) => code.kind));
    fill(this.#legend, legend(
      kinds.filter((kind) => present.has(kind.id)).map((kind) => key(colour(kind.id), kind.label)), key(colour("idle"), "Idle"),
      stream.windows.every(([from, to]) => from > stream.begin || to < stream.end) && key("hatched", "Not kept"),
      [...marks.values()].some((found) => found.length > 0) && key("mark", "Selected code"),
      state.path === 1 && key("lit", "Critical path"),
      h("span", { class: "near" }, key("pale", "Stalled"), key("solid", "Issuing")),
      h("span", { class: "far muted" }, "Height is share of time; zoom in for instructions.")));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const open = this.#open;
    const inListing = this.#listing.element.contains(document.activeElement);
    if (!open || (inListing && /^Arrow(Up|Down)$/.test(event.key))) return this.#listing.press(event);
    const place = this.#place();
    const now = place ? place.lane.time[place.index] : this.#time(0);
    const cursor = { open, place, wave: open.waves.get(state.wave ?? -1), edge: this.#time(0) };
    const within = place && place.lane.indexAt(this.#column) === place.index;
    this.#column = within ? this.#column : now;
    const beside = (/** @type {number} */ step) => this.#choose(place ? open.beside(place.lane, step, this.#column) : along(cursor, step));
    const pan = (/** @type {number} */ by) => this.#show(this.#time(by), this.#time(1 + by));
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      w: () => this.#zoom(2 / 3), "+": () => this.#zoom(2 / 3), "=": () => this.#zoom(2 / 3), s: () => this.#zoom(1.5), "-": () => this.#zoom(1.5),
      a: () => pan(-0.15), d: () => pan(0.15), f: () => this.#fit(), 0: () => this.#show(-Infinity, Infinity),
      ArrowLeft: () => this.#choose(along(cursor, -1)), ArrowRight: () => this.#choose(along(cursor, 1)), ArrowUp: () => beside(-1), ArrowDown: () => beside(1),
      n: () => this.#choose(nextExecution(cursor, 1)), p: () => this.#choose(nextExecution(cursor, -1)),
      l: () => this.#follow(place && rankedLoads(open, place, this.#context?.code).at(0)), c: () => this.#path.box.click(),
      m: () => place && select(state.start === undefined || state.start !== state.stop ? { start: now, stop: now } : { stop: now }),
    };
    const action = actions[event.key] ?? actions[event.key.toLowerCase()];
    action?.();
    return action !== undefined || this.#listing.press(event);
  }
}
