// The fields that pick a window of any stock. Under a mask it is drawn, since whoever picks it knows it.

import { request } from "../core/api.js";
import { explain } from "../core/problems.js";
import { fill, h, set } from "../dom.js";
import { field, fieldGrid, select } from "./fields.js";

/** @import { Options } from "../types.js" */
/** @typedef {Record<string, {start: string, end: string}>} Ranges */

const DAY_MS = 86_400_000;
/** Calendar days for each trading day, with room for holidays. */
const DAYS_A_STEP = 1.6;

/** @returns {Promise<Ranges>} */
const readRanges = async () => (await request("GET", "/corpus/summary")).by_ticker;

/**
 * The day that is a share of the way through those on which `steps` can begin.
 * @param {Ranges[string]} range
 * @param {number} share
 * @param {number} [steps]
 */
function dayWithin({ start, end }, share, steps = 0) {
  const room = Date.parse(end) - Date.parse(start) - steps * DAYS_A_STEP * DAY_MS;
  return new Date(Date.parse(start) + share * Math.max(0, room)).toISOString().slice(0, 10);
}

export function anyStockFields() {
  const ticker = set(select("ticker", []), { required: true });
  const start = h("input", { name: "start", type: "date", required: true });
  const range = h("p", { class: "hint" }, "Listing the stocks…");
  /** @param {Ranges} ranges */
  const offer = (ranges) => {
    const showRange = () => {
      const { start: min, end: max } = ranges[ticker.value];
      set(start, { min, max });
      range.textContent = `Its prices run from ${min} to ${max}.`;
    };
    fill(ticker, ...Object.keys(ranges).map((name) => h("option", {}, name)));
    ticker.addEventListener("change", showRange);
    start.value ||= dayWithin(ranges[ticker.value], 0.5);
    showRange();
  };
  readRanges()
    .then(offer)
    .catch((error) => (range.textContent = explain(error)));
  return [fieldGrid(field("Stock", ticker), field("First day", start)), range];
}

/**
 * @param {number} steps
 * @returns {Promise<Options>}
 */
export async function drawWindow(steps) {
  const all = Object.entries(await readRanges());
  const long = all.filter(([, range]) => dayWithin(range, 1, steps) > range.start);
  if (long.length === 0) throw new Error("No stock has prices for that many steps");
  const [ticker, range] = long[Math.floor(Math.random() * long.length)];
  return { ticker, start: dayWithin(range, Math.random(), steps) };
}
