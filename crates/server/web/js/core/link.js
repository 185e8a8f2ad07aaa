// Reset options as text: in a link's query, or in a form's fields.

import { gameOf } from "../games/index.js";
import { hasType, optionSchemas } from "./options.js";
import { state } from "./store.js";

/** @import { Options } from "../types.js" */

/** A link does not name an episode. */
const linkable = () => optionSchemas().filter(([key]) => key !== "episode_id");

/**
 * A bad value is passed on as it is, for the server to refuse by name.
 * @param {URLSearchParams | FormData} fields
 */
export function readOptions(fields) {
  /** @type {Options} */
  const options = {};
  for (const [key, option] of linkable()) {
    const text = String(fields.get(key) ?? "").trim();
    if (text === "") continue;
    // An integer without a maximum, such as the seed, may be too large for a number, so it stays text.
    const isNumber = option.maximum !== undefined && Number.isFinite(Number(text));
    if (hasType(option, "boolean") && /^(true|false)$/.test(text)) options[key] = text === "true";
    else if (hasType(option, "array")) options[key] = text.split(/[\s,]+/).filter(Boolean);
    else if (isNumber) options[key] = Number(text);
    else options[key] = text;
  }
  return options;
}

/** @param {Options} options */
export function withoutDefaults(options) {
  // The schema's defaults are the stock game's, and other tasks have their own.
  if (gameOf(`${options.task_id}`, state.meta).name !== "stock") return options;
  const defaults = new Map(optionSchemas().map(([key, option]) => [key, `${option.default}`]));
  const chosen = Object.entries(options).filter(([key, value]) => `${value}` !== defaults.get(key));
  return Object.fromEntries(chosen);
}

/** The server's address. `location.origin` may be "null" in a sandboxed frame. */
export const serverUrl = () => `${location.protocol}//${location.host}`;

/** @param {Options} options */
export function linkTo(options) {
  const pairs = Object.entries(withoutDefaults(options)).map(([key, value]) => [key, `${value}`]);
  return `${serverUrl()}/web?${new URLSearchParams(pairs)}`;
}

/** The options in the page's address, if it has any. */
export function linkedOptions() {
  const options = readOptions(new URLSearchParams(location.search));
  // Without a task, the server would start its default game, which may be another.
  if (options.ticker) options.task_id ??= "custom";
  return Object.keys(options).length > 0 ? options : null;
}

/** Takes the options out of the address, so that a reload resumes and does not start again. */
export function forgetLink() {
  const url = new URL(location.href);
  for (const [key] of linkable()) url.searchParams.delete(key);
  if (url.href !== location.href) history.replaceState(null, "", url);
}
