// The live episode: beginning one, trading in it, and recovering it.

import { notify, report } from "./problems.js";
import { SessionExpired, closeSession, openEpisode, readEpisode, step } from "./session.js";
import { liveEpisode, state, update } from "./store.js";

/** @import { Episode, Options, Order, Snapshot } from "../types.js" */

let latestOpening = 0;

/**
 * Replaces the episode on show. If this throws, nothing has changed.
 * @param {{options: Options} | {snapshot: Snapshot}} source
 */
export async function begin(source) {
  const opening = ++latestOpening;
  const episode = await openEpisode(source);
  if (opening === latestOpening) adopt(episode);
  else closeSession(episode.session);
}

/** @param {Episode} episode */
export function adopt(episode) {
  if (state.episode) closeSession(state.episode.session);
  update({
    episode,
    sync: "ready",
    advice: null,
    playing: false,
    benchmark: {},
    replay: null,
    notice: null,
  });
}

export function playAgain() {
  if (!state.episode) return;
  begin({ options: state.episode.options }).catch((error) => report(error, playAgain));
}

/**
 * @param {Order} order
 * @param {"user" | "council"} author
 */
export async function trade(order, author) {
  const before = liveEpisode();
  if (!before) return;
  if (author === "user") update({ playing: false });
  // An order is never placed on a bar that the user has not seen.
  if (state.sync === "stale") return resync();
  await advance(before, async () => {
    await step(before.session, order, before.history.steps.length);
    const after = await readEpisode(before.session, before);
    return { ...after, followed: before.followed && author === "council" };
  });
}

/** Catches up with the server. A failed order is not sent again, as it may have arrived. */
async function resync() {
  const before = state.episode;
  if (!before) return;
  await advance(before, async () => {
    const after = await readEpisode(before.session, before);
    return after.history.steps.length === before.history.steps.length ? before : after;
  });
}

/**
 * Runs one change at a time, and drops its result if another episode has begun meanwhile.
 * @param {Episode} before
 * @param {() => Promise<Episode>} change
 */
async function advance(before, change) {
  if (state.sync === "busy") return;
  update({ sync: "busy" });
  try {
    const episode = await change();
    if (state.episode === before) update({ episode, sync: "ready", notice: null });
  } catch (error) {
    if (state.episode !== before) return;
    update({ sync: "stale" });
    reportInEpisode(error, resync);
  }
}

/**
 * Like `report`, but offers a way back from an expired session.
 * @param {unknown} error
 * @param {() => void} retry
 */
export function reportInEpisode(error, retry) {
  if (!(error instanceof SessionExpired)) return report(error, retry);
  notify({
    title: "Your session has expired",
    text: "It was idle for too long, or the server restarted. This tab kept a snapshot of it.",
    actions: [
      { label: "Restore it", run: restoreKept },
      { label: "Start over", run: playAgain },
    ],
  });
}

function restoreKept() {
  if (!state.episode) return;
  const text = "If you had just placed an order, place it again.";
  begin({ snapshot: state.episode.snapshot }).then(
    () => notify({ tone: "info", title: "Your session was restored", text }),
    (error) => report(error, restoreKept),
  );
}
