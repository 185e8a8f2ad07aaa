// Asks which of a log's episodes to replay, and for the options that a log does not record.

import { readOptions } from "../core/link.js";
import { openReplay } from "../core/replay.js";
import { state } from "../core/store.js";
import { byId, fill, h, set } from "../dom.js";
import { closeDialog, dialogForm, openDialog } from "./dialog.js";
import { field, fieldGrid, optionFields, seedInput, select } from "./fields.js";

/** @import { LoggedEpisode } from "../types.js" */

/** @type {HTMLFormElement | undefined} */
let form;
let visit = new AbortController();

/** @param {LoggedEpisode[]} episodes */
export function openLogDialog(episodes) {
  form = logForm(episodes);
  reopenLogDialog();
}

/** Shows the last log's form again, as it was left. */
export function reopenLogDialog() {
  const thisVisit = (visit = new AbortController());
  openDialog("Replay a log", form).addEventListener("close", () => thisVisit.abort());
}

/** @param {LoggedEpisode[]} episodes */
function logForm(episodes) {
  const choice = select(
    "episode",
    episodes.map(({ task, model, steps }, index) => [
      String(index),
      `${index + 1}. ${task}, ${steps.length} steps, by ${model}`,
    ]),
  );
  const [market, options] = [fieldGrid(), h("div", { class: "stack" }, ...optionFields())];
  const steps = /** @type {HTMLInputElement} */ (options.querySelector("[name=steps]"));
  const progress = h("progress", { hidden: true, "aria-label": "Orders replayed" });

  const suggest = () => {
    const index = choice.selectedIndex;
    const { task, steps: logged } = episodes[index];
    const finished = logged.at(-1)?.done;
    const usual = Number(state.resetSchema?.properties.steps.default);
    steps.valueAsNumber = finished ? logged.length : Math.max(usual, logged.length + 1);
    // A run's seeds count up, from 0 unless it was given --seed.
    const seed = episodes.slice(0, index).filter((earlier) => earlier.task === task).length;
    fill(market, ...marketFields(task, seed)).hidden = !market.hasChildNodes();
  };
  choice.addEventListener("change", suggest);
  suggest();

  /** @param {FormData} fields */
  const replay = async (fields) => {
    const log = episodes[choice.selectedIndex];
    set(progress, { hidden: false, value: 0, max: log.steps.length });
    try {
      await openReplay(log, readOptions(fields), visit.signal, (taken) => (progress.value = taken));
    } finally {
      progress.hidden = true;
    }
    closeDialog();
    byId("replay-title").focus();
  };
  return dialogForm(
    "Replay",
    replay,
    h("p", {}, "A log does not record its run's options. Give any that were not the defaults."),
    field("Episode", set(choice, { "data-focus": true })),
    market,
    options,
    progress,
  );
}

/**
 * @param {string} task
 * @param {number} seed
 */
function marketFields(task, seed) {
  if (task === "custom") {
    return [
      field("Stock", h("input", { name: "ticker", required: true })),
      field("First day", h("input", { name: "start", type: "date" })),
    ];
  }
  if (!task.startsWith("sim_")) return [];
  const splits = [["", "None"], ["train"], ["validation"], ["test"]];
  return [field("Seed", seedInput(seed)), field("Split", select("split", splits))];
}
