// The portfolio game's shapes.

/** @import { Figure, Origin, Scene } from "../../types.js" */
/** @import { MarketView } from "../stock/types.js" */

/**
 * @typedef {object} Action
 * @property {Record<string, number>} [target_weights]
 * @property {{ticker: string, side: string, quantity: number}[]} [orders]
 * @property {string} [mode]
 */

/**
 * @typedef {object} Holding
 * @property {number} position
 * @property {number} weight
 * @property {boolean} tradable
 * @property {"trading" | "halted" | "delisted"} status
 * @property {boolean} [recalled]
 * @property {boolean} [stale]
 * @property {string | null} sector
 * @property {Figure} return_1d
 * @property {Figure} return_20d
 */

/** @typedef {Holding & MarketView} Asset Without `detail: "full"`, the view has only the ticker and the price. */

/** @typedef {{kind: string, ticker?: string, sector?: string, max_weight?: number, min_weight?: number, amount?: number, max_drawdown?: number, max_turnover?: number}} Rule */
/** @typedef {{step: number, sender: string, text: string}} Message */
/** @typedef {{rule: Rule, deadline: number, until: Figure, used: Figure}} Mandate */

/**
 * @typedef {object} Observation
 * @property {string} date
 * @property {Origin} origin
 * @property {number} step_number
 * @property {number} total_steps
 * @property {number} cash
 * @property {number} portfolio_value
 * @property {number} leverage
 * @property {{shorts: boolean, max_leverage: number}} terms
 * @property {Asset[]} assets
 * @property {Message[]} [messages] This and the rest are there only with a client.
 * @property {Mandate[] | null} [mandates]
 * @property {string | null} [phase]
 * @property {number} [adjusted_value]
 * @property {number} [withdrawn]
 * @property {number} [fined]
 */

/**
 * @typedef {object} Fill
 * @property {string} ticker
 * @property {"buy" | "sell"} side
 * @property {number} asked
 * @property {number} quantity
 * @property {Figure} price
 * @property {number} fee
 * @property {number} slippage
 * @property {"filled" | "cut" | "refused"} status
 * @property {string | null} reason
 */

/** @typedef {{kind: string, ticker?: string, amount?: number, fills?: Fill[]}} AccountEvent */
/** @typedef {{first_step: number, last_step: number}} Days */

/**
 * @typedef {object} Step
 * @property {string} date
 * @property {Action} action
 * @property {Fill[]} fills
 * @property {AccountEvent[]} events
 * @property {number} reward
 * @property {number} portfolio_value
 * @property {Message[]} [messages] This and the rest are there only with a client.
 * @property {{rule: Rule, excess: number, fine: number}[]} [breaches]
 * @property {number} [withdrawal]
 * @property {number} [adjusted_value]
 * @property {Record<string, number>} [rubric] This and the rest are only on the last step.
 * @property {(Days & {phase: string, reached: boolean, reason: string | null})[]} [milestones]
 * @property {(Days & {kind: string, tickers: string[]})[]} [disruptions]
 * @property {boolean} [success]
 */

/** @typedef {Scene<Observation, Step>} PortfolioScene */

export {};
