// Turns a failure into a notice that says what happened and what to do.

import { ApiError, UNREACHABLE } from "./api.js";
import { SessionExpired } from "./session.js";
import { state, update } from "./store.js";

/** @import { Notice } from "../types.js" */

/**
 * An error's message, as a sentence.
 * @param {unknown} error
 */
export function explain(error) {
  const message = error instanceof Error ? error.message : String(error);
  // A leading field name keeps its spelling.
  const text = message.replace(/^[a-z](?![\w.]*:)/, (letter) => letter.toUpperCase());
  return /[.!?]$/.test(text) ? text : `${text}.`;
}

/**
 * Shows a notice, and stops automatic play if it is an error.
 * @param {Pick<Notice, "title" | "text"> & Partial<Notice>} parts
 */
export function notify(parts) {
  /** @type {Notice} */
  const notice = { tone: "error", actions: [], ...parts };
  update(notice.tone === "error" ? { notice, playing: false } : { notice });
}

/**
 * @param {unknown} error
 * @param {() => void} retry Must be safe to run unasked, and more than once.
 */
export function report(error, retry) {
  const reason = explain(error);
  const actions = [{ label: "Try again", run: retry }];
  if (error instanceof SessionExpired) {
    return notify({ title: "The server has restarted", text: reason, actions });
  }
  const { status, retryAfter = 0 } = error instanceof ApiError ? error : { status: null };
  const retryAt = Date.now() + 1000 * retryAfter;
  switch (status) {
    case UNREACHABLE:
      return notify({
        title: "The server cannot be reached",
        text: `${reason} Check that it is running.${state.episode ? " Your episode is kept in this tab." : ""}`,
        actions,
        retryAt,
      });
    case 401:
      return notify({
        title: "This server needs its key",
        text: "Its owner set STOCKER_API_KEY.",
        actions: [{ label: "Enter the key", run: retry }],
      });
    case 502:
      return notify({
        title: "The model failed",
        text: `${reason} No vote was made up in its place. You can still trade by yourself.`,
        actions,
      });
    case 503:
      return notify({ title: "The server is full", text: reason, actions, retryAt });
    case null:
      reportError(error);
      return notify({ title: "The page failed", text: `${reason} Reload it.` });
    default:
      return notify({ title: "The server refused", text: reason, actions });
  }
}
