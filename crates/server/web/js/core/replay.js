// Steps through a log. The server judges it, and as it holds no prices, its orders are played again.

import { counted } from "../format.js";
import { ApiError, isRefusal, request } from "./api.js";
import { toJson } from "./json.js";
import { closeSession, newSessionId, readEpisode, reset, step } from "./session.js";
import { state, update } from "./store.js";

/** @import { Advice, LogCheck, Options, Replay } from "../types.js" */

/**
 * @param {string} log
 * @param {Record<string, string>} [query]
 * @param {AbortSignal} [signal]
 * @returns {Promise<LogCheck>}
 */
export async function checkLog(log, query, signal) {
  try {
    return await request("POST", `/replay?${new URLSearchParams(query)}`, {
      body: log,
      signal,
      patient: true,
    });
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 413)) throw error;
    throw new Error(`${error.message}, so check this log with stocker replay`, { cause: error });
  }
}

/**
 * @param {string} log
 * @param {number} index Of the episode to show.
 * @param {Options} options The run's, which a log does not record.
 * @param {AbortSignal} signal
 * @param {(taken: number) => void} onProgress
 */
export async function openReplay(log, index, options, signal, onProgress) {
  const check = await checkLog(log, { episode: `${index + 1}`, options: toJson(options) }, signal);
  const [{ turns }, { model }, session] = [check.shown, check.episodes[index], newSessionId()];
  const observations = [(await reset(session, check.shown.options)).observation];
  try {
    for (const [taken, { action }] of turns.entries()) {
      signal.throwIfAborted();
      // The verdict names an order that is refused, and the replay ends there.
      const reply = await step(session, action, taken).catch(nullIfRefused);
      if (reply) observations.push(reply.observation);
      onProgress(taken + 1);
      if (!reply || reply.done) break;
    }
    const whole = await readEpisode(session);
    signal.throwIfAborted();
    const recording = { model, turns, whole, observations, verdict: verdictOf(check, index) };
    update({ replay: at(recording, 0), playing: false, notice: null });
  } finally {
    closeSession(session);
  }
}

/** @param {unknown} error */
function nullIfRefused(error) {
  if (isRefusal(error)) return null;
  throw error;
}

/**
 * One false episode makes the whole log false, whichever is on show.
 * @param {LogCheck} check
 * @param {number} shown
 */
function verdictOf({ verified, episodes }, shown) {
  const wrong = episodes.filter((episode) => !episode.verified);
  const named = episodes[shown].verified ? (wrong[0] ?? episodes[shown]) : episodes[shown];
  const text = `Episode ${episodes.indexOf(named) + 1}, ${named.task_id}: ${named.verdict}`;
  const all = counted(episodes.length, "episode");
  const tally = verified ? `Checked ${all}.` : `It fails in ${wrong.length} of ${all}.`;
  const limit = verified ? ". The votes and the model's name cannot be checked." : "";
  return { agrees: verified, text: `${tally} ${text}${limit}` };
}

/** @param {number} cursor */
export function seek(cursor) {
  if (state.replay?.observations[cursor]) update({ replay: at(state.replay, cursor) });
}

/** @param {number} steps */
export const seekBy = (steps) => seek((state.replay?.cursor ?? 0) + steps);

export const leaveReplay = () => update({ replay: null });

/**
 * @param {Omit<Replay, "cursor" | "scene" | "advice">} recording
 * @param {number} cursor
 * @returns {Replay}
 */
function at(recording, cursor) {
  const { model, turns, whole, observations } = recording;
  const done = whole.history.done && cursor === whole.history.steps.length;
  const history = {
    ...whole.history,
    done,
    observation: observations[cursor],
    steps: whole.history.steps.slice(0, cursor),
    results: done ? whole.history.results : null,
    unmasked: done ? whole.history.unmasked : undefined,
  };
  const bars = whole.bars.slice(0, whole.bars.findIndex((bar) => bar.in_episode) + cursor + 1);

  const decided = done ? cursor - 1 : cursor;
  const logged = turns.at(decided);
  /** @type {Advice} */
  const advice = { observation: observations[decided], status: logged ? "ready" : "unasked" };
  if (logged) {
    const council = logged.council ?? { votes: [], rationale: "The log gives no reason." };
    advice.decision = { ...council, action: logged.action, model };
  }
  return { ...recording, cursor, scene: { ...whole, history, bars }, advice };
}
