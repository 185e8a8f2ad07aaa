// Says who answered, and what asking costs.

import { isOffline, rulesVote, shownAdvice, shownCouncil, state } from "../core/store.js";
import { set } from "../dom.js";

/** @import { Scene } from "../types.js" */

/** After so long, a silent model is explained. */
const LONG_WAIT_SECONDS = 10;

/**
 * @param {HTMLElement} tag
 * @param {boolean} byRules
 */
export function drawSource(tag, byRules) {
  const name = byRules ? "Offline rules, no model" : `Model: ${shownCouncil()}`;
  tag.textContent = state.replay ? `Log · ${name}` : name;
  set(tag, { class: byRules ? "tag" : "tag model" });
}

/**
 * The session whose advice each element last showed.
 * @type {Map<HTMLElement, string | undefined>}
 */
const drawnFor = new Map();

/**
 * The offline rules answer at once, so blanking their last answer would only make it flicker.
 * Within an episode it stays, marked as busy, which dims it if the wait grows.
 * @param {HTMLElement} element
 * @param {{dims?: boolean}} [looks] One that shows more than the advice is not dimmed.
 * @returns {boolean} Whether to leave the element as it is.
 */
export function holdsOver(element, { dims = true } = {}) {
  const brief = shownAdvice()?.status === "asking" && isOffline(shownCouncil());
  set(element, { "aria-busy": brief && dims && "true" });
  const session = state.replay ? undefined : state.episode?.session;
  const sameEpisode = drawnFor.get(element) === session;
  drawnFor.set(element, session);
  return brief && sameEpisode;
}

/**
 * The calls to a model that one step takes, if none is cached or asked again.
 * @param {Scene} scene
 */
export function callsInAStep({ game, history }) {
  if (!state.meta || game.name === "auction") return 1;
  const { council, procedure } = state.meta;
  const stocks = history.observation.assets?.length ?? 1;
  const votes = rulesVote(council) ? 0 : stocks * procedure.seats.length * (1 + procedure.rounds);
  return votes + 1 + Number(procedure.risk_officer);
}

/** @param {number} since When the question was sent. */
export function waitText(since) {
  const seconds = Math.floor((Date.now() - since) / 1000);
  const { timeout, tries } = state.meta?.procedure ?? {};
  const wait = `Waiting for the council, ${seconds} s so far.`;
  if (seconds < LONG_WAIT_SECONDS || !timeout) return wait;
  const patience = `The server gives each call ${timeout} s${tries === 1 ? "" : `, and ${tries} tries`}`;
  return `${wait} The model may be loading, overloaded or stuck. ${patience}, so you may want to cancel.`;
}
