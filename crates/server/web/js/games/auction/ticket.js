// The user's own quote.

import { liveEpisode, sceneOf, state, update, watch } from "../../core/store.js";
import { byId, inputById, relabel, set, setAvailable } from "../../dom.js";
import { onOrder, place } from "../../views/ticket.js";
import { auction } from "./rules.js";

/** @import { Observation, Quote } from "./types.js" */

/** The ticks that a round's first suggestion would earn. */
const USUAL_MARGIN = 10;

export function mountSeatTicket() {
  const seen = () => sceneOf("auction")?.history.observation;
  onOrder("send-quote", () => place("Your quote", quoting(seen())));
  onOrder("pass", () => place("Pass", auction.idle), { isIdle: true });
  relabel(byId("pass"), "Pass");
  inputById("price").addEventListener("input", draw);
  inputById("price").addEventListener("focus", () => update({ playing: false }));
  // Each round has a limit of its own, which the last round's price may be beyond.
  watch(
    () => [seen()?.round, state.episode?.session],
    () => {
      if (!seen()) return;
      const [least, most] = allowed(seen());
      const price = seen().seat === "buyer" ? most - USUAL_MARGIN : least + USUAL_MARGIN;
      inputById("price").valueAsNumber = Math.max(least, Math.min(most, price));
    },
  );
  watch(() => [sceneOf("auction")], draw);
}

/** @param {number} price */
export function setPrice(price) {
  update({ playing: false });
  inputById("price").valueAsNumber = price;
  draw();
}

/** @param {Observation} observation */
const allowed = ({ seat, limit, max_price }) =>
  seat === "buyer" ? [1, limit] : [limit, max_price];

/**
 * @param {Observation} observation
 * @returns {Quote | string} Or else why that price cannot be quoted.
 */
function quoting(observation) {
  const [price, [least, most]] = [inputById("price").valueAsNumber, allowed(observation)];
  if (Number.isInteger(price) && price >= least && price <= most) return { price };
  return `the price must be a whole number from ${least} to ${most}`;
}

function draw() {
  /** @type {Observation | undefined} */
  const observation = sceneOf("auction")?.history.observation;
  if (!observation) return;
  const [[min, max], quote, isLive] = [allowed(observation), quoting(observation), !!liveEpisode()];
  const isAllowed = typeof quote !== "string";
  set(byId("price"), { min, max, disabled: !isLive });
  relabel(byId("send-quote"), isAllowed ? auction.actionText(quote) : "Quote");
  setAvailable(byId("send-quote"), isLive && isAllowed);
  setAvailable(byId("pass"), isLive);
  const hint = isAllowed
    ? prospect(observation, Number(quote.price))
    : `Quote from ${min} to ${max}`;
  byId("limits").textContent = isLive ? hint : "";
}

/**
 * @param {Observation} observation
 * @param {number} price
 */
function prospect({ seat, limit, bids, asks }, price) {
  const [best, sign] = seat === "buyer" ? [asks.at(0), 1] : [bids.at(0), -1];
  return best && sign * (price - best.price) >= 0
    ? `Trades at once at ${best.price}, and earns ${sign * (limit - best.price)}`
    : `Earns ${sign * (limit - price)} if a robot takes it`;
}
