// The live episode: beginning one, setting it aside, and recovering it.

import { DESKS, deskOf, gameOf } from "../games/index.js";
import { request } from "./api.js";
import { notify, report } from "./problems.js";
import { CouncilChanged, SessionExpired } from "./session.js";
import { closeSession, openEpisode, snapshotOf } from "./session.js";
import { isOffline, state, update } from "./store.js";
import { unplacedOrder } from "./unplaced.js";

/** @import { Episode, Kept, Meta, Options, Snapshot } from "../types.js" */

const MOST_EARLIER = 8;

let latestOpening = 0;

/**
 * @param {{options: Options} | {snapshot: Snapshot}} source
 * @returns {Promise<Episode | null>} Null if another has been asked for meanwhile.
 */
async function open(source) {
  const opening = ++latestOpening;
  const episode = await openEpisode(source);
  if (opening === latestOpening) return episode;
  closeSession(episode.session);
  return null;
}

/**
 * Replaces the episode on show, and sets that one aside. If this throws, nothing has changed.
 * @param {{options: Options} | {snapshot: Snapshot}} source
 * @param {Kept} [kept] What is known of the episode besides its snapshot.
 */
export async function begin(source, kept) {
  const episode = await open(source);
  if (!episode) return;
  const [replaced, { pending }] = [state.episode && keep(state.episode), state];
  const lost = pending && state.episode?.game.actionText(pending.action);
  adopt(episode, kept);
  update({ earlier: state.earlier.filter((one) => one !== kept) });
  if (replaced) setAside(replaced, lost);
}

/**
 * @param {Episode} episode
 * @param {Kept} [kept]
 */
export function adopt(episode, kept) {
  if (state.episode) closeSession(state.episode.session);
  const isUnmoved = kept?.snapshot.current_step === episode.history.steps.length;
  const followed = episode.followed || (isUnmoved && kept.followed === state.meta?.council);
  update({
    episode: { ...episode, followed },
    pending: null,
    unplaced: kept?.unplaced ?? [],
    advice: null,
    playing: false,
    benchmark: { outcome: kept?.outcome?.council ? kept.outcome : undefined },
    replay: null,
    notice: null,
  });
}

/**
 * @param {Episode} episode
 * @returns {Kept}
 */
export function keep(episode) {
  const { title, clock } = episode.game.heading(episode.history);
  const desk = deskOf(episode);
  const place = episode.history.done ? "finished" : clock.toLowerCase();
  return {
    snapshot: snapshotOf(episode),
    label: `${DESKS[desk].title} (${title}, ${place})`,
    desk,
    followed: (episode.followed && state.meta?.council) || null,
    outcome: state.benchmark.outcome,
    unplaced: state.unplaced,
  };
}

/**
 * @param {Kept} left
 * @param {string | null} [lost] The order that was under way in it.
 */
export function setAside(left, lost) {
  const { current_step, task_id } = left.snapshot;
  if (current_step === 0 && !lost) return;
  const reason = "the episode was set aside first";
  const last = lost ? [unplacedOrder(gameOf(task_id, state.meta), current_step, lost, reason)] : [];
  const kept = { ...left, unplaced: [...(left.unplaced ?? []), ...last] };
  update({ earlier: [kept, ...state.earlier].slice(0, MOST_EARLIER) });
  const without = lost ? ` Your last order, ${lost}, was not placed in it.` : "";
  notify({
    tone: "info",
    title: "Your last episode was set aside",
    text: `${kept.label} is kept under Open.${without}`,
    actions: [{ label: "Go back to it", run: () => goBackTo(kept) }],
  });
}

/** @param {Kept} kept */
export const goBackTo = (kept) =>
  begin({ snapshot: kept.snapshot }, kept).catch((error) => report(error, () => goBackTo(kept)));

/**
 * Goes on with that desk's latest episode, or else begins its usual task.
 * @param {string} desk
 */
export function visit(desk) {
  const { meta, episode, earlier } = state;
  // Another desk that is still opening is no longer wanted.
  latestOpening++;
  if (episode && deskOf(episode) === desk) return update({ replay: null });
  const kept = earlier.find((one) => one.desk === desk);
  if (kept) goBackTo(kept);
  else if (meta) {
    const options = { task_id: DESKS[desk].task(meta) };
    begin({ options }).catch((error) => report(error, () => visit(desk)));
  }
}

export function playAgain() {
  if (!state.episode) return;
  begin({ options: state.episode.options }).catch((error) => report(error, playAgain));
}

/**
 * Like `report`, but it also knows what to do once the server has been restarted.
 * @param {unknown} error
 * @param {() => void} retry
 */
export function reportInEpisode(error, retry) {
  if (error instanceof CouncilChanged) meetNewCouncil();
  else if (!(error instanceof SessionExpired)) report(error, retry);
  else {
    notify({
      title: "Your session has expired",
      text: "It was idle for too long, or the server restarted. This tab kept a snapshot of it.",
      actions: [
        { label: "Restore it", run: restore },
        { label: "Start over", run: playAgain },
      ],
    });
  }
}

async function restore() {
  if (!state.episode) return;
  const kept = keep(state.episode);
  try {
    const episode = await open({ snapshot: kept.snapshot });
    if (!episode) return;
    adopt(episode, kept);
    notify({ tone: "info", title: "Your session was restored", text: "Play on where you were." });
  } catch (error) {
    report(error, restore);
  }
}

async function meetNewCouncil() {
  update({ playing: false, askAlways: false });
  try {
    /** @type {Meta} */
    const meta = await request("GET", "/meta");
    const { episode } = state;
    const followed = episode?.history.steps.length === 0;
    update({ meta, episode: episode && { ...episode, followed } });
    notify({
      tone: "info",
      title: "The server has another council now",
      text: isOffline(meta.council)
        ? "The offline rules answer."
        : `The model ${meta.council} answers, and only when you ask it.`,
    });
  } catch (error) {
    report(error, meetNewCouncil);
  }
}
