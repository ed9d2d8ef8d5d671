// Draws the timeline. The work of a frame depends on the canvas's size, and
// hardly on the number of instructions in view.

import { count, cycles, ticks } from "./format.js";
import { firstIndex } from "./lists.js";
import { kinds, resolve } from "./palette.js";
import { paintPath, paintSelection } from "./timeline-overlay.js";
import { sumCount } from "./waves.js";

/** @import { Lane, Wave } from "./waves.js" */
/** @import { Layout, Row } from "./timeline-rows.js" */

/**
 * @typedef {object} Scene
 * @property {Timeline} timeline
 * @property {TimelineStream} stream
 * @property {Layout} layout
 * @property {number} from
 * @property {number} to
 * @property {Map<Lane, number[]>} marks the executions of the selected code
 * @property {Wave} [wave]
 * @property {number} [index] the selected instruction's place in the wave's lane
 * @property {number} [load] the place there of what it waited for
 * @property {boolean} path whether to light up the critical path
 * @property {[number, number]} [ruler]
 */

/** The width of the row labels. */
export const gutter = 132;
/** The heights of the strip that shows all the time there is, and of the axis with it. */
export const stripHeight = 12;
export const axisHeight = 34;

/** Up to this many cycles a pixel, instructions are drawn one by one. */
export const closeUp = 3;
const columnWidth = 2;
const narrowestLabel = 40;
const labelFont = "11px system-ui, sans-serif";
const codeFont = "10px ui-monospace, Menlo, Consolas, monospace";

/**
 * @param {string} colour as "#rrggbb"
 * @returns {number} a pixel of an ImageData
 */
function pixelOf(colour) {
  const channels = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...channels, 255).buffer)[0];
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function prepare(canvas, width, height) {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.textBaseline = "middle";
  return context;
}

/**
 * Writes as much of a text as fits between two places in a row.
 * @param {CanvasRenderingContext2D} c
 * @param {string} text
 * @param {string} ink
 * @param {Row} row
 * @param {number} left
 * @param {number} right
 */
function label(c, text, ink, row, left, right) {
  const start = Math.max(left, gutter) + 3;
  if (right - start < narrowestLabel) return;
  const letters = Math.floor((right - start - 2) / c.measureText("m").width);
  c.fillStyle = ink;
  c.fillText(text.length > letters ? text.slice(0, letters - 1) + "…" : text, start, row.top + Math.floor(row.height / 2) - 1);
}

function readTheme() {
  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
  const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  context.fillStyle = resolve("hatch");
  for (let i = 0; i < tile.width; i++) context.fillRect(i, tile.height - 1 - i, 1, 1);
  const fills = kinds.map((kind) => resolve(kind.id));
  return {
    fills, pixels: fills.map(pixelOf), inks: kinds.map((kind) => (kind.id === "valu" || kind.id === "other" ? "#ffffff" : "#000000")),
    text: resolve("text"), muted: resolve("muted"), line: resolve("line"), surface: resolve("surface"),
    idle: resolve("idle"), accent: resolve("accent"), bad: resolve("bad"), hatch: /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat")),
  };
}

export class Painter {
  #theme = readTheme();
  #mix = document.createElement("canvas");
  #width = 0;
  #from = 0;
  /** Cycles for each pixel. */
  #scale = 1;

  /**
   * @param {HTMLCanvasElement} axis
   * @param {HTMLCanvasElement} rows
   */
  constructor(axis, rows) {
    this.axis = axis;
    this.rows = rows;
  }

  changeTheme() {
    this.#theme = readTheme();
  }

  /**
   * @param {Scene} scene
   * @param {number} width
   */
  paint(scene, width) {
    [this.#width, this.#from, this.#scale] = [width, scene.from, (scene.to - scene.from) / (width - gutter)];
    this.#paintAxis(prepare(this.axis, width, axisHeight), scene);
    const c = prepare(this.rows, width, scene.layout.height);
    this.#paintLives(c, scene);
    c.font = codeFont;
    if (this.#scale <= closeUp) {
      for (const row of scene.layout.rows) for (const lane of row.lanes) this.#paintInstructions(c, scene, row, lane);
    } else {
      this.#paintMix(c, scene.layout);
      for (const row of scene.layout.rows) if (row.pipe === undefined) this.#labelLongInstructions(c, scene, row);
    }
    const pen = { c, theme: this.#theme, x: (/** @type {number} */ time) => this.#x(time), scale: this.#scale };
    if (scene.path) paintPath(pen, scene);
    paintSelection(pen, scene);
    this.#paintLabels(c, scene.layout);
  }

  /** The x of a time, kept near the canvas because huge rectangles lose precision. @param {number} time */
  #x(time) {
    return Math.min(Math.max(gutter + (time - this.#from) / this.#scale, gutter - 4), this.#width + 4);
  }

  /**
   * @param {CanvasRenderingContext2D} c
   * @param {Row} row
   * @param {{begin: number, end: number}[]} lives in order of time
   */
  #paintBars(c, row, lives) {
    for (let i = 0, from = this.#from; ; i++) {
      const [skipped, after] = [i, from];
      i += firstIndex(lives.length - skipped, (k) => lives[skipped + k].end >= after);
      if (i >= lives.length || this.#x(lives[i].begin) > this.#width) return;
      const [left, right] = [this.#x(lives[i].begin), this.#x(lives[i].end)];
      c.fillRect(left, row.top, right - left > 4 ? right - left - 1 : Math.max(right - left, 1.5), row.height - 2);
      from = Math.max(lives[i].end, from) + this.#scale;
    }
  }

  /**
   * @param {CanvasRenderingContext2D} c
   * @param {Scene} scene
   */
  #paintLives(c, { layout, stream }) {
    const slots = layout.rows.filter((row) => row.pipe === undefined);
    c.fillStyle = this.#theme.idle;
    for (const row of slots) {
      const [lane] = row.lanes;
      this.#paintBars(c, row, lane.spans);
      if (lane.spans.some((span) => span.waves > 1)) {
        for (const [begin, end] of stream.windows) c.clearRect(this.#x(begin), row.top, this.#x(end) - this.#x(begin), row.height);
        this.#paintBars(c, row, lane.waves);
      }
    }
    c.fillStyle = this.#theme.hatch;
    c.globalAlpha = 0.55;
    let begin = stream.begin;
    for (const [end, next] of [...stream.windows, [stream.end, 0]]) {
      c.fillRect(this.#x(begin), 0, this.#x(end) - this.#x(begin), layout.height);
      begin = next;
    }
    c.globalAlpha = 1;
  }

  /**
   * Each column of pixels shows the shares of its time. Columns are fixed in time, so that they do not flicker in a pan.
   * @param {CanvasRenderingContext2D} c
   * @param {Layout} layout
   */
  #paintMix(c, layout) {
    const step = this.#scale * columnWidth;
    const origin = Math.floor(this.#from / step) * step;
    const columns = Math.ceil((this.#width - gutter) / columnWidth) + 1;
    const image = new ImageData(columns, layout.height);
    const pixels = new Uint32Array(image.data.buffer);
    const inks = this.#theme.pixels;
    const stack = (/** @type {Row} */ row, /** @type {number} */ column, /** @type {number} */ kind, /** @type {number} */ low, /** @type {number} */ high) => {
      const height = row.height - (row.pipe === undefined ? 2 : 1);
      const top = Math.min(row.pipe === undefined ? Math.round(high * height) : Math.ceil(high * height - 0.1), height);
      const floor = row.top + height - 1;
      for (let y = Math.min(floor - Math.round(low * height), layout.height - 1); y > Math.max(floor - top, -1); y--) pixels[y * columns + column] = inks[kind];
    };
    const busy = new Float64Array(columns * kinds.length);
    const [before, after] = [new Float64Array(sumCount), new Float64Array(sumCount)];
    layout.rows.forEach((row, r) => {
      if (row.pipe !== undefined) {
        for (let column = 0; column < columns; column++) stack(row, column, row.pipe, 0, busy[column * kinds.length + row.pipe]);
        return;
      }
      if (layout.rows[r - 1]?.pipe !== undefined) busy.fill(0);
      row.lanes[0].sumsAt(origin, before);
      for (let column = 0; column < columns; column++) {
        row.lanes[0].sumsAt(origin + (column + 1) * step, after);
        for (let kind = 0, low = 0; kind < kinds.length; kind++) {
          const high = low + (after[kind] - before[kind]) / step;
          if (high > low) stack(row, column, kind, low, high);
          low = high;
          busy[column * kinds.length + kind] += (after[kinds.length + kind] - before[kinds.length + kind]) / step;
          before[kind] = after[kind];
          before[kinds.length + kind] = after[kinds.length + kind];
        }
      }
    });
    Object.assign(this.#mix, { width: columns, height: layout.height }).getContext("2d")?.putImageData(image, 0, 0);
    c.imageSmoothingEnabled = false;
    c.drawImage(this.#mix, Math.round(this.#x(origin)), 0, columns * columnWidth, layout.height);
  }

  /**
   * @param {CanvasRenderingContext2D} c
   * @param {Scene} scene
   * @param {Row} row
   * @param {Lane} lane
   */
  #paintInstructions(c, scene, row, lane) {
    const lookBack = 32;
    const height = row.height - (row.pipe === undefined ? 2 : 1);
    const box = (/** @type {number} */ left, /** @type {number} */ right) =>
      c.fillRect(left, row.top, right - left > 3 ? right - left - 1 : Math.max(right - left, 1), height);
    for (let i = Math.max(lane.indexAt(scene.from) - lookBack, 0); i < lane.length && lane.time[i] <= scene.to; i++) {
      const kind = lane.kindOf[lane.code[i]];
      if (row.pipe !== undefined && row.pipe !== kind) continue;
      const issued = this.#x(lane.time[i] + lane.stall[i]);
      c.fillStyle = this.#theme.fills[kind];
      if (row.pipe !== undefined) {
        box(issued, this.#x(lane.pipeEnd(i)));
        continue;
      }
      const [left, right] = [this.#x(lane.time[i]), this.#x(lane.visibleEnd(i))];
      box(Math.min(issued, right), right);
      if (issued > left) {
        c.globalAlpha = 0.36;
        c.fillRect(left, row.top, issued - left, height);
        c.globalAlpha = 1;
      }
      const inStall = issued - left > right - issued;
      const { text } = scene.timeline.code[lane.code[i]];
      if (inStall) label(c, text, this.#theme.text, row, left, issued);
      else label(c, text, this.#theme.inks[kind], row, issued, right);
    }
  }

  /**
   * Finds them by looking once in every stretch that could hold a label.
   * @param {CanvasRenderingContext2D} c
   * @param {Scene} scene
   * @param {Row} row
   */
  #labelLongInstructions(c, scene, row) {
    const [lane] = row.lanes;
    for (let time = scene.from, last = -1; time < scene.to; time += narrowestLabel * this.#scale) {
      const i = lane.indexAt(time);
      if (i === last) continue;
      last = i;
      if (lane.visibleEnd(i) - lane.time[i] < 2 * narrowestLabel * this.#scale) continue;
      const ink = this.#theme.inks[lane.kindOf[lane.code[i]]];
      label(c, scene.timeline.code[lane.code[i]].text, ink, row, this.#x(lane.time[i]) + columnWidth, this.#x(lane.visibleEnd(i)));
    }
  }

  /**
   * @param {CanvasRenderingContext2D} c
   * @param {Layout} layout
   */
  #paintLabels(c, layout) {
    c.clearRect(0, 0, gutter, layout.height);
    c.textAlign = "right";
    for (const row of layout.rows) {
      c.font = row.pipe === undefined ? labelFont : "9px system-ui, sans-serif";
      c.fillStyle = row.pipe === undefined ? this.#theme.text : this.#theme.muted;
      c.fillText(row.label, gutter - 6, row.top + row.height / 2 - 0.5);
    }
    c.textAlign = "left";
    c.font = "600 " + labelFont;
    for (const group of layout.groups) {
      c.fillStyle = this.#theme.text;
      const lastSlot = layout.rows.findLast((row) => row.pipe === undefined && row.lanes[0].simd === group.simd);
      c.fillText(`SIMD ${group.simd}`, 12, Math.min(Math.max(group.top + 11, 8), (lastSlot?.top ?? 0) + 8));
      c.fillStyle = this.#theme.line;
      c.fillRect(0, group.top + group.height - 1, this.#width, 1);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} c
   * @param {Scene} scene
   */
  #paintAxis(c, { stream, from, to, ruler }) {
    const theme = this.#theme;
    const labelY = axisHeight - 11;
    c.font = labelFont;
    c.fillStyle = theme.muted;
    for (const time of ticks(from, to, (this.#width - gutter) / (c.measureText(count(to)).width + 36))) {
      c.fillRect(Math.round(this.#x(time)), axisHeight - 16, 1, 16);
      if (this.#x(time) + 4 + c.measureText(count(time)).width <= this.#width) c.fillText(count(time), this.#x(time) + 4, labelY);
    }
    if (ruler) {
      const text = cycles(Math.abs(ruler[1] - ruler[0]));
      const [left, right] = ruler.map((time) => this.#x(time)).sort((a, b) => a - b);
      c.font = "600 " + labelFont;
      const width = c.measureText(text).width + 12;
      const start = Math.min(Math.max((left + right - width) / 2, gutter), this.#width - width);
      c.fillStyle = theme.accent;
      c.fillRect(left, axisHeight - 3, right - left, 3);
      c.fillRect(start, axisHeight - 19, width, 17);
      c.fillStyle = theme.surface;
      c.fillText(text, start + 6, labelY);
    }
    c.clearRect(0, 0, gutter, axisHeight);

    const place = (/** @type {number} */ time) =>
      gutter + (this.#width - gutter - 1) * Math.min(Math.max((time - stream.begin) / Math.max(stream.end - stream.begin, 1), 0), 1);
    c.fillStyle = theme.hatch;
    c.fillRect(gutter, 3, this.#width - gutter, stripHeight - 4);
    c.fillStyle = theme.fills[kinds.findIndex((kind) => kind.id === "salu")];
    for (const [begin, end] of stream.windows) c.fillRect(place(begin), 3, Math.max(place(end) - place(begin), 2), stripHeight - 4);
    c.strokeStyle = theme.accent;
    c.lineWidth = 2;
    c.strokeRect(place(from), 2, Math.max(place(to) - place(from), 2), stripHeight - 2);

    c.font = labelFont;
    c.fillStyle = theme.muted;
    c.textAlign = "right";
    c.fillText("all time", gutter - 6, 7);
    c.fillText("cycles", gutter - 6, labelY);
    c.textAlign = "left";
  }
}
