// Building blocks of every view. Text only ever enters the page as text nodes
// and attribute values, so names and source lines cannot become markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: never) => void) | Record<string, string>>} Attributes */

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes A function is a listener, and an object holds style properties.
 * @param {(Child | Child[])[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    } else if (typeof value === "object") {
      for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, setting);
    } else if (value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat()) if (child) fragment.append(child);
  element.replaceChildren(fragment);
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} [attributes]
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} [attributes]
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Whether the reader last used the pointer, and not a key. */
let pointing = false;
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (pointing = type === "pointerdown"), { capture: true });

/**
 * Like fill, but a control that had the focus passes it to its namesake.
 * @param {Element} element
 * @param {(Child | Child[])[]} children
 */
export function refill(element, ...children) {
  const name = element.querySelector(":focus")?.getAttribute("name");
  fill(element, ...children);
  if (name) /** @type {HTMLElement | null} */ (element.querySelector(`[name="${name}"]`))?.focus({ preventScroll: true });
}

/**
 * A labelled drop-down list. A choice with the pointer gives the keys back to the page.
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function picker(label, options, chosen, choose) {
  const onchange = () => {
    if (pointing) list.blur();
    choose(list.value);
  };
  const list = h("select", { name: label, onchange },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
  return h("label", { class: "picker" }, h("span", {}, label), list);
}

/**
 * @param {string} text
 * @param {string} title
 * @param {() => void} onclick
 */
export function button(text, title, onclick) {
  return h("button", { type: "button", title, onclick }, text);
}
