// An episode on the server. Each has a session of its own, so a failed start leaves the one on
// show untouched, and a late reply cannot be taken for a newer episode's.

import { ApiError, request } from "./api.js";

/** @import { Call } from "./api.js" */
/** @import { Bar, Decision, Episode, History, Observation, Options, Order, Snapshot } from "../types.js" */

export class SessionExpired extends Error {}

/** `crypto.randomUUID` is missing on plain HTTP. */
export function newSessionId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return `web-${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

/** @param {string} session */
export function closeSession(session) {
  // One that cannot be closed expires by itself.
  request("DELETE", "/session", { session }).catch(() => {});
}

/**
 * A 409 has several causes, and the state tells an expired session from the others.
 * @param {"GET" | "POST"} method
 * @param {string} path
 * @param {Call} call
 */
async function inSession(method, path, call) {
  try {
    return await request(method, path, call);
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 409)) throw error;
    const { episode_id } = await request("GET", "/state", { ...call, body: undefined });
    throw episode_id === null ? new SessionExpired("the session has expired") : error;
  }
}

/**
 * @param {string} session
 * @param {Options} options
 * @returns {Promise<{observation: Observation}>}
 */
export const reset = (session, options) => request("POST", "/reset", { session, body: options });

/**
 * @param {string} session
 * @param {Order} order
 * @param {number} taken How many steps came before, so that the order is never placed twice.
 * @returns {Promise<{observation: Observation, done: boolean}>}
 */
export async function step(session, order, taken) {
  const body = { ...order, expected_step: taken + 1 };
  try {
    return await inSession("POST", "/step", { session, body });
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 409)) throw error;
    // A proxy may have sent it twice. Then it was placed, and only the repeat was refused.
    const { current_step } = await request("GET", "/state", { session });
    if (current_step !== body.expected_step) throw error;
    return inSession("GET", "/observation", { session });
  }
}

/**
 * @param {string} session
 * @param {Episode} [before] The same episode, as it was last read.
 * @returns {Promise<Episode>}
 */
export async function readEpisode(session, before) {
  /** @type {[History, Snapshot]} */
  const [history, snapshot] = await Promise.all([
    inSession("GET", "/history", { session }),
    request("GET", "/state", { session }),
  ]);
  const bars = await readBars(session, history, before);
  const options = { task_id: snapshot.task_id, ...snapshot.options };
  return { session, options, history, bars, snapshot, followed: history.steps.length === 0 };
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
  return (await inSession("GET", `/ohlcv?${new URLSearchParams({ task_id })}`, { session })).bars;
}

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
  for (;;) {
    try {
      const decision = await inSession("GET", "/council", { session, signal, patient: true });
      signal.throwIfAborted();
      return decision;
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof ApiError && error.status === 429)) throw error;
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
