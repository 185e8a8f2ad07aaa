// The council's own score: it plays the same episode alone, in a second session.

import { report } from "./problems.js";
import { askCouncil, closeSession, newSessionId, readEpisode, reset, step } from "./session.js";
import { isOffline, state, update, watch } from "./store.js";

let run = new AbortController();

export function startBenchmarks() {
  watch(
    () => [state.episode],
    (episode) => {
      run.abort();
      const results = episode?.history.results;
      if (!results || state.benchmark.outcome) return;
      if (episode.followed) update({ benchmark: { outcome: results.played } });
      else if (isOffline(state.meta?.council)) runBenchmark();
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
    for (let taken = 0, done = false; !done; taken++) {
      signal.throwIfAborted();
      /** @param {number} [resumeAt] */
      const show = (resumeAt) => update({ benchmark: { step: taken, resumeAt } });
      show();
      const { action } = await askCouncil(session, signal, show);
      ({ done } = await step(session, action, taken));
    }
    const { history } = await readEpisode(session);
    signal.throwIfAborted();
    update({ benchmark: { outcome: history.results?.played } });
  } catch (error) {
    if (signal.aborted) return;
    update({ benchmark: {} });
    report(error, runBenchmark);
  } finally {
    closeSession(session);
  }
}

export function cancelBenchmark() {
  run.abort();
  if (!state.benchmark.outcome) update({ benchmark: {} });
}
