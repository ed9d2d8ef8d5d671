// The overview's cards about the trace as a whole.

import { h } from "./dom.js";
import { bytes, count, plural, shorten } from "./format.js";
import { without } from "./state.js";
import { card, dispatchNamer, kernelName, link, longTable } from "./widgets.js";

/**
 * @param {Trace} trace
 * @param {Run | undefined} chosen
 */
export function kernelsCard(trace, chosen) {
  const runs = trace.dispatches.flatMap((dispatch) => dispatch.runs.map((run) => ({ dispatch, run })));
  const name = dispatchNamer(trace);
  const body = longTable(["*Kernel", ">Dispatch", ">Cycles", ">Waves", ">Traced", ">Instructions", ">Waves per SIMD"], runs, 10, ({ dispatch, run }) => {
    const text = shorten(kernelName(trace, run.kernel_id), 90);
    const changes = { ...without.code, ...without.time, se: undefined, dispatch: dispatch.index, kernel: run.kernel_id };
    return [
      run === chosen ? h("b", {}, text) : link(text, changes), name(dispatch), count(run.cycles), count(run.waves),
      count(run.detailed_waves), count(run.instructions), run.mean_waves_per_simd.toFixed(2),
    ];
  });
  return card("kernels", "wide", "Kernels",
    `The whole trace: ${plural(trace.dispatch_count, "dispatch")}, ${plural(trace.streams, "stream")}, ${bytes(trace.bytes)}; ` +
    `${plural(trace.waves, "wave")}, ${count(trace.detailed_waves)} instruction-traced, ${plural(trace.instructions, "instruction")}.`,
    runs.length > 0 && body);
}

/**
 * @param {Trace} trace
 * @returns {{severity: string, text: string}}
 */
export function verdict({ notices }) {
  const has = (/** @type {string} */ severity) => notices.some((notice) => notice.severity === severity);
  if (has("error")) return { severity: "error", text: "Trace data was lost, cut off or damaged" };
  if (has("warning")) return { severity: "warning", text: "The trace comes with warnings" };
  if (has("note")) return { severity: "note", text: "No loss was found, but mind these notes" };
  return { severity: "whole", text: "No loss was found in the streams that were read" };
}

/** @param {Trace} trace */
export function completenessCard(trace) {
  const { severity, text } = verdict(trace);
  return card("completeness", "half", "Is the trace complete?", "",
    h("p", { class: `verdict ${severity}` }, text + "."),
    h("ul", { class: "notices" }, trace.notices.map((notice) => h("li", {},
      h("span", { class: `badge ${notice.severity}` }, notice.severity), " ", notice.message,
      h("small", {}, notice.path, notice.more > 0 && `, and ${count(notice.more)} more of this kind`)))));
}

/**
 * @param {ReportIndex} index
 * @param {Trace} trace
 */
export function contentsCard(index, trace) {
  const { kept } = trace;
  const charted = trace.dispatches.filter((dispatch) => dispatch.part !== null);
  const available = charted.flatMap((dispatch) => dispatch.runs).reduce((sum, run) => sum + run.instructions, 0);
  const parts = kept.partial_waves > 0 ? ` and parts of ${count(kept.partial_waves)}` : "";
  const listings = trace.kernels.filter((kernel) => kernel.part !== null).length;
  const points = [
    "Totals cover the whole trace.",
    trace.instructions > 0 && (kept.instructions === trace.instructions ? `The timeline has all ${plural(trace.instructions, "instruction")} that were traced.`
      : `The timeline has ${count(kept.instructions)} of ${plural(trace.instructions, "instruction")}: ${plural(kept.whole_waves, "whole wave")}${parts}.`),
    kept.instructions < available &&
      "Kept first were the slowest and the typical waves, which the timeline's Wave list names, and then those that ran around them. --detail-size keeps more.",
    trace.dispatches.length < trace.dispatch_count &&
      `${count(trace.dispatches.length)} of ${plural(trace.dispatch_count, "dispatch")} are listed: the largest of each kernel first. --dispatch chooses others.`,
    charted.length < trace.dispatches.length && `Occupancy charts and timelines were kept for ${plural(charted.length, "dispatch")}. --dispatch chooses others.`,
    listings < trace.kernel_count && `Costs and listings were kept for ${count(listings)} of ${plural(trace.kernel_count, "kernel")}. --kernel chooses others.`,
    trace.outside_source && `It holds source text from outside the inputs and --source-dir: ${trace.outside_source.join(", ")}.`,
    trace.withheld_source && `The trace names files as its source that do not look like source, and their text was left out: ${trace.withheld_source.join(", ")}.`,
    `Times are shader-clock cycles. Written by attkit ${index.version}.`,
  ];
  return card("contents", "half", "What this report holds", "", h("ul", {}, points.map((point) => point && h("li", {}, point))));
}
