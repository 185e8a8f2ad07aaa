// The auction's shapes.

/** @import { Figure, Scene } from "../../types.js" */

/** @typedef {{price: number | null}} Quote */
/** @typedef {{price: number, quantity: number}} Level */
/** @typedef {{time: number, price: number, taker: "buyer" | "seller"}} Trade */

/**
 * @typedef {object} Observation
 * @property {"buyer" | "seller"} seat
 * @property {number} limit
 * @property {Figure} quote
 * @property {number} profit
 * @property {number} round
 * @property {number} total_rounds
 * @property {number} total_steps
 * @property {number} turns_left
 * @property {number} time
 * @property {number} max_price
 * @property {Level[]} bids
 * @property {Level[]} asks
 * @property {Trade[]} tape
 */

/**
 * @typedef {object} Step
 * @property {number} round
 * @property {number} time
 * @property {Quote} action
 * @property {number} limit
 * @property {Figure} trade_price
 * @property {number} profit
 * @property {number} reward
 * @property {Trade[]} trades
 */

/** @typedef {Scene<Observation, Step>} AuctionScene */

export {};
