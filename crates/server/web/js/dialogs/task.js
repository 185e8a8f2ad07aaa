// Picks a task. It never says how one ends, nor which stock is behind an id.

import { request } from "../core/api.js";
import { begin } from "../core/game.js";
import { readOptions } from "../core/link.js";
import { explain } from "../core/problems.js";
import { state } from "../core/store.js";
import { button, fill, h, set } from "../dom.js";
import { dialogForm, openDialog } from "./dialog.js";
import { field, fieldGrid, optionFields, seedInput, segments, select } from "./fields.js";

/** @import { Meta } from "../types.js" */

/**
 * Kept between openings, with the user's last choices in it.
 * @type {HTMLFormElement | undefined}
 */
let form;

export function openTaskDialog() {
  if (!state.meta) return;
  form ??= taskForm(state.meta);
  openDialog("New task", form);
}

/** @param {Meta} meta */
function taskForm({ tasks, simulated_tasks }) {
  /** @type {(name: string, ids: string[]) => HTMLElement} */
  const oneOf = (name, ids) =>
    select(
      name,
      ids.map((id) => [id]),
    );
  /** @type {Record<string, () => HTMLElement[]>} */
  const kinds = {
    Named: () => [
      fieldGrid(field("Task", oneOf("task_id", tasks))),
      hint("Fixed windows of real prices, the same for everyone."),
    ],
    Split: () => [
      fieldGrid(field("Split", oneOf("split", ["test", "validation", "train"])), ...seedFields()),
      hint("The seed draws one window of the dataset."),
    ],
    Simulated: () => [
      fieldGrid(field("Market", oneOf("task_id", simulated_tasks)), ...seedFields()),
      hint("Each seed makes up a market, text included. Only sim_null has no planted signal."),
    ],
    "Any stock": anyStock,
  };
  if (tasks.length === 0) delete kinds.Named;

  const chosen = h("div", { class: "stack" });
  const choices = Object.keys(kinds).map((kind) => [kind, kind]);
  return dialogForm(
    "Start",
    (fields) => begin({ options: readOptions(fields) }),
    segments("Kind", choices, (kind) => fill(chosen, ...kinds[kind]())),
    chosen,
    ...optionFields(),
  );
}

/** @param {string} text */
const hint = (text) => h("p", { class: "hint" }, text);

function seedFields() {
  const seed = seedInput(0);
  const shuffle = () => (seed.value = String(Math.floor(Math.random() * 1e6)));
  return [field("Seed", seed), button("Random seed", shuffle)];
}

function anyStock() {
  const ticker = set(select("ticker", []), { required: true });
  const start = h("input", { name: "start", type: "date", required: true });
  const range = hint("Listing the stocks…");
  /** @param {{by_ticker: Record<string, {start: string, end: string}>}} corpus */
  const offer = ({ by_ticker }) => {
    const showRange = () => {
      const { start: min, end: max } = by_ticker[ticker.value];
      set(start, { min, max });
      if (!start.validity.valid) start.value = midway(min, max);
      range.textContent = `Its prices run from ${min} to ${max}.`;
    };
    fill(ticker, ...Object.keys(by_ticker).map((name) => h("option", {}, name)));
    ticker.addEventListener("change", showRange);
    showRange();
  };
  request("GET", "/corpus/summary")
    .then(offer)
    .catch((error) => (range.textContent = explain(error)));
  return [fieldGrid(field("Stock", ticker), field("First day", start)), range];
}

/**
 * @param {string} first
 * @param {string} last
 */
const midway = (first, last) =>
  new Date((Date.parse(first) + Date.parse(last)) / 2).toISOString().slice(0, 10);
