// What the charts share: scales, axes, and a cursor for the pointer and the keyboard.

import { fill, set, svg } from "../dom.js";

/** How long the values stay on show once a finger has lifted. */
const LINGER_MS = 2500;

/** Room for the labels, in pixels. */
export const AXIS = { right: 58, bottom: 20 };

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/**
 * A vertical scale that holds `values`, with round ticks.
 * @param {number[]} values
 * @param {number} top
 * @param {number} bottom
 * @param {number} leastSpan Keeps a flat series from being blown up.
 */
export function verticalScale(values, top, bottom, leastSpan) {
  const least = values.reduce((a, b) => Math.min(a, b));
  const most = values.reduce((a, b) => Math.max(a, b));
  const span = Math.max(most - least, leastSpan);
  const low = (least + most - span) / 2;

  const rough = span / Math.max(4, (bottom - top) / 28);
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / gap);
  const length = Math.floor((low + span) / gap) - first + 1;
  return {
    /** @param {number} value */
    y: (value) => bottom - ((value - low) / span) * (bottom - top),
    ticks: Array.from({ length }, (_, index) => (first + index) * gap),
  };
}

/**
 * @param {{y: number, label: string}[]} ticks
 * @param {number} right
 */
export const gridLines = (ticks, right) =>
  ticks.flatMap(({ y, label }) => [
    svg("path", { class: "grid", d: `M0 ${Math.round(y) + 0.5}H${right}` }),
    svg("text", { x: right + 8, y: y + 4 }, label),
  ]);

/**
 * @param {string} className
 * @param {number[][]} points
 */
export const line = (className, points) =>
  svg("polyline", { class: `line ${className}`, points: points.join(" ") });

/**
 * One drawing of a chart. Its points are numbered from 0 to `last`.
 * @typedef {object} Drawing
 * @property {Element[]} shapes
 * @property {number} last
 * @property {(index: number) => number} x
 * @property {(x: number) => number} indexAt
 * @property {(index: number) => HTMLElement[]} describe
 */

/**
 * Draws at the element's real size, so that lines stay crisp and text is never stretched.
 * @param {HTMLElement} element
 * @param {HTMLElement} readout Shows the point under the cursor, or else the last.
 * @param {(width: number, height: number, reveal?: number) => Drawing | null} draw
 * @returns {() => void} Draws again.
 */
export function mountPlot(element, readout, draw) {
  const canvas = svg("svg", { "aria-hidden": "true" });
  const crosshair = svg("path", { class: "crosshair" });
  // To a screen reader, the chart is a slider over days whose value is the readout.
  fill(set(element, { role: "slider", tabindex: 0, "aria-valuemin": 0 }), canvas);
  /** @type {Drawing | null} */
  let drawing = null;
  /** @type {number | null} */
  let cursor = null;
  let [width, height] = [0, 0];
  let [isTouched, lingering] = [false, 0];

  /** @param {number | null} index */
  function point(index) {
    if (!drawing) return;
    const shown = clamp(index ?? drawing.last, 0, drawing.last);
    cursor = index === null ? null : shown;
    const parts = drawing.describe(shown);
    fill(readout, ...parts);
    set(crosshair, { d: index !== null && `M${drawing.x(shown)} 0V${height - AXIS.bottom}` });
    set(element, {
      "aria-valuemax": drawing.last,
      "aria-valuenow": shown,
      "aria-valuetext": parts.map((part) => part.textContent).join(", "),
    });
  }

  /** @param {number} [reveal] A point to bring into view. */
  function redraw(reveal) {
    drawing = width > AXIS.right ? draw(width, height, reveal) : null;
    if (drawing) fill(canvas, ...drawing.shapes, crosshair);
    point(reveal ?? cursor);
  }

  /** @param {PointerEvent} event */
  function track({ clientX, pointerType }) {
    clearTimeout(lingering);
    isTouched = pointerType === "touch";
    point(drawing?.indexAt(clientX - element.getBoundingClientRect().left) ?? null);
  }
  element.addEventListener("pointerdown", track);
  element.addEventListener("pointermove", track);
  // A swipe that scrolls the page ends so.
  element.addEventListener("pointercancel", () => point(null));
  element.addEventListener("pointerleave", () => {
    // A finger leaves as soon as it lifts, before the values can be read.
    if (isTouched) lingering = setTimeout(() => point(null), LINGER_MS);
    else point(null);
  });
  element.addEventListener("blur", () => point(null));
  element.addEventListener("keydown", (event) => {
    if (!drawing || event.altKey || event.metaKey) return;
    const { last } = drawing;
    const now = cursor ?? last;
    const target = { ArrowLeft: now - 1, ArrowRight: now + 1, Home: 0, End: last }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    redraw(clamp(target, 0, last));
  });

  new ResizeObserver(([{ contentRect }]) => {
    ({ width, height } = contentRect);
    redraw();
  }).observe(element);
  return () => {
    if (isTouched) cursor = null;
    redraw();
  };
}
