// The reset options, as the server's schema declares them.

import { state } from "./store.js";

/** @import { OptionSchema } from "../types.js" */

/** @returns {[string, OptionSchema][]} */
export const optionSchemas = () => Object.entries(state.resetSchema?.properties ?? {});

/**
 * @param {OptionSchema} option
 * @param {string} type
 */
export const hasType = (option, type) => option.type?.includes(type) ?? false;

/**
 * Each value that the option may have, with its meaning if the schema gives one.
 * @param {OptionSchema} option
 * @returns {string[][] | undefined} Nothing unless it is one of a list.
 */
export function choicesOf(option) {
  const name = option.anyOf?.[0].$ref?.split("/").at(-1);
  const list = name ? state.resetSchema?.$defs[name] : undefined;
  const described = list?.oneOf?.map((one) => [one.const, one.description.replace(/\.$/, "")]);
  return described ?? list?.enum?.map((value) => [value]);
}
