// Opens an earlier episode, or a snapshot or a log: chosen, pasted, or dropped anywhere on the page.

import { begin, goBackTo } from "../core/game.js";
import { parseJson } from "../core/json.js";
import { explain, notify } from "../core/problems.js";
import { checkLog } from "../core/replay.js";
import { state } from "../core/store.js";
import { button, h } from "../dom.js";
import { closeDialog, dialogForm, openDialog } from "./dialog.js";
import { field } from "./fields.js";
import { openLogDialog } from "./log.js";

const MOST_MEGABYTES = 50;

export function openFileDialog() {
  const picker = h("input", { type: "file", "data-focus": true });
  picker.addEventListener("change", () => openFile(picker.files?.[0]));
  const pasted = h("textarea", { rows: 5, required: true, spellcheck: "false" });
  const earlier = state.earlier.map((kept) => {
    const reopen = () => {
      closeDialog();
      goBackTo(kept);
    };
    return h("li", {}, button(kept.label, reopen, { class: "link" }));
  });
  openDialog(
    "Open an episode",
    earlier.length > 0 && h("div", {}, h("h3", {}, "Earlier in this tab"), h("ul", {}, ...earlier)),
    h(
      "p",
      {},
      "Open a snapshot, or a log of stocker-inference. You can also drop one on the page.",
    ),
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
    await openText(await readText(file));
  } catch (error) {
    notify({ title: `${file.name} cannot be opened`, text: `${explain(error)} Nothing changed.` });
  }
}

/**
 * Unlike `file.text()`, this heeds a byte order mark, as in the UTF-16 that PowerShell writes.
 * @param {File} file
 * @returns {Promise<string>}
 */
const readText = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsText(file);
  });

/** @param {string} text */
async function openText(text) {
  // A file can be dropped at any time.
  if (!state.meta) throw new Error("The server has not answered yet");
  if (/^\s*\[(START|STEP)\] /m.test(text)) openLogDialog(text, (await checkLog(text)).episodes);
  else await begin({ snapshot: readSnapshot(text.trim()) });
}

/**
 * The server checks its fields.
 * @param {string} text
 */
function readSnapshot(text) {
  if (!/^[{[]/.test(text)) {
    throw new Error("This is neither a snapshot nor a log with [START] and [STEP] lines");
  }
  let snapshot;
  try {
    snapshot = parseJson(text);
  } catch (cause) {
    throw new Error("A snapshot must be valid JSON, and this is not", { cause });
  }
  if ("action_history" in snapshot) return snapshot;
  throw new Error("This JSON is not a snapshot, which is what Save and GET /state give");
}
