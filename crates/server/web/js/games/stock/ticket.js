// The user's own order. It is capped at what is feasible, and its button says so beforehand.

import { liveEpisode, sceneOf, watch } from "../../core/store.js";
import { byId, inputById, relabel, setAvailable } from "../../dom.js";
import * as format from "../../format.js";
import { onOrder, place } from "../../views/ticket.js";
import { LAST_DAY_HINT, NO_OPEN_LEFT, canFill } from "../daily.js";
import { stock } from "./rules.js";

/** @import { Order, StockScene } from "./types.js" */

const SIDES = /** @type {const} */ (["buy", "sell", "hold"]);

export function mountStockTicket() {
  const quantity = inputById("quantity");
  for (const side of SIDES) {
    const give = () => {
      const scene = sceneOf("stock");
      if (scene) place(format.capitalised(side), feasible(side, scene));
    };
    onOrder(side, give, { isIdle: side === "hold" });
  }
  for (const preset of byId("sizes").querySelectorAll("button")) {
    preset.addEventListener("click", () => {
      const { position = 0, max_buy = 0 } = sceneOf("stock")?.history.observation ?? {};
      quantity.valueAsNumber = Math.max(1, Math.round((position + max_buy) * Number(preset.value)));
      draw();
    });
  }
  quantity.addEventListener("input", draw);
  watch(() => [sceneOf("stock")], draw);
}

/**
 * @param {Order["side"]} side
 * @param {StockScene} scene
 * @returns {Order | string} Or else why nothing can be traded that way.
 */
function feasible(side, scene) {
  if (side === "hold") return stock.idle;
  if (!canFill(scene)) return NO_OPEN_LEFT;
  const { max_buy, position } = scene.history.observation;
  const [limit, lack] =
    side === "buy" ? [max_buy, "the cash pays for no share"] : [position, "you hold no shares"];
  if (limit === 0) return lack;
  const quantity = Math.min(Math.floor(inputById("quantity").valueAsNumber), limit);
  return quantity >= 1 ? { side, quantity } : "the number of shares is not 1 or more";
}

function draw() {
  const scene = sceneOf("stock");
  if (!scene) return;
  const { max_buy, position } = scene.history.observation;
  const limits = `Buy up to ${format.whole(max_buy)}, sell up to ${format.whole(position)}`;
  const hint = canFill(scene) ? limits : LAST_DAY_HINT;
  byId("limits").textContent = liveEpisode() ? hint : "";
  for (const side of SIDES) {
    const order = feasible(side, scene);
    const isFeasible = typeof order !== "string";
    relabel(byId(side), stock.actionText(isFeasible ? order : { side, quantity: 0 }));
    setAvailable(byId(side), isFeasible && liveEpisode() !== null);
  }
}
