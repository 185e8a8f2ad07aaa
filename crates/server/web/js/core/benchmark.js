// The council's own score: it plays the same episode alone, in a second session.

import { reportInEpisode } from "./game.js";
import { notify, report } from "./problems.js";
import { SessionExpired, askCouncil, closeSession, newSessionId } from "./session.js";
import { readEpisode, reset, step } from "./session.js";
import { isOffline, state, update, watch } from "./store.js";

/** So many unreadable orders in a row end the run, before it costs more. */
const MOST_SILENT_STEPS = 3;

let run = new AbortController();

export function startBenchmarks() {
  watch(
    () => [state.episode],
    (episode) => {
      run.abort();
      const [results, council] = [episode?.history.results, state.meta?.council];
      if (!episode || !results || !council || state.benchmark.outcome) return;
      // Play stops at an abstention, so an episode that followed the council had none.
      const outcome = { ...results.played, council, abstentions: 0 };
      if (episode.followed) update({ benchmark: { outcome } });
      else if (isOffline(council)) runBenchmark();
    },
  );
  addEventListener("pagehide", cancelBenchmark);
}

export async function runBenchmark() {
  if (!state.episode?.history.done || state.benchmark.step !== undefined) return;
  run = new AbortController();
  const [{ signal }, session] = [run, newSessionId()];
  update({ benchmark: { step: 0 } });
  try {
    await reset(session, state.episode.options);
    if (state.notice?.retryAt) update({ notice: null });
    const played = await playAlone(session, signal);
    const results = played && (await readEpisode(session)).history.results;
    signal.throwIfAborted();
    update({ benchmark: results ? { outcome: { ...results.played, ...played } } : {} });
  } catch (error) {
    if (signal.aborted) return;
    update({ benchmark: {} });
    // The session that has expired is the council's, and not the user's.
    (error instanceof SessionExpired ? report : reportInEpisode)(error, runBenchmark);
  } finally {
    closeSession(session);
  }
}

/**
 * Null if the council's replies were of no use, so that it has earned no score.
 * @param {string} session
 * @param {AbortSignal} signal
 */
async function playAlone(session, signal) {
  let [abstentions, silent] = [0, 0];
  for (let taken = 0; ; taken++) {
    signal.throwIfAborted();
    /** @param {number} [resumeAt] */
    const show = (resumeAt) => update({ benchmark: { step: taken, since: Date.now(), resumeAt } });
    show();
    const { action, abstained, rationale, model } = await askCouncil(session, signal, show);
    [abstentions, silent] = abstained ? [abstentions + 1, silent + 1] : [abstentions, 0];
    const { done } = await step(session, action, taken);
    if (silent === MOST_SILENT_STEPS || (done && abstentions > taken)) {
      const text = `It gave no readable order on its last ${silent} steps. It ${rationale}.`;
      notify({ title: "The model gets no score", text });
      return null;
    }
    if (done) return { council: model, abstentions };
  }
}

export function cancelBenchmark() {
  run.abort();
  if (!state.benchmark.outcome) update({ benchmark: {} });
}
