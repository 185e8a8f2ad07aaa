// Takes the episode elsewhere: as a link, as code, or as a snapshot. A frame may be denied the
// clipboard and downloads, so the text itself is always there to be selected.

import { hasKey } from "../core/api.js";
import { toJson } from "../core/json.js";
import { linkTo, serverUrl, withoutDefaults } from "../core/link.js";
import { newSessionId, snapshotOf } from "../core/session.js";
import { asCurl, asPython } from "../core/snippets.js";
import { shownScene, state } from "../core/store.js";
import { button, h, set } from "../dom.js";
import { openDialog } from "./dialog.js";
import { segments } from "./fields.js";

/** @import { Scene } from "../types.js" */

export function openShareDialog() {
  const scene = shownScene();
  if (!scene) return;
  const text = textBox("Link", 3, linkTo(scene.options));
  openDialog(
    "Share this task",
    h("p", {}, "The link starts the same task on the same terms. It holds no orders and no key."),
    ...copyable(text, scene),
  );
}

export function openCodeDialog() {
  const scene = shownScene();
  if (!scene) return;
  const script = {
    url: serverUrl(),
    session: newSessionId(),
    needsKey: hasKey(),
    options: withoutDefaults(scene.options),
    orders: scene.history.steps.map(scene.game.actionOf),
  };
  const text = set(textBox("Code", 14, ""), { wrap: "off" });
  const languages = [
    ["curl", "curl"],
    ["python", "Python"],
  ];
  openDialog(
    "Copy as code",
    h("p", {}, "The requests so far, in a new session. The last is the current one."),
    segments("Language", languages, (language) => {
      text.value = language === "curl" ? asCurl(script) : asPython(script);
    }),
    ...copyable(text, scene),
  ).classList.add("wide");
}

export function openSaveDialog() {
  if (!state.episode) return;
  const snapshot = snapshotOf(state.episode);
  const text = textBox("Snapshot", 8, toJson(snapshot));
  const download = () => {
    const href = URL.createObjectURL(new Blob([text.value], { type: "application/json" }));
    h("a", { href, download: `stocker-step-${snapshot.current_step}.json` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  openDialog(
    "Save a snapshot",
    h("p", {}, "Open restores it, on any server with the same data. If no file arrives, copy it."),
    ...copyable(text, state.episode, button("Download", download, { class: "primary" })),
  );
}

/**
 * @param {string} label
 * @param {number} rows
 * @param {string} text
 */
const textBox = (label, rows, text) =>
  h("textarea", { "aria-label": label, rows, readonly: true, spellcheck: "false" }, text);

/**
 * @param {HTMLTextAreaElement} text
 * @param {Scene} scene
 * @param {HTMLElement} [mainAction]
 */
function copyable(text, { history }, mainAction) {
  const spoiler =
    history.observation.origin === "masked"
      ? h("details", {}, h("summary", {}, "Show the text, which may give the task away"), text)
      : null;
  const status = h("span", { class: "hint", role: "status" });
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text.value);
      status.textContent = "Copied.";
    } catch {
      if (spoiler) spoiler.open = true;
      text.focus();
      text.select();
      status.textContent = "The clipboard is blocked here. The text is selected for you to copy.";
    }
  };
  const copier = button("Copy", copy, { class: !mainAction && "primary", "data-focus": true });
  return [spoiler ?? text, h("footer", {}, status, copier, mainAction)];
}
