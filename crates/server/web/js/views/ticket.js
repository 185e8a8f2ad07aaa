// What every game's ticket shares: the costs, the fate of each order, and buttons that give one.

import { decline, sendAgain, trade } from "../core/orders.js";
import { liveEpisode, shownScene, state, update, watch } from "../core/store.js";
import { button, byId, fill, h } from "../dom.js";
import { capitalised } from "../format.js";

/** @import { Pending, Scene, Unplaced } from "../types.js" */

/** For so long, no later order hides one that was not placed. */
const TIME_TO_READ_MS = 3000;
/** A quicker click than this on a button that trades nothing is a slip, and a slower one is haste. */
const SLIP_MS = 250;

/** When the last unplaced order was given that the user has moved on from. */
let readUntil = 0;

export function mountTicket() {
  watch(
    () => [shownScene(), state.pending],
    (scene, pending) => {
      byId("ticket").hidden = !scene || Boolean(state.replay);
      if (!scene) return;
      byId("terms").textContent = scene.game.terms(scene);
      fill(byId("order-status"), ...status(scene, pending));
    },
  );
  watch(() => [state.unplaced], drawUnplaced);
}

/**
 * @param {Scene} scene
 * @param {Pending | null} pending
 */
function status({ game, history: { steps, done } }, pending) {
  if (pending?.unconfirmed) {
    const text = `${game.actionText(pending.action)} is not confirmed. It will be placed only once.`;
    return [
      h("p", { class: "down" }, text),
      button("Send it again", sendAgain, { class: "small" }),
    ];
  }
  if (pending) return [h("p", {}, `Sending ${game.actionText(pending.action)}…`)];
  if (steps.length === 0) return [h("p", {}, `Your order moves you to the next ${game.unit}.`)];
  const last = `${capitalised(game.unit)} ${steps.length}: ${game.stepText(steps.at(-1))}.`;
  return [h("p", {}, done ? `${last} The episode has ended.` : last)];
}

/** @param {Unplaced[]} unplaced */
function drawUnplaced(unplaced) {
  const others = unplaced.filter(({ at }) => at > readUntil).length - 1;
  const more = others > 0 ? ` Trades lists ${others} more.` : "";
  byId("unplaced").textContent = others < 0 ? "" : `${unplaced.at(-1)?.text}${more}`;
}

/**
 * Gives the user's order, or says why there is none to give.
 * @param {string} name
 * @param {object | string} actionOrReason
 */
export function place(name, actionOrReason) {
  if (typeof actionOrReason === "string") return decline(name, actionOrReason);
  const { unplaced, pending } = state;
  const latest = unplaced.at(-1)?.at ?? 0;
  if (!pending && Date.now() - latest > TIME_TO_READ_MS) {
    readUntil = latest;
    drawUnplaced(unplaced);
  }
  trade(actionOrReason, "user");
}

/**
 * Makes a button give an order: once for a double click, and only on the step that was on show when
 * it was pressed.
 * @param {string} id
 * @param {() => unknown} give
 * @param {{isIdle?: boolean}} [traits] One that trades nothing may be clicked through at speed.
 */
export function onOrder(id, give, { isIdle = false } = {}) {
  const element = byId(id);
  let [pressedOn, pressedAs, lastClick] = [liveEpisode(), "", 0];
  element.addEventListener("pointerdown", () => {
    [pressedOn, pressedAs] = [liveEpisode(), element.firstChild?.textContent ?? ""];
    update({ playing: false });
  });
  element.addEventListener("click", ({ detail, timeStamp }) => {
    const isRepeat = detail > 1 && (!isIdle || timeStamp - lastClick < SLIP_MS);
    lastClick = timeStamp;
    // A click by the keyboard has no detail, and no press before it.
    const seen = detail > 0 ? pressedOn : liveEpisode();
    if (!seen) return;
    if (isRepeat) decline("A second order", "it was the second click of a double click");
    else if (seen === liveEpisode()) give();
    else decline(pressedAs, "the market moved on as you pressed", seen.history.steps.length);
  });
}
