// One stock, long only.

import * as format from "../../format.js";
import { REWARD, canFill, costs, dayClock, gain } from "../daily.js";

/** @import { Game } from "../../types.js" */
/** @import { Observation, Order, Step } from "./types.js" */

/** @type {Order} */
const HOLD = { side: "hold", quantity: 0 };

/** @param {Order} order */
const actionText = ({ side, quantity }) =>
  side === "hold" ? "Hold" : `${format.capitalised(side)} ${format.whole(quantity)}`;

/** @param {Step} step */
function stepText({ order, filled, rejected, fill_price }) {
  if (rejected) return `${actionText(order)} was rejected, for want of cash or shares`;
  if (order.side === "hold") return "Held";
  if (fill_price === null) return `${actionText(order)} was not filled at the next open`;
  const done = `${filled.side === "buy" ? "Bought" : "Sold"} ${format.whole(filled.quantity)}`;
  const price = `at ${format.price(fill_price)}`;
  if (filled.quantity === order.quantity) return `${done} ${price}`;
  return `${done} of ${format.whole(order.quantity)} ${price}, all that the cash paid for at the open`;
}

/** @type {Game<Observation, Step, Order>} */
export const stock = {
  name: "stock",
  unit: "day",
  idle: HOLD,
  actionText,
  fillable: (order, scene) => (canFill(scene) ? order : HOLD),
  actionOf: (step) => step.order,
  stepText,
  account: ({ observation: { cash, position, portfolio_value } }) => ({
    cash,
    position,
    portfolio_value,
  }),
  heading(history) {
    const { ticker, price, trailing, fundamentals } = history.observation;
    const [figure, change] = [format.price(price), trailing.return_1d];
    return { title: ticker, figure, change, note: fundamentals.company, ...dayClock(history) };
  },
  terms: ({ options }) => costs(options).join(" · "),
  figures: ({ observation: { cash, position, portfolio_value }, starting_cash }) => [
    ["Value", format.money(portfolio_value)],
    ["Return", gain(portfolio_value, starting_cash)],
    ["Cash", format.money(cash)],
    ["Shares", format.whole(position)],
  ],
  rewardParts: {
    market_move: "Market move",
    fees: "Fees",
    slippage: "Slippage",
    drawdown: "Drawdown",
    rejection: "Rejection",
    clipping: "Clipping",
  },
  journal: {
    headings: ["Ordered on", "Trade", "Costs", "Position", "Cash", "Reward"],
    rows(step) {
      if (step.order.side === "hold") return [];
      const { date, costs, position, cash, reward } = step;
      const account = [format.money(costs), format.whole(position), format.money(cash)];
      return [[date, stepText(step), ...account, format.toned(format.reward(reward))]];
    },
  },
  subjects: (observation) => [observation],
  equity: (step) => step.value,
  rivals: [
    ["buy_and_hold", "Buy and hold"],
    ["hindsight", "Hindsight"],
  ],
  scale: "A score of 0.5 is ending even, and 1 is the best that hindsight could do.",
  help: [
    ["Orders", "One a day, in whole shares and long only. Each order moves you to the next day."],
    ["Reward", REWARD],
    [
      "Score",
      "Your final value on a scale from 0 to 1, where 0.5 is ending even, 1 is the best that " +
        "hindsight could do, and 0 is the worst.",
    ],
    ["Hindsight", "A trader who knows every price beforehand, and pays the same costs as you."],
    ["Buy and hold", "A trader who buys all that it can on the first day, and never sells."],
  ],
};
