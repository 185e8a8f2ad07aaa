// The page's state. Values are replaced and never changed, so a watcher compares by identity.

/** @import { Advice, Benchmark, Episode, Meta, Kept, Notice, Pending, Replay, ResetSchema, Unplaced } from "../types.js" */

const current = {
  meta: /** @type {Meta | null} */ (null),
  resetSchema: /** @type {ResetSchema | null} */ (null),
  episode: /** @type {Episode | null} */ (null),
  /** While there is one, no other order is taken. */
  pending: /** @type {Pending | null} */ (null),
  /** The episode's orders that were not placed, oldest first. */
  unplaced: /** @type {Unplaced[]} */ ([]),
  /** The episodes that others have replaced, latest first. */
  earlier: /** @type {Kept[]} */ ([]),
  /** The stock of a portfolio whose votes are on show. */
  chosenStock: /** @type {string | null} */ (null),
  advice: /** @type {Advice | null} */ (null),
  askAlways: false,
  playing: false,
  /** Milliseconds for which each decision is shown before it is taken. */
  dwell: 1000,
  benchmark: /** @type {Benchmark} */ ({}),
  /** While there is one, it is shown in place of the episode. */
  replay: /** @type {Replay | null} */ (null),
  notice: /** @type {Notice | null} */ (null),
};

/** @type {Readonly<typeof current>} */
export const state = current;

export const shownScene = () => state.replay?.scene ?? state.episode;
export const shownAdvice = () => state.replay?.advice ?? state.advice;
export const shownCouncil = () =>
  state.replay?.model ?? state.advice?.decision?.model ?? state.meta?.council;

/** @param {string} game */
export const sceneOf = (game) => (shownScene()?.game.name === game ? shownScene() : null);

/** The episode, if an order could be placed in it. */
export const liveEpisode = () =>
  state.replay || state.episode?.history.done ? null : state.episode;

/** @param {string | undefined} council */
export const isOffline = (council) => council === "mock";

/**
 * A model may only moderate, with the offline rules as its specialists.
 * @param {string | undefined} council
 */
export const rulesVote = (council) =>
  isOffline(council) || Boolean(council?.endsWith("+mock-specialists"));

/** @type {(() => void)[]} */
const watchers = [];
let scheduled = false;

/** @param {Partial<typeof current>} changes */
export function update(changes) {
  Object.assign(current, changes);
  if (scheduled) return;
  scheduled = true;
  queueMicrotask(() => {
    scheduled = false;
    for (const watcher of watchers) watcher();
  });
}

/**
 * Calls `react` with the selected values: now, and whenever one of them changes.
 * @template {unknown[] | []} Values
 * @param {() => Values} select
 * @param {(...values: NoInfer<Values>) => void} react
 */
export function watch(select, react) {
  let seen = select();
  react(...seen);
  watchers.push(() => {
    const values = select();
    if (values.every((value, index) => value === seen[index])) return;
    seen = values;
    react(...values);
  });
}
