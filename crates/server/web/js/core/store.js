// The page's state. Values are replaced and never changed, so a watcher compares by identity.

/** @import { Advice, Benchmark, Episode, Meta, Notice, Replay, ResetSchema } from "../types.js" */

const current = {
  meta: /** @type {Meta | null} */ (null),
  resetSchema: /** @type {ResetSchema | null} */ (null),
  episode: /** @type {Episode | null} */ (null),
  /** "stale" after a failure, when the server may be a step ahead of the page. */
  sync: /** @type {"ready" | "busy" | "stale"} */ ("ready"),
  advice: /** @type {Advice | null} */ (null),
  askAlways: false,
  playing: false,
  /** Milliseconds for which each decision is shown before it is taken. */
  dwell: 1000,
  benchmark: /** @type {Benchmark} */ ({}),
  /** While there is one, it is shown in place of the episode. */
  replay: /** @type {Replay | null} */ (null),
  notice: /** @type {Notice | null} */ (null),
  /** What to do again once the server's key has been entered. */
  awaitingKey: /** @type {(() => void) | null} */ (null),
};

/** @type {Readonly<typeof current>} */
export const state = current;

export const shownScene = () => state.replay?.scene ?? state.episode;
export const shownAdvice = () => state.replay?.advice ?? state.advice;
export const shownCouncil = () =>
  state.replay?.log.model ?? state.advice?.decision?.model ?? state.meta?.council;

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
