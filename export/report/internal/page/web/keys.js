// Sends each key to what it is meant for.

import { showHelp } from "./header.js";
import { switchTheme } from "./palette.js";
import { jump, select, without } from "./state.js";
import { hideTip } from "./tooltip.js";

/** The keys that work a drop-down list. Any other would choose an entry by accident. */
const listKeys = /^(ArrowUp|ArrowDown|Enter|Tab| |F\d+)$/;

/**
 * Scrolls as the browser would if the view had been clicked.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} scroller
 */
function scroll(event, scroller) {
  const target = /** @type {Element} */ (event.target);
  const clicked = target.closest(".scroller, .plot, .inspector");
  if (clicked && clicked.scrollHeight > clicked.clientHeight && !target.matches("select")) return false;
  const [line, page] = [40, scroller.clientHeight - 60];
  const by = {
    ArrowDown: line, ArrowUp: -line, PageDown: page, PageUp: -page, End: scroller.scrollHeight, Home: -scroller.scrollHeight,
    " ": target.matches("button, input, summary") ? undefined : event.shiftKey ? -page : page,
  }[event.key];
  if (by) scroller.scrollBy(0, by);
  return by !== undefined;
}

/**
 * @param {string[]} names of the views, in order
 * @param {() => View} current
 * @param {HTMLElement} main
 */
export function listenForKeys(names, current, main) {
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!(target instanceof Element) || target.closest("input[type=search], dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("select")) {
      if (listKeys.test(key)) return;
      event.preventDefault();
    }
    hideTip();
    const view = /^[1-9]$/.test(key) && names[Number(key) - 1];
    if (view) jump({ view });
    else if (key === "?") showHelp();
    else if (key.toLowerCase() === "t") switchTheme();
    else if (key === "Escape") select({ ...without.code, ...without.wave, start: undefined, stop: undefined, card: undefined });
    else if (!current().press?.(event) && !scroll(event, current().scroller?.() ?? main)) return;
    event.preventDefault();
  });
}
