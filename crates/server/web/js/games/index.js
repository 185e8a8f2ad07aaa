// The games that the page can play, and the desks that a user picks among.

import { auction } from "./auction/rules.js";
import { portfolio } from "./portfolio/rules.js";
import { stock } from "./stock/rules.js";

/** @import { Game, Meta, Scene } from "../types.js" */

/** @type {Game[]} */
const GAMES = [stock, portfolio, auction];

/**
 * @param {string} task
 * @param {Meta | null} meta It lists every task but the stock game's windows.
 */
export const gameOf = (task, meta) =>
  GAMES.find(({ name }) => meta?.games[name]?.includes(task)) ?? stock;

/**
 * A portfolio with a client has a desk of its own, though it is the same game.
 * @type {Record<string, {title: string, goal: string, task: (meta: Meta) => string}>}
 */
export const DESKS = {
  stock: {
    title: "One stock",
    goal: "Buy, sell or hold once a day, and try to end richer than the council that advises you.",
    // A user's dataset need not hold the named tasks.
    task: (meta) => meta.tasks[0] ?? meta.simulated_tasks[0],
  },
  portfolio: {
    title: "Portfolio",
    goal: "Set a target weight for each stock, or take the council's, and try to beat equal weights.",
    task: () => "portfolio_easy",
  },
  client: {
    title: "Client",
    goal: "Manage a portfolio for a client. Meet each mandate by its deadline, or pay a fine every day.",
    task: () => "mandate_easy",
  },
  auction: {
    title: "Auction",
    goal: "Quote against robots to trade one unit a round. You earn the gap between your limit and the price.",
    task: () => "auction_easy",
  },
};

/** @param {Scene} scene */
export const deskOf = ({ game, history }) => (history.observation.messages ? "client" : game.name);
