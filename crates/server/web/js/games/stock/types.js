// The stock game's shapes, of which a portfolio shares the market's.

/** @import { Figure, Origin, Scene } from "../../types.js" */

/** @typedef {{side: "buy" | "sell" | "hold", quantity: number}} Order */

/** @typedef {{date: string, headline: string, source: string, time?: string, summary?: string, new?: boolean}} Text */
/** @typedef {{peer_ticker: string, return_1d: Figure, return_5d: Figure, return_20d: Figure}} Peer */

/**
 * @typedef {object} MarketView
 * @property {string} ticker
 * @property {string} date
 * @property {number} price
 * @property {Origin} origin
 * @property {{open: number, high: number, low: number, volume: number}} candle
 * @property {{company?: string, period_end?: string, revenue_growth?: number, net_margin?: number, earnings_yield?: number}} fundamentals
 * @property {Text[]} headlines
 * @property {{date: string, subreddit: string, score: number, post_text: string, new?: boolean}[]} forum_excerpts
 * @property {Text[]} macro
 * @property {Record<string, Figure>} indicators
 * @property {Record<string, Figure>} trailing
 * @property {Record<string, Figure>} attention
 * @property {{peers?: Peer[], commodity?: string | null, commodity_return_20d?: Figure}} peers
 * @property {{name: string, kind: string, change_5d: Figure, change_20d: Figure}[]} markets
 * @property {string} [chart_path] Only in the stock game.
 */

/**
 * @typedef {object} Account
 * @property {number} cash
 * @property {number} position
 * @property {number} portfolio_value
 * @property {number} max_buy
 * @property {number} total_steps
 */

/** @typedef {MarketView & Account} Observation */

/**
 * @typedef {object} Bar
 * @property {string} time
 * @property {number} open
 * @property {number} high
 * @property {number} low
 * @property {number} close
 * @property {number} volume
 * @property {boolean} in_episode
 */

/**
 * @typedef {object} Step
 * @property {string} date
 * @property {Order} order
 * @property {Order} filled
 * @property {boolean} rejected
 * @property {Figure} fill_price
 * @property {number} costs
 * @property {number} reward
 * @property {number} cash
 * @property {number} position
 * @property {number} value
 */

/** @typedef {Scene<Observation, Step>} StockScene */

export {};
