// Every order is placed once, on the step that its author saw, or is said not to have been.

import { isRefusal } from "./api.js";
import { reportInEpisode } from "./game.js";
import { SessionExpired, readEpisode, step } from "./session.js";
import { liveEpisode, state, update } from "./store.js";
import { unplacedOrder } from "./unplaced.js";

/** @import { Pending } from "../types.js" */

/**
 * @param {object} action
 * @param {Pending["author"]} author
 */
export function trade(action, author) {
  const [episode, { pending }] = [liveEpisode(), state];
  if (!episode) return;
  if (author === "user") update({ playing: false });
  if (!pending) return void deliver({ action, author, taken: episode.history.steps.length });
  // It cannot wait its turn, since by then the market will have moved.
  const whose = pending.author === "user" ? "your" : "the council's";
  const other = `${whose} order, ${episode.game.actionText(pending.action)},`;
  const stage = pending.unconfirmed ? "not confirmed yet" : "already on its way";
  decline(episode.game.actionText(action), `${other} was ${stage}`);
  sendAgain();
}

/**
 * Says that an order was not placed, and stops automatic play so that it can be read.
 * @param {string} order
 * @param {string} reason
 * @param {number} [taken] How many steps came before the one that it was meant for.
 */
export function decline(order, reason, taken = state.episode?.history.steps.length ?? 0) {
  if (!state.episode) return;
  const record = unplacedOrder(state.episode.game, taken, order, reason);
  update({ playing: false, unplaced: [...state.unplaced, record] });
}

/** Only a second sending settles an order that may have been lost, since the first may yet arrive. */
export function sendAgain() {
  if (state.pending?.unconfirmed) deliver(state.pending);
}

/** @param {Pending} order */
export async function deliver({ action, author, taken }) {
  const before = state.episode;
  if (!before) return;
  const isCurrent = () => state.episode?.session === before.session;
  /** @param {string} reason */
  const fail = (reason) => decline(before.game.actionText(action), reason, taken);
  update({ pending: { action, author, taken } });
  try {
    const refusal = await step(before.session, action, taken).then(() => null, reasonOf);
    const after = await readEpisode(before.session, before);
    if (!isCurrent()) return;
    if (refusal) fail(refusal);
    const hasMoved = after.history.steps.length > before.history.steps.length;
    const followed = Boolean(state.episode?.followed) && author === "council" && !refusal;
    const notice = state.notice?.lasting ? state.notice : null;
    update({ pending: null, notice, ...(hasMoved && { episode: { ...after, followed } }) });
  } catch (error) {
    if (!isCurrent()) return;
    const isLost = error instanceof SessionExpired;
    if (isLost) fail("the session had expired");
    update({ pending: isLost ? null : { action, author, taken, unconfirmed: true } });
    reportInEpisode(error, sendAgain);
  }
}

/**
 * Any other failure leaves it open whether the order arrived, and is thrown again.
 * @param {unknown} error
 */
function reasonOf(error) {
  if (!isRefusal(error)) throw error;
  return error.status === 409 ? error.message : `the server refused it (${error.message})`;
}
