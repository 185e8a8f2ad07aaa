// Many stocks and one account, perhaps with a client.

import * as format from "../../format.js";
import { REWARD, canFill, costs, dayClock, gain } from "../daily.js";

/** @import { Game } from "../../types.js" */
/** @import { AccountEvent, Action, Fill, Observation, Step } from "./types.js" */

/** @param {Action} action */
function actionText({ target_weights, orders = [] }) {
  if (!target_weights) return orders.length > 0 ? format.counted(orders.length, "order") : "Hold";
  const stocks = Object.values(target_weights).filter(Boolean).length;
  return stocks > 0 ? `Rebalance to ${format.counted(stocks, "stock")}` : "Close every position";
}

/** @param {Fill} fill */
function fillText({ ticker, side, asked, quantity, price, status, reason }) {
  const [wanted, got] = [asked, quantity].map(format.quantity);
  if (status === "refused") {
    return `${format.capitalised(side)} ${wanted} ${ticker} was refused: ${reason}`;
  }
  const verb = side === "buy" ? "Bought" : "Sold";
  const trade = `${ticker} at ${format.price(price)}`;
  return status === "cut"
    ? `${verb} ${got} of ${wanted} ${trade}: ${reason}`
    : `${verb} ${got} ${trade}`;
}

/** @param {AccountEvent} event */
function eventText({ kind, ticker, amount }) {
  const about = [ticker, amount !== undefined && format.money(amount)].filter(Boolean);
  return [format.inWords(kind), ...about].join(", ");
}

/** @param {Step} step */
function stepText({ action, fills, events, breaches = [] }) {
  /** @param {Fill["status"]} status */
  const those = (status) => fills.filter((fill) => fill.status === status);
  const made = fills.length - those("refused").length;
  const idle = actionText(action) === "Hold" ? "Held" : "No trade";
  const troubles = /** @type {const} */ (["cut", "refused"]).flatMap((status) => {
    const { length, 0: first } = those(status);
    return first ? [`${length} ${status} (${first.reason})`] : [];
  });
  return [
    made > 0 ? format.counted(made, "trade") : idle,
    ...troubles,
    ...new Set(events.map(({ kind }) => format.inWords(kind).toLowerCase())),
    ...(breaches.length > 0 ? [`fined for ${format.counted(breaches.length, "mandate")}`] : []),
  ].join(", ");
}

/** @type {Game<Observation, Step, Action>} */
export const portfolio = {
  name: "portfolio",
  unit: "day",
  idle: { orders: [] },
  actionText,
  fillable: (action, scene) => (canFill(scene) ? action : { orders: [], mode: action.mode }),
  actionOf: (step) => step.action,
  stepText,
  account({ observation: { cash, assets, portfolio_value } }) {
    const held = assets.filter(({ position }) => position !== 0);
    const position = Object.fromEntries(held.map((asset) => [asset.ticker, asset.position]));
    return { cash, position, portfolio_value };
  },
  heading(history) {
    const { assets, portfolio_value, date } = history.observation;
    return {
      title: format.counted(assets.length, "stock"),
      figure: `worth ${format.money(portfolio_value)}`,
      note: history.done ? undefined : date,
      ...dayClock(history),
    };
  },
  terms({ options, history }) {
    const { shorts, max_leverage } = history.observation.terms;
    const limit = `up to ${format.share(max_leverage)} of the account`;
    return [...costs(options), `${shorts ? "long or short" : "long only"}, ${limit}`].join(" · ");
  },
  figures: ({
    observation: { cash, leverage, portfolio_value, adjusted_value },
    starting_cash,
  }) => [
    ["Value", format.money(portfolio_value)],
    ["Return", gain(adjusted_value ?? portfolio_value, starting_cash)],
    ["Cash", format.money(cash)],
    ["Invested", format.share(leverage)],
  ],
  rewardParts: {
    market_move: "Market move",
    fees: "Fees",
    slippage: "Slippage",
    dividends: "Dividends",
    interest: "Interest",
    borrow: "Borrowing",
    fines: "Fines",
    ruin: "Ruin",
  },
  journal: {
    headings: ["Ordered on", "Trade", "Costs"],
    rows({ date, fills, events, withdrawal }) {
      /** @param {Fill} fill */
      const trade = (fill) => [date, fillText(fill), format.money(fill.fee + fill.slippage)];
      return [
        ...fills.map(trade),
        ...events.flatMap((event) => [
          [date, eventText(event), ""],
          ...(event.fills ?? []).map(trade),
        ]),
        ...(withdrawal ? [[date, `The client withdrew ${format.money(withdrawal)}`, ""]] : []),
      ];
    },
  },
  subjects: ({ assets }) => assets.filter((asset) => asset.tradable),
  equity: (step) => step.adjusted_value ?? step.portfolio_value,
  rivals: [["buy_and_hold", "Buy and hold"]],
  scale: "A score of 0.5 is equalling buy-and-hold, which buys equal weights on the first day.",
  help: [
    [
      "Weights",
      "A target is a stock's share of the account, in percent, and a negative one is a short. " +
        "A stock without a target keeps its weight, which can take a small trade. Rebalance and Hold both move you to the next day.",
    ],
    ["Reward", REWARD],
    [
      "Score",
      "Your final value against buy-and-hold's, on a scale from 0 to 1. Equalling it scores 0.5, " +
        "and beating it by as much as it usually swings over such a period scores 0.73.",
    ],
    ["Buy and hold", "A trader who buys equal weights on the first day, and pays no fines."],
    [
      "Mandate",
      "A client's instruction. From its deadline on, each day on which your orders leave it unmet " +
        "is a breach, and is fined. A withdrawal is no loss.",
    ],
    [
      "Mode",
      "What you say that you are doing. It changes no trade, and counts only in the rubric.",
    ],
    ["Rubric", "The client's grades at the end, each from 0 to 1."],
  ],
};
