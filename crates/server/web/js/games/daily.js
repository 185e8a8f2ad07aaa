// What the two games on daily bars share.

import * as format from "../format.js";

/** @import { History, Options, Scene } from "../types.js" */

/**
 * An order for the next open needs a day after this one.
 * @param {Scene} scene
 */
export const canFill = ({ options, history: { steps, observation } }) =>
  options.fill !== "next_open" || steps.length + 1 < observation.total_steps;

export const NO_OPEN_LEFT = "orders fill at the next open, and this is the last day";
export const LAST_DAY_HINT = "No open is left for an order";

/** @param {History} history */
export const dayClock = ({ steps, observation: { total_steps } }) => ({
  clock: `Day ${steps.length + 1} of ${total_steps}`,
  progress: steps.length / total_steps,
});

/**
 * @param {Options} options
 * @returns {string[]}
 */
export function costs(options) {
  /** @type {(name: string, text: (value: number) => string) => string[]} */
  const ifAny = (name, text) => (options[name] ? [text(Number(options[name]))] : []);
  return [
    `Fee ${format.rate(Number(options.fee_rate))} of a trade`,
    ...ifAny("fee_per_share", (fee) => `${format.price(fee)} for each share`),
    ...ifAny("min_fee", (fee) => `at least ${format.money(fee)} an order`),
    ...ifAny("slippage", (slippage) => `slippage ${format.rate(slippage)} or more`),
    ...ifAny("borrow_rate", (rate) => `borrowing ${format.rate(rate)} a year`),
    ...ifAny("cash_yield", (rate) => `interest ${format.rate(rate)} a year`),
    ...ifAny("drawdown_weight", (weight) => `drawdown weight ${weight}`),
    options.fill === "next_open" ? "fills at the next open" : "fills at this close",
  ];
}

/**
 * @param {number} value
 * @param {number} startingCash
 */
export const gain = (value, startingCash) =>
  format.toned(format.fineChange(value / startingCash - 1));

export const REWARD =
  "What a step earns: twice the logarithm of the account's growth, so a gain of 1% is about 0.02. " +
  "It is what an agent is trained on, and the account's table shows where it came from.";
