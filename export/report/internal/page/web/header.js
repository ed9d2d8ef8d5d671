import { button, fill, h, picker, refill } from "./dom.js";
import { count } from "./format.js";
import { switchTheme } from "./palette.js";
import { afresh, jump, without } from "./state.js";
import { dispatchNamer, kernelLabel, link, noticePlace, table, toTrace } from "./widgets.js";

const keys = [
  ["1, 2, …", "Go to the first view, the second, …"], ["Esc", "Clear the selection"], ["T", "Switch between light and dark"],
  ["W, S, or the wheel", "Timeline: zoom in and out"], ["A, D, or drag", "Timeline: pan"],
  ["F, 0", "Timeline: zoom to the ruler or selection; show all"], ["← →", "Timeline: the wave's previous or next instruction"],
  ["↑ ↓", "Timeline: the wave above or below"], ["P, N", "Timeline: the wave's previous or next execution of the selected code"],
  ["L", "Timeline: go to what the selected wait waited for"], ["C", "Timeline: light up the critical path"],
  ["M, or Shift+drag", "Timeline: measure. M puts an end of the ruler at the selection"],
  ["K, J, or ↑ ↓", "Listing: the previous or next row"], ["H, Shift+H", "Listing: go through the instructions by cost"],
  ["/", "Listing: search. Enter and Shift+Enter go through the matches"],
];

const help = h("dialog", { "aria-label": "Keys", onclick: () => help.close() },
  h("h2", {}, "Keys"), table(["Key", "Does"], keys.map(([name, does]) => [h("kbd", {}, name), does])));
const tabs = h("nav", { "aria-label": "Views" });
const pickers = h("div", { class: "pickers" });
const banners = h("div", { class: "banners" });

export const showHelp = () => help.showModal();

export const header = h("header", {},
  h("div", { class: "masthead" }, h("span", { class: "brand" }, "attkit"), tabs, pickers,
    button("◐", "Switch between light and dark (T)", switchTheme), button("?", "Keys (?)", showHelp)),
  banners, help);

/** @type {unknown[]} */
let shown = [];

/**
 * @param {Context} context
 * @param {string[]} views their titles
 * @param {string} current
 */
export function updateHeader(context, views, current) {
  const { index, trace, dispatch, kernel } = context;
  const subject = [current, trace, dispatch, kernel];
  if (subject.every((part, i) => part === shown[i])) return;
  shown = subject;
  refill(tabs, views.map((title) => {
    const view = title.toLowerCase();
    return h("button", { type: "button", name: view, "aria-current": view === current && "page", onclick: () => jump({ view }) }, title);
  }));

  const name = dispatchNamer(trace);
  /** @type {[string, string][]} */
  const dispatches = trace.dispatches.toSorted((a, b) => a.index - b.index).flatMap((d) => d.runs.filter((run) => run.kernel_id === kernel?.kernel_id)
    .map(/** @returns {[string, string]} */ (run) => [String(d.index), `${name(d)} · ${count(run.cycles)} cycles${d.part === null ? " · totals only" : ""}`]));
  const comparing = current === "compare";
  const roles = index.traces.length === 2 ? ["before: ", "after: "] : [];
  refill(pickers,
    !comparing && index.traces.length > 1 && picker("Trace", index.traces.map((t, i) => [String(i), (roles[i] ?? "") + t.name]),
      String(index.traces.indexOf(trace)), (place) => jump(toTrace(context, Number(place)))),
    kernel && picker("Kernel", trace.kernels.map((k) => [String(k.kernel_id), kernelLabel(trace, k, 120)]), String(kernel.kernel_id),
      (id) => jump({ ...afresh, kernel: Number(id), dispatch: undefined })),
    !comparing && dispatch && kernel && picker("Dispatch", dispatches, String(dispatch.index),
      (value) => jump({ ...without.time, se: undefined, kernel: kernel.kernel_id, dispatch: Number(value) })));

  const synthetic = (comparing ? index.traces : [trace]).filter((t) => t.synthetic);
  fill(banners,
    synthetic.length > 0 && h("p", { class: "banner synthetic" }, h("b", {}, comparing && `${synthetic.map((t) => t.name).join(", ")}: `, "Synthetic trace."),
      " The kernel is real, but its timings come from a model, not a GPU."),
    comparing ? index.traces.map((t) => gravest(context, t, t.notices[0], `${t.name}: `)) : gravest(context, trace, dispatch?.notice ?? trace.notices[0], ""));
}

/**
 * What a reader must know whatever the view.
 * @param {Context} context
 * @param {Trace} trace
 * @param {Notice | undefined} notice
 * @param {string} prefix
 */
function gravest(context, trace, notice, prefix) {
  const { severity, text, grave } = trace.completeness;
  if (!notice || grave === 0) return undefined;
  const place = noticePlace(notice);
  const there = trace === context.trace ? {} : toTrace(context, context.index.traces.indexOf(trace));
  return h("p", { class: `banner ${severity}` }, h("b", {}, prefix, text, place && ` (${place})`, ":"), " ", notice.message,
    grave > 1 && [". ", link(`See all ${count(grave)}`, { ...there, view: "overview", card: "completeness" })]);
}
