import { Chart } from "./chart.js";
import { h, picker } from "./dom.js";
import { count, cycles, percent, plural, shorten } from "./format.js";
import { lifetimesCard, slowWavesCard } from "./lifetimes.js";
import { colour, seriesColour } from "./palette.js";
import { loadJSON } from "./parts.js";
import { select, without } from "./state.js";
import { withTip } from "./tooltip.js";
import { bar, card, cardView, empty, foldable, kernelName, key, legend, limiters, table, tile, wavesPerSIMD } from "./widgets.js";

const simdsPerUnit = 4;

export function occupancy() {
  return cardView(async (context) => {
    const { trace, dispatch, run } = context;
    if (!dispatch || !run) return [empty("The trace holds no wave.")];
    /** @type {DispatchPart | undefined} */
    const part = dispatch.part === null ? undefined : await loadJSON(dispatch.part);
    /** @type {Timeline | undefined} */
    const timeline = dispatch.timeline_part === null ? undefined : await loadJSON(dispatch.timeline_part);
    const engines = part?.engines.filter((engine) => engine.waves > 0) ?? [];
    return [
      tiles(run),
      part ? overTimeCard(trace, dispatch, run, engines, timeline?.streams ?? [])
        : card("over-time", "wide", "Resident waves over time", "", empty("This dispatch's charts were left out to keep the report small. Choose it with --dispatch.")),
      limitCard(run), lifetimesCard(context), part && unitsCard(part.engines, run), slowWavesCard(context), part && countersCard(part.counters),
    ];
  });
}

/** @param {Run} run */
function tiles(run) {
  const { occupancy: o } = run;
  return h("div", { class: "tiles wide" },
    tile("mean", "Mean occupancy", run.mean_waves_per_simd.toFixed(2), "waves per SIMD", `peak ${run.peak_waves_per_simd}`),
    o?.limit && tile("limit", "Theoretical occupancy", (o.limit.upper_bound ? "≤ " : "") + wavesPerSIMD(o.limit.waves_per_simd), "waves per SIMD", `limited by ${limiters(o.limit)}`),
    o && [
      tile("ramp", "Ramp", percent(o.ramp_share), "", "of the engines' time, filling up"),
      tile("tail", "Tail", percent(o.tail_share), "", "of the engines' time, draining"),
      tile("imbalance", "Imbalance", percent(o.imbalance), "", "mean engine against the slowest"),
    ]);
}

/**
 * @param {Trace} trace
 * @param {Dispatch} dispatch
 * @param {Run} run
 * @param {EngineOccupancy[]} engines
 * @param {TimelineStream[]} streams
 */
function overTimeCard(trace, dispatch, run, engines, streams) {
  const limit = run.occupancy?.limit?.waves_per_simd;
  const runOf = (/** @type {Address} */ a) => dispatch.runs.findIndex((r) => r.code_object === a.code_object && r.pc === a.pc);
  const nameOf = (/** @type {number} */ i) => (i < 0 ? "other kernels" : shorten(kernelName(trace, dispatch.runs[i].kernel_id), 60));
  const paintOf = (/** @type {number} */ i) => (i < 0 ? colour("other") : seriesColour(i));
  const perSIMD = (/** @type {EngineOccupancy} */ e, /** @type {number} */ waves) => waves / (e.units.length * simdsPerUnit);
  const top = 1.08 * Math.max(limit ?? 1, ...engines.map((e) => perSIMD(e, e.peak_waves)));
  // The engines' clocks have different zeros, so only the widths are shared.
  const longest = Math.max(...engines.map((e) => e.end - e.begin));
  const across = engines.length > 6 ? 4 : Math.min(engines.length, 2);
  const charts = engines.map((engine) => {
    const { origin, step } = engine;
    const detailed = (/** @type {number} */ time) => streams.some((s) => s.se === engine.se && s.begin <= time && time <= s.end);
    const chart = new Chart({
      label: `Resident waves on shader engine ${engine.se}`, size: [1280 / across, across > 2 ? 100 : across > 1 ? 130 : 170], span: [engine.begin, engine.begin + longest], top,
      xUnit: "cycles", yUnit: `SE ${engine.se} · waves per SIMD`,
      tip(time) {
        const i = Math.floor((time - origin) / step);
        return {
          title: `SE ${engine.se}, cycle ${count(time)}`,
          rows: engine.kernels.map((k) => [nameOf(runOf(k)), `${(k.resident?.[i] ?? 0).toFixed(1)} waves, ${perSIMD(engine, k.resident?.[i] ?? 0).toFixed(2)} per SIMD`]),
          note: `The mean over ${cycles(step)}. ${detailed(time) ? "Click for the timeline here." : "No wave was instruction-traced here."}`,
        };
      },
      pick(time) {
        if (detailed(time)) select({ ...without.time, view: "timeline", se: engine.se, from: time - longest / 16, to: time + longest / 16 });
      },
    });
    /** @type {number[]} */
    let low = [];
    for (const kernel of engine.kernels) {
      const below = low;
      const length = Math.max(below.length, kernel.resident?.length ?? 0);
      low = Array.from({ length }, (_, i) => (below[i] ?? 0) + perSIMD(engine, kernel.resident?.[i] ?? 0));
      chart.steps(engine, low, below, paintOf(runOf(kernel)));
    }
    if (limit !== undefined) chart.rule(limit);
    return chart.element;
  });
  const shown = new Set(engines.flatMap((engine) => engine.kernels.map(runOf)));
  return card("over-time", "wide", "Resident waves over time",
    "One chart for each shader engine (SE) that ran a wave, averaged over its compute units that did. Each engine has its own zero of time.",
    legend([...shown].map((i) => key(paintOf(i), nameOf(i))), limit !== undefined && key("dashed", `${run.occupancy?.limit?.upper_bound ? "upper bound" : "limit"}: ${wavesPerSIMD(limit)} per SIMD`)),
    foldable(charts, 12, (few) => h("div", { class: "multiples", style: { "--across": String(across) } }, few)));
}

/** @param {Run} run */
function limitCard(run) {
  const limit = run.occupancy?.limit;
  const title = "What limits occupancy";
  if (!limit) return card("limits", "half", title, "", empty("Unknown: the trace does not tell the exact GPU, or the kernel's registers and LDS."));
  if (limit.upper_bound) {
    return card("limits", "half", title, "", empty(`At most ${wavesPerSIMD(limit.waves_per_simd)} waves per SIMD, a bound from ${limit.rests_on}. The launch's LDS and workgroup size may allow fewer.`));
  }
  /** @type {[string, string, number][]} */
  const bounds = [
    ["slots", "Wave slots", limit.slots], ["vgprs", "VGPRs", limit.by_vgprs], ["sgprs", "SGPRs", limit.by_sgprs],
    ["lds", "LDS", limit.by_lds], ["workgroups", "Workgroup count", limit.by_workgroups],
  ];
  return card("limits", "half", title, `What each resource alone would allow. Together, in whole workgroups: ${wavesPerSIMD(limit.waves_per_simd)} waves per SIMD.`,
    table(["Resource", "*", ">Waves per SIMD", ""], bounds.map(([id, label, waves]) => {
      const binds = limit.limiters.includes(id);
      return [label, bar(colour(binds ? "barrier" : "salu"), waves / limit.slots), wavesPerSIMD(waves), binds && h("b", {}, "limiter")];
    })));
}

/**
 * @param {EngineOccupancy[]} engines
 * @param {Run} run
 */
function unitsCard(engines, run) {
  const nameOf = (/** @type {{sa: number, cu: number}} */ unit) => (engines.some((e) => e.units.some((u) => u.sa > 0)) ? `${unit.sa}.${unit.cu}` : String(unit.cu));
  const all = engines.flatMap((engine) => engine.units).sort((a, b) => a.sa - b.sa || a.cu - b.cu);
  const columns = [...new Set(all.map(nameOf))];
  const mean = (/** @type {EngineOccupancy} */ e, /** @type {Curve} */ unit) => unit.wave_cycles / Math.max(e.end - e.begin, 1) / simdsPerUnit;
  const most = Math.max(run.occupancy?.limit?.waves_per_simd ?? 0, ...engines.flatMap((e) => e.units.map((unit) => mean(e, unit))));
  const rows = engines.map((engine) => h("tr", {}, h("th", {}, `SE ${engine.se}`), columns.map((name) => {
    const unit = engine.units.find((u) => nameOf(u) === name);
    if (!unit) return h("td", { class: "unused" }, "–");
    const level = mean(engine, unit) / most;
    return h("td", {
      class: level > 0.7 ? "deep" : undefined, style: { "--level": `${Math.round(100 * level)}%` },
      ...withTip(() => ({
        title: `SE ${engine.se}, compute unit ${name}`,
        rows: [["Ran", plural(unit.waves, "wave")], ["At once", `at most ${count(unit.peak_waves)}`], ["Wave time", cycles(unit.wave_cycles)], ["Last end", `cycle ${count(unit.end)}`]],
      })),
    }, mean(engine, unit).toFixed(2));
  })));
  return card("units", "half", "Compute units",
    `Mean waves per SIMD of each unit, of all kernels, over its engine's time. A dash ran no wave.${columns[0]?.includes(".") ? " Units are named array.unit." : ""}`,
    h("div", { class: "table" }, h("table", { class: "map" }, h("thead", {}, h("tr", {}, h("th", {}, "Unit"), columns.map((name) => h("th", {}, name)))), h("tbody", {}, rows))),
    legend(key("ramp", `0 to ${wavesPerSIMD(most)} waves per SIMD`)));
}

/** @param {Counter[]} counters */
function countersCard(counters) {
  if (counters.length === 0) return card("counters", "wide", "Counters", "", empty("No performance counter was sampled into this dispatch's trace."));
  const engines = [...new Set(counters.flatMap((counter) => counter.series.map((series) => series.se)))];
  const body = h("div", { class: "multiples", style: { "--across": "4" } });
  const show = (/** @type {string} */ se) => body.replaceChildren(...counters.map((counter) => counterChart(counter, Number(se))));
  const busiest = counters[0].series.reduce((a, b) => (b.total > a.total ? b : a), counters[0].series[0])?.se ?? engines[0];
  show(String(busiest));
  return card("counters", "wide", "Counters", "Totals are over all engines. Charts sum the compute units of one.",
    picker("Shader engine", engines.map((se) => [String(se), String(se)]), String(busiest), show), body);
}

/**
 * @param {Counter} counter
 * @param {number} se
 */
function counterChart(counter, se) {
  const name = counter.name ?? `Counter ${counter.index}, name unknown`;
  const series = counter.series.find((s) => s.se === se) ?? { origin: 0, step: 1, values: [] };
  const { origin, step, values } = series;
  const chart = new Chart({
    label: name, size: [320, 120], span: [origin, origin + step * values.length], top: Math.max(1, ...values),
    xUnit: "cycles", yUnit: `events in ${cycles(step)}`,
    tip: (time) => ({ title: name, rows: [[`Around cycle ${count(time)}`, plural(values[Math.floor((time - origin) / step)] ?? 0, "event")]] }),
  });
  chart.steps(series, values, [], colour("valu"));
  const busy = counter.utilization === null ? "" : `, ${percent(counter.utilization)} utilisation`;
  return h("figure", {}, h("figcaption", {}, h("b", {}, name), h("small", {}, `${count(counter.total)} in total${busy}`)), chart.element);
}
