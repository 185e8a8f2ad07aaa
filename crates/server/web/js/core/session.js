// An episode on the server. Each has a session of its own, so a failed start leaves the one on
// show untouched, and a late reply cannot be taken for a newer episode's.

import { gameOf } from "../games/index.js";
import { ApiError, request } from "./api.js";
import { sameJson } from "./json.js";
import { state } from "./store.js";

/** @import { Call } from "./api.js" */
/** @import { Bar } from "../games/stock/types.js" */
/** @import { Decision, Episode, History, Options, Snapshot } from "../types.js" */

export class SessionExpired extends Error {}

/** The server has been restarted with another council, which was not asked. */
export class CouncilChanged extends Error {}

/** `crypto.randomUUID` is missing on plain HTTP. */
export function newSessionId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return `web-${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

/** @param {string} session */
export function closeSession(session) {
  // One that cannot be closed expires by itself.
  request("DELETE", "/session", { session, quiet: true }).catch(() => {});
}

/** @param {unknown} error */
const isConflict = (error) => error instanceof ApiError && error.status === 409;

/**
 * @param {string} session
 * @returns {Promise<Snapshot>}
 */
async function readState(session) {
  const snapshot = await request("GET", "/state", { session });
  if (snapshot.episode_id === null) throw new SessionExpired("the session has expired");
  return snapshot;
}

/**
 * A 409 has several causes, and the state tells an expired session from the others.
 * @param {string} path
 * @param {Call & {session: string}} call
 */
async function read(path, call) {
  try {
    return await request("GET", path, call);
  } catch (error) {
    if (isConflict(error)) await readState(call.session);
    throw error;
  }
}

/**
 * @param {string} session
 * @param {Options} options
 * @returns {Promise<{observation: object}>}
 */
export function reset(session, options) {
  // The specialists' cards show what each stock's votes rest on.
  const isPortfolio = gameOf(`${options.task_id}`, state.meta).name === "portfolio";
  const body = isPortfolio ? { detail: "full", ...options } : options;
  return request("POST", "/reset", { session, body });
}

/**
 * It is safe to call again with the same arguments: the action is taken once.
 * @param {string} session
 * @param {object} action
 * @param {number} taken How many steps came before.
 * @returns {Promise<{observation: object, done: boolean}>}
 */
export async function step(session, action, taken) {
  const body = { ...action, expected_step: taken + 1 };
  try {
    return await request("POST", "/step", { session, body });
  } catch (error) {
    if (!isConflict(error)) throw error;
    // If it was sent twice, it was placed, and only the repeat was refused.
    const { action_history } = await readState(session);
    if (sameJson(action_history[taken], action)) return read("/observation", { session });
    throw new ApiError(409, "another program has played that step in this session");
  }
}

/**
 * @param {string} session
 * @param {Episode} [before] The same episode as it was last read, whose steps are not read again.
 * @returns {Promise<Episode>}
 */
export async function readEpisode(session, before) {
  const opened = before?.opened ?? (await readState(session));
  const game = gameOf(opened.task_id, state.meta);
  const history = await readHistory(session, before?.history.steps ?? []);
  const bars = game.name === "stock" ? await readBars(session, history, before) : [];
  const options = { task_id: opened.task_id, ...opened.options };
  return { game, session, options, history, bars, opened, followed: history.steps.length === 0 };
}

/**
 * @param {string} session
 * @param {object[]} known
 * @returns {Promise<History>}
 */
async function readHistory(session, known) {
  /** @type {History} */
  const page = await read(`/history?after=${known.length}&unmask=true`, { session });
  const steps = known.concat(page.steps);
  return page.more ? readHistory(session, steps) : { ...page, steps };
}

/**
 * One step on, the only new bar is the observation's, which saves a request.
 * @param {string} session
 * @param {History} history
 * @param {Episode} [before]
 * @returns {Promise<Bar[]>}
 */
async function readBars(session, { task_id, steps, done, observation }, before) {
  if (before?.history.steps.length === steps.length - 1 && !done) {
    const { date, candle, price } = observation;
    return [...before.bars, { ...candle, time: date, close: price, in_episode: true }];
  }
  return (await read(`/ohlcv?${new URLSearchParams({ task_id })}`, { session })).bars;
}

/**
 * What `GET /state` would give, made without the server so that it outlasts it.
 * @param {Episode} episode
 */
export const snapshotOf = ({ game, opened, history }) => ({
  ...opened,
  ...game.account(history),
  current_step: history.steps.length,
  step_count: history.steps.length,
  done: history.done,
  action_history: history.steps.map(game.actionOf),
  reward_history: history.steps.map((step) => step.reward),
});

/**
 * @param {{options: Options} | {snapshot: Snapshot}} source
 * @returns {Promise<Episode>}
 */
export async function openEpisode(source) {
  const session = newSessionId();
  if ("options" in source) await reset(session, source.options);
  else await request("POST", "/state", { session, body: source.snapshot });
  try {
    return await readEpisode(session);
  } catch (error) {
    closeSession(session);
    throw error;
  }
}

/**
 * Asks until a council that is at its limit answers, waiting as long as it says.
 * @param {string} session
 * @param {AbortSignal} signal
 * @param {(resumeAt: number | undefined) => void} onWait Called as each wait begins and ends.
 * @returns {Promise<Decision>}
 */
export async function askCouncil(session, signal, onWait) {
  // Only the council that the user knows of is ever asked, since another may cost money.
  const path = `/council?${new URLSearchParams({ expected_council: state.meta?.council ?? "" })}`;
  for (;;) {
    try {
      const decision = await read(path, { session, signal, patient: true });
      signal.throwIfAborted();
      return decision;
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof ApiError)) throw error;
      if (error.fields[0]?.name === "expected_council") throw new CouncilChanged();
      if (error.status !== 429) throw error;
      const wait = 1000 * error.retryAfter;
      onWait(Date.now() + wait);
      await sleep(wait, signal);
      onWait(undefined);
    }
  }
}

/**
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 */
async function sleep(milliseconds, signal) {
  const over = AbortSignal.any([signal, AbortSignal.timeout(milliseconds)]);
  await new Promise((resolve) => over.addEventListener("abort", resolve));
  signal.throwIfAborted();
}
