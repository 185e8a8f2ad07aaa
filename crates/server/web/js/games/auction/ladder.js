// The order book as a ladder: asks above, bids below, and the best prices in the middle.

import { liveEpisode, sceneOf, watch } from "../../core/store.js";
import { button, byId, fill, h, span } from "../../dom.js";
import { setPrice } from "./ticket.js";

/** @import { AuctionScene, Level } from "./types.js" */

const DEPTH = 5;

export function mountLadder() {
  watch(() => [sceneOf("auction")], draw);
}

/** @param {AuctionScene | null} scene */
function draw(scene) {
  if (!scene) return;
  const { bids, asks, seat, quote } = scene.history.observation;
  const most = Math.max(4, ...[...bids, ...asks].map(({ quantity }) => quantity));
  /** @type {(levels: Level[], name: string, isOwn: boolean) => HTMLElement[]} */
  const side = (levels, name, isOwn) => {
    const rungs = Array.from({ length: DEPTH }, (_, index) => {
      const level = levels.at(index);
      if (!level) return h("div", { class: "rung" });
      return rung(level, name, most, isOwn && level.price === quote);
    });
    const deeper = levels.slice(DEPTH);
    const yours = isOwn && deeper.some(({ price }) => price === quote) ? ", with yours" : "";
    const rest = deeper.length > 0 ? ` (${deeper.length} more${yours})` : "";
    const title = name === "ask" ? "Sellers ask" : "Buyers bid";
    return [...rungs, h("p", { class: "hint" }, `${title}${rest}`)];
  };
  const spread = bids[0] && asks[0] ? `Spread ${asks[0].price - bids[0].price}` : "No spread";
  fill(
    byId("ladder"),
    ...side(asks, "ask", seat === "seller").reverse(),
    h("p", { class: "spread hint" }, spread),
    ...side(bids, "bid", seat === "buyer"),
  );
}

/**
 * @param {Level} level
 * @param {string} name
 * @param {number} most The quantity that fills the rung.
 * @param {boolean} isOwn
 */
function rung({ price, quantity }, name, most, isOwn) {
  const element = button(String(price), () => setPrice(price), {
    class: `rung ${name === "bid" ? "up" : "down"}`,
    title: `Use this ${name} as your price`,
    disabled: !liveEpisode(),
  });
  const size = h("span", { class: "hint" }, ` ×${quantity}`);
  element.append(size, span(1 - quantity / most, 1));
  if (isOwn) element.append(h("span", { class: "tag model" }, "Yours"));
  return element;
}
