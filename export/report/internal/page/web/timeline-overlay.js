// What the timeline draws over its instructions: the critical path, the selection and the ruler.

import { firstIndex } from "./lists.js";

/** @import { Scene } from "./timeline-paint.js" */
/** @import { Row } from "./timeline-rows.js" */

/**
 * @typedef {object} Pen
 * @property {CanvasRenderingContext2D} c
 * @property {Record<"text" | "surface" | "accent" | "bad", string>} theme
 * @property {(time: number) => number} x
 * @property {number} scale cycles for each pixel
 */

/**
 * Fades all but the stretches in which a wave carries its workgroup's critical path, and underlines those.
 * @param {Pen} pen
 * @param {Scene} scene
 */
export function paintPath({ c, theme, x }, { layout, from, to }) {
  for (const row of layout.rows) {
    const legs = row.pipe === undefined ? row.lanes[0].legs : [];
    const [faded, lit] = [new Path2D(), new Path2D()];
    let edge = x(from);
    for (let i = firstIndex(legs.length, (k) => legs[k].end > from); i < legs.length && legs[i].begin < to; i++) {
      const [left, right] = [x(legs[i].begin), x(legs[i].end)];
      faded.rect(edge, row.top, Math.max(left - edge, 0), row.height - 1);
      lit.rect(left, row.top + row.height - 3, right - left, 2);
      edge = Math.max(edge, right);
    }
    faded.rect(edge, row.top, Math.max(x(to) - edge, 0), row.height - 1);
    c.fillStyle = theme.surface + "cc";
    c.fill(faded);
    c.fillStyle = theme.bad;
    c.fill(lit);
  }
}

/**
 * An arrow from a load's issue to the wait for it.
 * @param {Pen} pen
 * @param {Row} row
 * @param {number} left
 * @param {number} right
 */
function paintArrow({ c, theme }, row, left, right) {
  const y = row.top + Math.floor(row.height / 2) - 1;
  const arrow = new Path2D(`M${left},${y} H${right - 2} m-5,-4 l5,4 l-5,4`);
  arrow.moveTo(left + 2, y);
  arrow.arc(left, y, 2, 0, 2 * Math.PI);
  [c.strokeStyle, c.lineWidth] = [theme.surface, 5];
  c.stroke(arrow);
  [c.strokeStyle, c.lineWidth] = [theme.text, 2];
  c.stroke(arrow);
}

/**
 * @param {Pen} pen
 * @param {Scene} scene
 */
export function paintSelection(pen, scene) {
  const { c, theme, x, scale } = pen;
  const { wave, index, load, ruler } = scene;
  c.fillStyle = c.strokeStyle = theme.text;
  for (const row of scene.layout.rows.filter((r) => r.pipe === undefined)) {
    const [lane] = row.lanes;
    const marks = scene.marks.get(lane) ?? [];
    const firstAfter = (/** @type {number} */ time) => firstIndex(marks.length, (m) => lane.end[marks[m]] > time);
    for (let m = firstAfter(scene.from); m < marks.length && lane.time[marks[m]] <= scene.to;) {
      const [left, right] = [x(lane.time[marks[m]]), x(lane.end[marks[m]])];
      c.fillRect(left, row.top, Math.max(right - left - 1, 2), row.height > 20 ? 3 : 2);
      m = Math.max(m + 1, firstAfter(lane.end[marks[m]] + scale));
    }
    if (wave?.lane !== lane) continue;
    const [begin, end] = index === undefined ? [wave.begin, wave.end] : [lane.time[index], lane.end[index]];
    c.lineWidth = 2;
    c.strokeRect(x(begin) - 0.5, row.top - 0.5, Math.max(x(end) - x(begin), 2), row.height - 1);
    if (load !== undefined) paintArrow(pen, row, x(lane.time[load] + lane.stall[load]), x(begin));
  }
  if (ruler) {
    const [left, right] = ruler.map((time) => Math.round(x(time)));
    c.fillStyle = theme.accent;
    for (const edge of [left, right]) c.fillRect(edge, 0, 1, scene.layout.height);
    c.globalAlpha = 0.12;
    c.fillRect(left, 0, right - left, scene.layout.height);
    c.globalAlpha = 1;
  }
}
