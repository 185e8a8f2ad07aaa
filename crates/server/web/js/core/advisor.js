// The council's advice at the current bar, and play that follows it.

import { reportInEpisode } from "./game.js";
import { decline, trade } from "./orders.js";
import { notify } from "./problems.js";
import { askCouncil } from "./session.js";
import { isOffline, liveEpisode, state, update, watch } from "./store.js";

/** @import { Advice, Episode } from "../types.js" */

let question = new AbortController();
let answered = Promise.resolve();

export function startAdvisor() {
  watch(() => [state.episode], meetBar);
  watch(() => [state.askAlways], askIfWanted);

  let timer = 0;
  watch(
    () => [state.playing, state.advice, state.pending, state.dwell],
    (playing, advice, pending, dwell) => {
      clearTimeout(timer);
      if (!playing || pending) return;
      if (advice?.decision?.abstained) reportAbstention(advice.decision.rationale);
      else if (advice?.status === "ready") timer = setTimeout(follow, dwell);
      else ask();
    },
  );
}

/** @param {string} rationale */
function reportAbstention(rationale) {
  notify({
    title: "The model gave no readable order",
    text: `It ${rationale}. Nothing was placed, and you can trade by yourself.`,
  });
}

/** @param {Episode | null} episode */
function meetBar(episode) {
  question.abort();
  if (!episode) return;
  if (episode.history.done) {
    // The last votes stay on show, since the final observation has nothing to read.
    update({ playing: false, advice: state.advice?.decision ? state.advice : null });
    return;
  }
  update({ advice: { observation: episode.history.observation, status: "unasked" } });
  askIfWanted();
}

/** A model costs its owner money, so it is asked only on request. */
function askIfWanted() {
  if (state.askAlways || isOffline(state.meta?.council)) ask();
}

function ask() {
  const { episode, advice } = state;
  if (episode && (advice?.status === "unasked" || advice?.status === "failed")) {
    question = new AbortController();
    answered = consult(episode, question.signal);
  }
  return answered;
}

/**
 * @param {Episode} episode
 * @param {AbortSignal} signal
 */
async function consult({ session, history: { observation } }, signal) {
  /** @param {Omit<Advice, "observation">} parts */
  const show = (parts) => update({ advice: { observation, ...parts } });
  /** @param {number} [resumeAt] */
  const showWait = (resumeAt) => show({ status: "asking", since: Date.now(), resumeAt });
  if (state.advice?.status === "failed") update({ notice: null });
  showWait();
  try {
    show({ status: "ready", decision: await askCouncil(session, signal, showWait) });
  } catch (error) {
    if (signal.aborted) return;
    show({ status: "failed" });
    reportInEpisode(error, ask);
  }
}

export function cancelQuestion() {
  if (state.advice?.status !== "asking") return;
  question.abort();
  update({ playing: false, advice: { observation: state.advice.observation, status: "unasked" } });
}

/** Takes the council's order. A model that has not answered is only asked, so it can be read first. */
export async function follow() {
  const episode = liveEpisode();
  if (!episode) return;
  if (state.advice?.status !== "ready") {
    if (!isOffline(state.meta?.council)) return void ask();
    await ask();
    if (state.episode !== episode || !state.advice?.decision) {
      return decline("The council's order", "it had not come yet", episode.history.steps.length);
    }
  }
  const decision = state.advice?.decision;
  if (decision?.abstained) reportAbstention(decision.rationale);
  else if (decision) trade(episode.game.fillable(decision.action, episode), "council");
}

export function togglePlay() {
  if (liveEpisode()) update({ playing: !state.playing });
}
