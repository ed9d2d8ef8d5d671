import { compare } from "./compare.js";
import { fill, h } from "./dom.js";
import { header, updateHeader } from "./header.js";
import { listenForKeys } from "./keys.js";
import { Listing } from "./listing.js";
import { occupancy } from "./occupancy.js";
import { overview } from "./overview.js";
import { startTheme } from "./palette.js";
import { indexPart, loadJSON } from "./parts.js";
import { restoreScroll, state, watch } from "./state.js";
import { TimelineView } from "./timeline.js";
import { hideTip } from "./tooltip.js";
import { empty } from "./widgets.js";

const main = h("main", { "aria-busy": "true", "data-scroll": "main" });

/**
 * Finds what the selection names, or the most important thing where it names nothing that exists.
 * @param {ReportIndex} index
 * @returns {Promise<Context>}
 */
async function contextOf(index) {
  const trace = index.traces[state.trace ?? -1] ?? index.traces[index.traces.length - 1];
  // A comparison opens with a kernel that it can compare.
  const compared = new Set(trace.kernels.filter((k) => k.counterpart !== null).map((k) => k.kernel_id));
  const named = (/** @type {Run} */ run) => (state.kernel === undefined ? compared.has(run.kernel_id) : run.kernel_id === state.kernel);
  const dispatch = trace.dispatches.find((d) => d.index === state.dispatch) ?? trace.dispatches.find((d) => d.runs.some(named)) ?? trace.dispatches.at(0);
  const run = dispatch?.runs.find(named) ?? dispatch?.runs.at(0);
  const kernel = trace.kernels.find((k) => k.kernel_id === run?.kernel_id);
  const part = kernel?.part ?? null;
  return { index, trace, dispatch, run, kernel, code: part === null ? undefined : await loadJSON(part) };
}

/** @param {unknown} error */
function fail(error) {
  fill(main, empty(`The report cannot be shown (${error}). The file may be damaged, or the browser too old.`));
  console.error(error);
}

async function start() {
  document.getElementById("opening")?.remove();
  startTheme();
  document.body.append(header, main);
  /** @type {ReportIndex} */
  const index = await loadJSON(indexPart);
  /** @type {Map<string, View>} */
  const views = new Map(Object.entries({
    ...(index.traces.length > 1 && { Compare: compare() }),
    Overview: overview(), Occupancy: occupancy(), Timeline: new TimelineView(), Listing: new Listing(true),
  }));
  const titles = [...views.keys()];
  const current = () => titles.find((title) => title.toLowerCase() === state.view) ?? titles[0];
  const currentView = () => /** @type {View} */ (views.get(current()));

  const render = async () => {
    const context = await contextOf(index);
    const view = currentView();
    updateHeader(context, titles, current().toLowerCase());
    if (main.firstChild !== view.element) {
      hideTip();
      fill(main, view.element);
      main.scrollTo(0, 0);
    }
    await view.update(context);
  };
  // Views unpack data as they update, so changes queue up behind each other.
  let queue = Promise.resolve();
  watch(() => {
    main.ariaBusy = "true";
    const turn = queue.then(render).catch(fail).then(() => {
      if (queue !== turn) return;
      restoreScroll();
      main.ariaBusy = "false";
    });
    queue = turn;
  });
  listenForKeys(titles.map((title) => title.toLowerCase()), currentView, main);
}

start().catch(fail);
