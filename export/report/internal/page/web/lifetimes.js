// The cards about how long waves live.

import { Chart } from "./chart.js";
import { h } from "./dom.js";
import { count, plural, signed } from "./format.js";
import { colour } from "./palette.js";
import { loadJSON } from "./parts.js";
import { without } from "./state.js";
import { card, classLabel, codeLink, key, legend, link, table } from "./widgets.js";

/** @param {Context} context */
export function lifetimesCard({ kernel, code }) {
  const bins = code?.lifetimes?.histogram ?? [];
  if (!kernel || !code?.lifetimes || bins.length === 0) return undefined;
  const { all, cut_waves: cut } = code.lifetimes;
  const chart = new Chart({
    label: "Histogram of wave lifetimes", size: [620, 150], span: [bins[0].from, bins[bins.length - 1].to],
    top: Math.max(...bins.map((bin) => bin.all_waves)), xUnit: "lifetime, cycles", yUnit: "waves",
    tip(life) {
      const bin = bins.find((b) => life >= b.from && life < b.to);
      return bin && { title: `${count(bin.from)} to ${count(bin.to)} cycles`, rows: [["Waves", count(bin.all_waves)], ["Instruction-traced", count(bin.detailed_waves)]] };
    },
  });
  for (const bin of bins) {
    chart.bar(bin.from, bin.to, bin.all_waves, colour("lds"));
    chart.bar(bin.from, bin.to, bin.detailed_waves, colour("valu"));
  }
  return card("lifetimes", "half", "Wave lifetimes",
    `${plural(all.count, "wave")}${kernel.dispatches > 1 ? ` of all ${count(kernel.dispatches)} dispatches` : ""}: median ${count(all.median)} cycles, ` +
    `from ${count(all.min)} to ${count(all.max)}.${cut > 0 ? ` Left out: ${plural(cut, "instruction-traced wave")} with no end in the trace.` : ""}`,
    chart.element, legend(key(colour("lds"), "all waves"), key(colour("valu"), "instruction-traced")));
}

/**
 * A wave's name, which leads to it on the timeline if the report has one of its dispatch.
 * @param {Context} context
 * @param {WaveRef} wave
 */
async function waveLink({ trace, kernel }, wave) {
  const text = `${(kernel?.dispatches ?? 0) > 1 ? `dispatch ${wave.dispatch}, ` : ""}SE ${wave.se}, SIMD ${wave.simd}, slot ${wave.slot}`;
  const dispatch = trace.dispatches.find((d) => d.dispatch === wave.dispatch && d.runs.some((run) => run.kernel_id === kernel?.kernel_id));
  const part = dispatch?.timeline_part ?? null;
  if (!dispatch || part === null) return text;
  /** @type {Timeline} */
  const timeline = await loadJSON(part);
  const anchor = timeline.streams.find((stream) => stream.se === wave.se)?.anchors
    .find((a) => a.begin === wave.begin && a.simd === wave.simd && a.slot === wave.slot);
  const there = { ...without.code, ...without.time, view: "timeline", dispatch: dispatch.index, se: wave.se };
  return anchor ? [link(`wave ${anchor.wave}`, { ...there, wave: anchor.wave }), h("small", {}, text)] : link(text, { ...there, from: wave.begin, to: wave.begin + wave.lifetime });
}

/** @param {Context} context */
export async function slowWavesCard(context) {
  const { median_wave: median, slowest } = context.code?.lifetimes ?? {};
  if (!median || !slowest?.length) return undefined;
  const links = await Promise.all([...slowest, median].map((wave) => waveLink(context, wave)));
  return card("slow-waves", "half", "Slowest waves", "Among the instruction-traced ones, and where they lost most cycles against the median wave.",
    table(["Wave", ">Cycles", ">Excess", "*Mostly in"], [
      ...slowest.map((wave, i) => {
        const [worstClass, worstSite] = [wave.classes?.[0], wave.sites?.[0]];
        return [links[i], count(wave.lifetime), signed(wave.excess), [
          worstClass && h("div", {}, `${classLabel(worstClass.class)} ${signed(worstClass.cycles)}`),
          worstSite && h("div", {}, codeLink(worstSite), " ", h("code", {}, worstSite.text.split(" ")[0]), ` ${signed(worstSite.cycles)}`),
        ]];
      }),
      [links[slowest.length], count(median.lifetime), "median", ""],
    ]));
}
