// Steps through a log. A log holds no prices, so its orders are first played on the server.

import { closeSession, newSessionId, readEpisode, reset, step } from "./session.js";
import { state, update } from "./store.js";

/** @import { Advice, History, LoggedEpisode, Options, Replay } from "../types.js" */

/**
 * @param {LoggedEpisode} log
 * @param {Options} options The run's, which a log does not record.
 * @param {AbortSignal} signal
 * @param {(taken: number) => void} onProgress
 */
export async function openReplay(log, options, signal, onProgress) {
  const session = newSessionId();
  const observations = [(await reset(session, { ...options, task_id: log.task })).observation];
  try {
    for (const [taken, { order }] of log.steps.entries()) {
      signal.throwIfAborted();
      const { observation, done } = await step(session, order, taken);
      observations.push(observation);
      onProgress(taken + 1);
      if (done) break;
    }
    const whole = await readEpisode(session);
    signal.throwIfAborted();
    const recording = { log, whole, observations, verdict: check(log, whole.history) };
    update({ replay: at(recording, 0), playing: false, notice: null });
  } finally {
    closeSession(session);
  }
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
  const { log, whole, observations } = recording;
  const done = whole.history.done && cursor === whole.history.steps.length;
  const history = {
    ...whole.history,
    done,
    observation: observations[cursor],
    steps: whole.history.steps.slice(0, cursor),
    results: done ? whole.history.results : null,
  };
  const bars = whole.bars.slice(0, whole.bars.findIndex((bar) => bar.in_episode) + cursor + 1);

  const decided = done ? cursor - 1 : cursor;
  const logged = log.steps.at(decided);
  /** @type {Advice} */
  const advice = { observation: observations[decided], status: logged ? "ready" : "unasked" };
  if (logged) {
    const council = logged.council ?? { votes: [], rationale: "The log gives no reason." };
    advice.decision = { ...council, action: logged.order, model: log.model };
  }
  return { ...recording, cursor, scene: { options: whole.options, history, bars }, advice };
}

/**
 * @param {LoggedEpisode} log
 * @param {History} history
 */
function check(log, { steps, done, results }) {
  /** @param {string} fact */
  const differs = (fact) => ({
    agrees: false,
    text: `${fact} Either the run had another seed, other options or other data, or the log is wrong.`,
  });
  const wrong = steps.findIndex(({ reward }, index) => !printsAs(reward, log.steps[index].reward));
  if (wrong >= 0) {
    const [logged, earned] = [log.steps[wrong].reward, steps[wrong].reward.toFixed(4)];
    return differs(`Step ${wrong + 1} earns ${earned} here, but the log says ${logged}.`);
  }
  if (steps.length !== log.steps.length || done !== log.steps.at(-1)?.done) {
    return differs("The episode ends at another step than the log does.");
  }
  if (results && log.score && !printsAs(results.played.score, log.score)) {
    const score = results.played.score.toFixed(4);
    return differs(`The score is ${score} here, but the log says ${log.score}.`);
  }
  const rewards = `Every reward is as logged, to ${decimals(log.steps[0].reward)} decimals.`;
  return { agrees: true, text: done ? rewards : `${rewards} The log stops before the end.` };
}

/** @param {string} printed */
const decimals = (printed) => printed.length - printed.indexOf(".") - 1;

/**
 * The slack is for the server's own rounding, to six decimals.
 * @param {number} value
 * @param {string} printed
 */
const printsAs = (value, printed) =>
  Math.abs(value - Number(printed)) <= 0.5 * 10 ** -decimals(printed) + 1e-6;
