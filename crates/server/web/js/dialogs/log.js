// Asks which of a log's episodes to show, and for the options that a log does not record.

import { openReplay } from "../core/replay.js";
import { state } from "../core/store.js";
import { byId, h, set } from "../dom.js";
import { counted } from "../format.js";
import { gameOf } from "../games/index.js";
import { closeDialog, dialogForm, openDialog } from "./dialog.js";
import { field, fieldGrid, optionFields, readFields, robotsField, seatField } from "./fields.js";
import { seedInput, select, stocksField } from "./fields.js";

/** @import { LogCheck } from "../types.js" */

/** @type {HTMLFormElement | undefined} */
let form;
let visit = new AbortController();

/**
 * @param {string} log
 * @param {LogCheck["episodes"]} episodes
 */
export function openLogDialog(log, episodes) {
  form = logForm(log, episodes);
  reopenLogDialog();
}

/** Shows the last log's form again, as it was left. */
export function reopenLogDialog() {
  const thisVisit = (visit = new AbortController());
  openDialog("Replay a log", form).addEventListener("close", () => thisVisit.abort());
}

/**
 * @param {string} log
 * @param {LogCheck["episodes"]} episodes
 */
function logForm(log, episodes) {
  const choice = select(
    "shown",
    episodes.map(({ task_id, model, steps }, index) => [
      String(index),
      `${index + 1}. ${task_id}, ${counted(steps, "step")}, by ${model}`,
    ]),
  );
  const tasks = episodes.map(({ task_id }) => task_id);
  const [{ name: game }, options] = [gameOf(tasks[0], state.meta), optionFields()];
  options.offer(game);
  // An auction's episode often ends before its last step.
  const lengths = new Set(episodes.filter(({ finished }) => finished).map(({ steps }) => steps));
  const steps = /** @type {HTMLInputElement} */ (options.element.querySelector("[name=steps]"));
  if (lengths.size === 1 && game !== "auction" && episodes.some(({ verified }) => !verified)) {
    steps.value = [...lengths].join();
  }
  const progress = h("progress", { hidden: true, "aria-label": "Orders replayed" });

  /** @param {FormData} fields */
  const replay = async (fields) => {
    const index = choice.selectedIndex;
    set(progress, { hidden: false, value: 0, max: episodes[index].steps });
    try {
      await openReplay(
        log,
        index,
        readFields(fields),
        visit.signal,
        (taken) => (progress.value = taken),
      );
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
    fieldGrid(...marketFields(tasks, game)),
    options.element,
    progress,
  );
}

/**
 * @param {string[]} tasks
 * @param {string} game
 */
function marketFields(tasks, game) {
  const start = () => field("First day", h("input", { name: "start", type: "date" }));
  const splits = [["", "None"], ["train"], ["validation"], ["test"]];
  const clients = [["", "None"], ["easy"], ["medium"], ["hard"], ["flagship"]];
  const dividends = [
    ["", "Paid"],
    ["false", "Not paid"],
  ];
  return [
    field("First seed", seedInput(0)),
    tasks.some((task) => /^(sim|portfolio|mandate|auction)/.test(task)) &&
      field("Split", select("split", splits)),
    ...(tasks.includes("custom")
      ? [field("Stock", h("input", { name: "ticker", required: true })), start()]
      : []),
    ...(tasks.includes("portfolio") ? [stocksField(), start()] : []),
    tasks.some((task) => task.startsWith("portfolio")) &&
      field("Client", select("mandate", clients)),
    game === "portfolio" && field("Dividends", select("dividends", dividends)),
    game === "auction" && seatField(),
    tasks.includes("auction") && robotsField(),
  ];
}
