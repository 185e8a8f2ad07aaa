// Asks for the server's key whenever the server does. The refused request waits, and is sent again.

import { ApiError, onKeyNeeded, request, setKey } from "../core/api.js";
import { h } from "../dom.js";
import { dialogForm, stackDialog } from "./dialog.js";
import { field } from "./fields.js";

/** @param {string} [remark] */
export function mountKeyDialog(remark) {
  /** @type {Promise<boolean> | null} */
  let asking = null;
  onKeyNeeded(() => (asking ??= ask(remark).finally(() => (asking = null))));
}

/**
 * @param {string} [remark]
 * @returns {Promise<boolean>} Whether the right key was given.
 */
function ask(remark) {
  const input = h("input", {
    type: "password",
    autocomplete: "off",
    // A header can carry nothing else.
    pattern: "[ -~]+",
    title: "Letters, digits and punctuation",
    required: true,
    "data-focus": true,
  });
  let isUnlocked = false;
  const unlock = async () => {
    setKey(input.value.trim());
    await request("GET", "/meta", { quiet: true }).catch((error) => {
      const refused = error instanceof ApiError && error.status === 401;
      throw refused ? new Error("That is not this server's key") : error;
    });
    isUnlocked = true;
  };
  const dialog = stackDialog(
    "Enter the server's key",
    h(
      "p",
      {},
      "It is kept in this tab only, and never appears in a link or in copied code. ",
      remark,
    ),
    dialogForm("Unlock", unlock, field("Key", input)),
  );
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(isUnlocked)));
}
