// The shapes that every game shares. Only the type checker reads this file, and each game's own.
// Those in snake_case are the server's: see /openapi.json.

/** @import { Child } from "./dom.js" */
/** @import { Bar, MarketView } from "./games/stock/types.js" */

/** @typedef {number | null} Figure Null where the history is too short. */
/** @typedef {"historical" | "masked" | "simulated"} Origin */

/**
 * Reset options. The seed is a string of digits here, since it may not fit a number.
 * @typedef {Record<string, string | number | boolean | string[]>} Options
 */

/** @typedef {{score: number, final_value: number}} Outcome */

/**
 * @template [O=any] The game's observation.
 * @template [S=any] One of its steps.
 * @typedef {object} History
 * @property {string} task_id
 * @property {boolean} done
 * @property {number} starting_cash
 * @property {O} observation
 * @property {S[]} steps
 * @property {boolean} [more]
 * @property {({played: Outcome} & Record<string, any>) | null} results
 * @property {{tickers: string[], start: string, end: string}} [unmasked]
 */

/**
 * @typedef {object} Snapshot
 * @property {string} task_id
 * @property {string | null} episode_id
 * @property {number} current_step
 * @property {object[]} action_history
 * @property {Options} options
 */

/**
 * What the panels draw: the live episode, or one moment of a log.
 * @template [O=any]
 * @template [S=any]
 * @typedef {object} Scene
 * @property {Game} game
 * @property {Options} options Those that begin this episode again.
 * @property {History<O, S>} history
 * @property {Bar[]} bars In the stock game: the warm-up, then the episode so far.
 */

/**
 * `opened` is the snapshot as the page first read it, and `followed` says that every order so far
 * was the council's.
 * @typedef {Scene & {session: string, opened: Snapshot, followed: boolean}} Episode
 */

/**
 * What the shared parts must know of a game.
 * @template [O=any]
 * @template [S=any]
 * @template [A=any] Its action.
 * @typedef {object} Game
 * @property {string} name
 * @property {string} unit What a step is called.
 * @property {A} idle
 * @property {(action: A) => string} actionText
 * @property {(action: A, scene: Scene<O, S>) => A} fillable What is left of an action that can fill.
 * @property {(step: S) => A} actionOf
 * @property {(step: S) => string} stepText
 * @property {(history: History<O, S>) => {cash: number, position: unknown, portfolio_value: number}} account
 *   As a snapshot has it.
 * @property {(history: History<O, S>) => Heading} heading
 * @property {(scene: Scene<O, S>) => string} terms The costs in force.
 * @property {(history: History<O, S>) => [string, Child][]} figures
 * @property {Record<string, string>} rewardParts
 * @property {{headings: string[], rows: (step: S) => Child[][]}} journal
 * @property {(observation: O) => MarketView[]} subjects The stocks that the specialists vote on.
 * @property {((step: S) => number) | null} equity The value to draw beside buy-and-hold's.
 * @property {[string, string][]} rivals The key in the results, and its name. The first is the benchmark.
 * @property {string} scale What a score means, in a sentence.
 * @property {[string, string][]} help
 */

/**
 * @typedef {object} Heading
 * @property {string} title
 * @property {string} figure The price, or what stands for it.
 * @property {Figure} [change]
 * @property {string} [note]
 * @property {string} clock How far the episode has come.
 * @property {number} progress The same, from 0 to 1.
 */

/**
 * An order that has been sent, and whose step the page has not read yet.
 * @typedef {object} Pending
 * @property {object} action
 * @property {"user" | "council"} author
 * @property {number} taken How many steps came before it.
 * @property {boolean} [unconfirmed] The request failed, so it may or may not have arrived.
 */

/** @typedef {{text: string, at: number}} Unplaced An order that was not placed, and why. */

/**
 * An episode that can be opened again.
 * @typedef {object} Kept
 * @property {Snapshot} snapshot
 * @property {string} label
 * @property {string} desk The tab that it belongs under.
 * @property {string | null} followed The council whose every order it took, if any.
 * @property {CouncilOutcome} [outcome]
 * @property {Unplaced[]} [unplaced]
 */

/**
 * @typedef {object} Meta
 * @property {string[]} tasks
 * @property {string[]} simulated_tasks
 * @property {Record<string, string[]>} games
 * @property {string} default_game
 * @property {Record<string, string[]>} options
 * @property {string} council
 * @property {{seats: string[], rounds: number, risk_officer: boolean, timeout: Figure, tries: Figure}} procedure
 */

/**
 * The parts of a reset option's JSON Schema that the page reads.
 * @typedef {object} OptionSchema
 * @property {string} [title] The label of its field. Without one it has no field.
 * @property {string[]} [type]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {string | number | boolean} [default]
 * @property {{$ref?: string}[]} [anyOf]
 */

/** @typedef {{enum?: string[], oneOf?: {const: string, description: string}[]}} Choices */
/** @typedef {{properties: Record<string, OptionSchema>, $defs: Record<string, Choices>}} ResetSchema */

/**
 * @typedef {object} Vote
 * @property {string} name
 * @property {string} [ticker] In a portfolio, the stock that it is about.
 * @property {number} signal
 * @property {number} confidence
 * @property {string} rationale
 * @property {boolean} [abstained]
 */

/**
 * @typedef {object} Decision
 * @property {Vote[]} votes
 * @property {any} action
 * @property {string} rationale
 * @property {string} model
 * @property {boolean} [abstained]
 * @property {Vote[][]} [rounds] The opening votes, and then each round of a debate.
 * @property {object | string | null} [proposed] The moderator's own order, if it was cut. A log has it as text.
 * @property {{keep: number, rationale: string, abstained?: boolean} | null} [risk]
 */

/**
 * The council's answer, with the observation that it is about.
 * @typedef {object} Advice
 * @property {any} observation
 * @property {"unasked" | "asking" | "ready" | "failed"} status
 * @property {Decision} [decision]
 * @property {number} [since] When the question was sent.
 * @property {number} [resumeAt] When a council at its limit will be asked again.
 */

/** @typedef {Outcome & {council: string, abstentions: number}} CouncilOutcome */

/**
 * The council's own run through the episode. It is under way while `step` is set.
 * @typedef {{step?: number, since?: number, resumeAt?: number, outcome?: CouncilOutcome}} Benchmark
 */

/**
 * @typedef {object} LogCheck
 * @property {boolean} verified
 * @property {{task_id: string, model: string, steps: number, finished: boolean, verified: boolean, verdict: string}[]} episodes
 * @property {{options: Options, turns: LoggedTurn[]}} shown
 */

/** @typedef {{action: object, council: Omit<Decision, "action" | "model"> | null}} LoggedTurn */

/**
 * @typedef {object} Replay
 * @property {string} model
 * @property {LoggedTurn[]} turns
 * @property {Scene} whole The episode after the last logged order.
 * @property {object[]} observations One before each order, and one after the last.
 * @property {{agrees: boolean, text: string}} verdict
 * @property {number} cursor The number of orders shown as taken.
 * @property {Scene} scene
 * @property {Advice} advice
 */

/**
 * @typedef {object} Notice
 * @property {string} title What happened.
 * @property {string} text What to do.
 * @property {"error" | "info"} tone
 * @property {{label: string, run: () => void}[]} actions
 * @property {boolean} [lasting] The next order does not clear it.
 * @property {number} [retryAt] When the first action runs by itself.
 */

export {};
