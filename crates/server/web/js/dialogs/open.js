// Opens a snapshot or an inference log: chosen, pasted, or dropped anywhere on the page.

import { begin } from "../core/game.js";
import { parseJson } from "../core/json.js";
import { parseLog } from "../core/log.js";
import { explain, notify } from "../core/problems.js";
import { state } from "../core/store.js";
import { h } from "../dom.js";
import { closeDialog, dialogForm, openDialog } from "./dialog.js";
import { field } from "./fields.js";
import { openLogDialog } from "./log.js";

const MOST_MEGABYTES = 50;

export function openFileDialog() {
  const picker = h("input", { type: "file", "data-focus": true });
  picker.addEventListener("change", () => openFile(picker.files?.[0]));
  const pasted = h("textarea", { rows: 5, required: true, spellcheck: "false" });
  openDialog(
    "Open a snapshot or a log",
    h("p", {}, "A log is the output of stocker-inference. You can also drop a file on the page."),
    field("File", picker),
    dialogForm("Open the text", () => openText(pasted.value), field("Or paste its text", pasted)),
  );
}

export function acceptDrops() {
  /** @param {boolean} over */
  const highlight = (over) => document.body.classList.toggle("dropping", over);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", (event) => highlight(event.relatedTarget !== null));
  addEventListener("drop", (event) => {
    highlight(false);
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    openFile(file);
  });
}

/** @param {File | undefined} file */
async function openFile(file) {
  if (!file) return;
  closeDialog();
  try {
    if (file.size > MOST_MEGABYTES * 1e6) throw new Error(`It is over ${MOST_MEGABYTES} MB`);
    await openText(await file.text());
  } catch (error) {
    notify({ title: `${file.name} cannot be opened`, text: `${explain(error)} Nothing changed.` });
  }
}

/** @param {string} text */
async function openText(text) {
  const isLog = /^\s*\[START\] /m.test(text) || !text.trim().startsWith("{");
  // A file can be dropped at any time, and a log's form is made from the server's schema.
  if (isLog && !state.resetSchema) throw new Error("The server has not answered yet");
  if (isLog) openLogDialog(parseLog(text));
  else await begin({ snapshot: readSnapshot(text) });
}

/**
 * The server checks its fields.
 * @param {string} text
 */
function readSnapshot(text) {
  try {
    return parseJson(text.trim());
  } catch (cause) {
    throw new Error("A snapshot must be valid JSON, and this is not", { cause });
  }
}
