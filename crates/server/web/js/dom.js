// Builds elements. Strings become text nodes, so nothing is ever parsed as HTML.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes One that is false or undefined is removed.
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) =>
  fill(set(document.createElement(tag), attributes), ...children);

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export const svg = (tag, attributes = {}, ...children) =>
  fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`index.html has no #${id}`);
  return element;
}

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @param {string} id
 * @param {() => unknown} action
 */
export const onClick = (id, action) => byId(id).addEventListener("click", () => action());

/**
 * @param {string} label
 * @param {() => unknown} action
 * @param {Attributes} [attributes]
 */
export function button(label, action, attributes) {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", () => action());
  return element;
}

/**
 * Labels a button, and shows its shortcut. An unchanged label is left alone, since replacing it
 * between press and release would lose the click.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function relabel(element, text) {
  if (element.firstChild?.textContent === text) return;
  const key = element.getAttribute("aria-keyshortcuts");
  fill(element, text, key && h("kbd", { "aria-hidden": "true" }, key));
}

/**
 * Unlike `disabled`, this lets a button keep the focus. Its handler must check for itself.
 * @param {HTMLElement} element
 * @param {boolean} available
 */
export const setAvailable = (element, available) =>
  set(element, { "aria-disabled": !available && "true" });

/**
 * @param {[string, Child][]} pairs
 * @param {string} [className]
 */
export const facts = (pairs, className = "facts") =>
  h(
    "dl",
    { class: className },
    ...pairs.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

/**
 * @param {string[]} headings
 * @param {Child[][]} rows The first cell of each is its heading.
 */
export function table(headings, rows) {
  /** @param {Child[]} cells */
  const row = ([name, ...cells]) =>
    h("tr", {}, h("th", { scope: "row" }, name), ...cells.map((cell) => h("td", {}, cell)));
  const head = h("tr", {}, ...headings.map((heading) => h("th", { scope: "col" }, heading)));
  return h("table", {}, h("thead", {}, head), h("tbody", {}, ...rows.map(row)));
}

/**
 * A bar within its parent, whose ends are shares of that one's width.
 * @param {number} from
 * @param {number} to
 * @param {string} [className]
 */
export function span(from, to, className) {
  const bar = h("i", { class: className });
  bar.style.left = `${100 * Math.min(from, to)}%`;
  bar.style.width = `${100 * Math.abs(to - from)}%`;
  return bar;
}

/**
 * Text about the time, which keeps itself up to date for as long as it is on the page.
 * @param {() => string} text
 */
export function ticking(text) {
  const element = h("span", { role: "timer" }, text());
  const timer = setInterval(() => {
    if (element.isConnected) element.textContent = text();
    else clearInterval(timer);
  }, 500);
  return element;
}
