// The shapes that the modules share. Only the type checker reads this file.
// Those in snake_case are the server's: see /openapi.json.

/** @typedef {number | null} Figure Null where the history is too short. */
/** @typedef {{side: "buy" | "sell" | "hold", quantity: number}} Order */
/** @typedef {"historical" | "masked" | "simulated"} Origin */

/**
 * Reset options. The seed is a string of digits here, since it may not fit a number.
 * @typedef {Record<string, string | number | boolean>} Options
 */

/**
 * @typedef {object} Observation
 * @property {string} ticker
 * @property {string} date
 * @property {number} price
 * @property {Origin} origin
 * @property {{open: number, high: number, low: number, volume: number}} candle
 * @property {{company?: string, sector?: string}} fundamentals
 * @property {{date: string, headline: string, source: string, summary?: string, new?: boolean}[]} headlines
 * @property {{date: string, subreddit: string, score: number, post_text: string, new?: boolean}[]} forum_excerpts
 * @property {{date: string, headline: string, source: string, new?: boolean}[]} macro
 * @property {Record<string, Figure>} indicators
 * @property {Record<string, Figure>} trailing
 * @property {Record<string, Figure>} attention
 * @property {{peers?: Peer[], commodity?: string | null, commodity_return_20d?: Figure}} peers
 * @property {{name: string, kind: string, change_5d: Figure, change_20d: Figure}[]} markets
 * @property {number} cash
 * @property {number} position
 * @property {number} portfolio_value
 * @property {number} max_buy
 * @property {number} total_steps
 * @property {string} chart_path
 */

/** @typedef {{peer_ticker: string, return_1d: Figure, return_5d: Figure, return_20d: Figure}} Peer */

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
 * @property {Record<string, number>} reward_breakdown
 * @property {number} cash
 * @property {number} position
 * @property {number} value
 * @property {number} buy_and_hold_value
 */

/** @typedef {{score: number, final_value: number}} Outcome */

/**
 * @typedef {object} History
 * @property {string} task_id
 * @property {boolean} done
 * @property {number} starting_cash
 * @property {Observation} observation
 * @property {Step[]} steps
 * @property {{played: Outcome, buy_and_hold: Outcome, hindsight: Outcome} | null} results
 */

/**
 * @typedef {object} Snapshot
 * @property {string} task_id
 * @property {string | null} episode_id
 * @property {number} current_step
 * @property {Order[]} action_history
 * @property {Options} options
 */

/** @typedef {{tasks: string[], simulated_tasks: string[], council: string}} Meta */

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

/** @typedef {{name: string, signal: number, confidence: number, rationale: string, abstained?: boolean}} Vote */
/** @typedef {{votes: Vote[], action: Order, rationale: string, model: string, abstained?: boolean}} Decision */

/**
 * What the panels draw: the live episode, or one moment of a log.
 * @typedef {object} Scene
 * @property {Options} options Those that begin this episode again.
 * @property {History} history
 * @property {Bar[]} bars The warm-up, then the episode so far.
 */

/**
 * `followed` says that every order so far was the council's.
 * @typedef {Scene & {session: string, snapshot: Snapshot, followed: boolean}} Episode
 */

/**
 * The council's answer, with the observation that it is about.
 * @typedef {object} Advice
 * @property {Observation} observation
 * @property {"unasked" | "asking" | "ready" | "failed"} status
 * @property {Decision} [decision]
 * @property {number} [since] When the question was sent.
 * @property {number} [resumeAt] When a council at its limit will be asked again.
 */

/**
 * The council's own run through the episode. It is under way while `step` is set.
 * @typedef {{step?: number, resumeAt?: number, outcome?: Outcome}} Benchmark
 */

/**
 * Figures stay text, since their decimals say how closely they can be checked.
 * @typedef {object} LoggedEpisode
 * @property {string} task
 * @property {string} model
 * @property {{order: Order, reward: string, done: boolean, council?: Omit<Decision, "action" | "model">}[]} steps
 * @property {string} [score]
 */

/**
 * @typedef {object} Replay
 * @property {LoggedEpisode} log
 * @property {Scene} whole The episode after the last logged order.
 * @property {Observation[]} observations One before each order, and one after the last.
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
 * @property {number} [retryAt] When the first action runs by itself.
 */

export {};
