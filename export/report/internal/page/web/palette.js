// The colours are in base.css. The hues are Okabe and Ito's, which people with
// any common colour blindness can tell apart.

/** The kinds of instruction, in the order in which they are stacked. */
export const kinds = [
  { id: "matrix", label: "Matrix" },
  { id: "valu", label: "Vector ALU" },
  { id: "salu", label: "Scalar ALU" },
  { id: "smem", label: "Scalar memory" },
  { id: "lds", label: "LDS" },
  { id: "vmem", label: "Vector memory" },
  { id: "wait", label: "Wait" },
  { id: "barrier", label: "Barrier" },
  { id: "other", label: "Other" },
];

/** @param {string} name */
export const colour = (name) => `var(--${name})`;

const seriesColours = ["valu", "vmem", "matrix", "wait", "lds", "barrier", "smem", "salu"];

/**
 * The colour of one of several kernels or counters.
 * @param {number} index
 */
export const seriesColour = (index) => colour(seriesColours[index % seriesColours.length]);

/**
 * A colour of the current theme as "#rrggbb", for a canvas.
 * @param {string} name
 */
export function resolve(name) {
  return getComputedStyle(document.documentElement).getPropertyValue("--" + name).trim();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  dispatchEvent(new Event("themechange"));
}

/**
 * The reader's choice is the tab's and not the URL's, which Back would undo and others would get.
 * @param {string} [theme] to store
 */
function chosenTheme(theme) {
  try {
    if (theme) sessionStorage.setItem("theme", theme);
    return sessionStorage.getItem("theme");
  } catch {
    return null; // A sandboxed frame has no storage.
  }
}

export function startTheme() {
  const follow = () => setTheme(chosenTheme() ? chosenTheme() === "dark" : prefersDark.matches);
  prefersDark.addEventListener("change", follow);
  follow();
}

export function switchTheme() {
  setTheme(document.documentElement.dataset.theme !== "dark");
  chosenTheme(document.documentElement.dataset.theme);
}
