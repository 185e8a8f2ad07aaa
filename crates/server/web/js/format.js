// Numbers in words. One locale throughout, to match the API and the logs.

import { h } from "./dom.js";

/** @typedef {(value: number | null | undefined) => string} Format */

/**
 * @param {number} decimals
 * @param {Intl.NumberFormatOptions} [options]
 * @returns {Format}
 */
function formatter(decimals, options) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const { format } = new Intl.NumberFormat("en-US", { ...digits, ...options });
  return (value) => (typeof value === "number" ? format(value).replace("-", "−") : "n/a");
}

export const whole = formatter(0);
export const money = formatter(2, { signDisplay: "negative" });
export const score = formatter(3);
export const signal = formatter(2, { signDisplay: "exceptZero" });
export const reward = formatter(4, { signDisplay: "exceptZero" });
export const share = formatter(0, { style: "percent" });
export const spread = formatter(1, { style: "percent" });
export const change = formatter(1, { style: "percent", signDisplay: "exceptZero" });
export const fineChange = formatter(2, { style: "percent", signDisplay: "exceptZero" });
export const compact = formatter(1, { notation: "compact" });

const pennies = formatter(5);

/** @type {Format} */
export const price = (value) => (value && Math.abs(value) < 0.1 ? pennies(value) : money(value));

/** @type {Format} */
export const times = (value) => (typeof value === "number" ? `${money(value)}×` : "n/a");

/** @param {number} time */
export const secondsUntil = (time) => Math.max(0, Math.ceil((time - Date.now()) / 1000));

/**
 * A signed figure, coloured by the sign that it shows.
 * @param {string} text
 */
export const toned = (text) => h("span", { class: { "+": "up", "−": "down" }[text[0]] }, text);

/** @type {Format} As many decimals as it needs, such as 0.03%. */
export const rate = formatter(0, { style: "percent", maximumFractionDigits: 4 });

/** @type {Format} A number of shares, which may be fractional. */
export const quantity = formatter(0, { maximumFractionDigits: 2 });

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} name Such as `change_course`. */
export const inWords = (name) => capitalised(name.replaceAll("_", " "));
