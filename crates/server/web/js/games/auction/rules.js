// One seat at an order book, among robots.

import * as format from "../../format.js";

/** @import { Game } from "../../types.js" */
/** @import { Observation, Quote, Step } from "./types.js" */

/** @param {Step} step */
function stepText({ action, trade_price, reward }) {
  if (trade_price !== null) return `Traded at ${trade_price}, and earned ${reward}`;
  return action.price === null ? "Passed" : `Quoted ${action.price}, and nobody took it`;
}

/** @param {Step[]} steps */
const units = (steps) => steps.filter((step) => step.trade_price !== null).length;

/** @type {Game<Observation, Step, Quote>} */
export const auction = {
  name: "auction",
  unit: "turn",
  idle: { price: null },
  actionText: ({ price }) => (price === null ? "Pass" : `Quote ${price}`),
  fillable: (quote) => quote,
  actionOf: (step) => step.action,
  stepText,
  account: ({ observation: { profit }, steps }) => ({
    cash: profit,
    position: units(steps),
    portfolio_value: profit,
  }),
  heading: ({ done, observation: { seat, limit, round, total_rounds, turns_left } }) => ({
    title: format.capitalised(seat),
    figure: `limit ${limit}`,
    clock: `Round ${round} of ${total_rounds}, ${format.counted(turns_left, "turn")} left`,
    progress: (round - (done ? 0 : 1)) / total_rounds,
  }),
  terms: () => "No fees · a trade ends your turns for its round",
  figures: ({ observation: { profit, quote }, steps, done }) => [
    ["Profit", format.whole(profit)],
    ["Units traded", format.whole(units(steps))],
    ["On the book", quote === null || done ? "Nothing" : String(quote)],
  ],
  rewardParts: {},
  journal: {
    headings: ["Round", "Trade", "Limit", "Profit"],
    rows: (step) =>
      step.action.price === null && step.trade_price === null
        ? []
        : [[String(step.round), stepText(step), String(step.limit), format.whole(step.profit)]],
  },
  subjects: () => [],
  equity: null,
  rivals: [["equilibrium", "The equilibrium"]],
  scale:
    "A score of 0.5 is earning what your orders would have at the equilibrium prices, or 1 a round if that is more.",
  help: [
    [
      "Limit",
      "The most that you may pay as a buyer, or the least that you may take as a seller. " +
        "Each round has a new one, and some are too poor to trade on.",
    ],
    [
      "Quote",
      "One that reaches the other side's best price trades at once, at that price. Any other " +
        "waits on the book, and a pass leaves it there. The market runs for 3 seconds after each turn.",
    ],
    ["Reward", "What a trade earns: the gap between your limit and its price. You cannot lose."],
    [
      "Equilibrium",
      "The price at which a round's supply meets its demand. It depends on the robots' private " +
        "limits, so it is shown only at the end.",
    ],
    [
      "Score",
      "Your profit, over itself and the equilibrium's together. Equalling that profit scores 0.5, " +
        "and twice as much scores 0.67.",
    ],
  ],
};
