// The record of an order that was not placed.

import { capitalised } from "../format.js";

/** @import { Game, Unplaced } from "../types.js" */

/**
 * @param {Game} game
 * @param {number} taken How many steps came before the one that it was meant for.
 * @param {string} order
 * @param {string} reason
 * @returns {Unplaced}
 */
export const unplacedOrder = ({ unit }, taken, order, reason) => ({
  text: `${capitalised(unit)} ${taken + 1}: ${order} was not placed, because ${reason}.`,
  at: Date.now(),
});
