// The leaderboard, with each gain's interval drawn on one scale.

import { byId, fill, h, span, table } from "../dom.js";
import * as format from "../format.js";

/** @import { Figure } from "../types.js" */

/**
 * @typedef {object} Standing
 * @property {Figure} rank
 * @property {string} name
 * @property {number} episodes
 * @property {number} abandoned
 * @property {Figure} gain
 * @property {Figure} ci_low
 * @property {Figure} ci_high
 * @property {number} evidence
 * @property {boolean} beats_benchmark
 */

/**
 * @typedef {object} Board
 * @property {number} episodes
 * @property {boolean} closed
 * @property {string} benchmark
 * @property {"return" | "profit"} unit
 * @property {number} evidence_needed
 * @property {string} conclusion
 * @property {Standing[]} entrants
 */

const HEADINGS = ["Entrant", "Episodes", "Gain", "95% interval", "Evidence"];

/** @param {Board} board */
export function drawBoard(board) {
  const { episodes, closed, benchmark, unit, evidence_needed, conclusion, entrants } = board;
  const figure = unit === "return" ? format.fineChange : format.signal;
  const ends = entrants.flatMap(({ gain, ci_low, ci_high }) => [gain, ci_low, ci_high]);
  const reach = Math.max(...ends.map((end) => Math.abs(end ?? 0))) || 1;
  /** @param {number} value */
  const at = (value) => 0.5 + value / reach / 2;

  /** @param {Standing} standing */
  function interval({ gain, ci_low, ci_high }) {
    if (gain === null || ci_low === null || ci_high === null) return "Too few episodes";
    const marks = [span(at(ci_low), at(ci_high)), span(at(gain), at(gain), "mean")];
    const words = `${figure(ci_low)} to ${figure(ci_high)}`;
    return h("div", {}, h("div", { class: "interval" }, ...marks), words);
  }
  const rows = entrants.map((one) => [
    h(
      "span",
      {},
      one.rank !== null && `${one.rank}. `,
      h("b", {}, one.name),
      one.beats_benchmark && h("span", { class: "mark up" }, "✓ Beats the benchmark"),
    ),
    `${one.episodes} of ${episodes}${one.abandoned > 0 ? `, ${one.abandoned} left idle` : ""}`,
    one.gain === null ? "–" : format.toned(figure(one.gain)),
    interval(one),
    one.evidence < 1e12 ? format.compact(one.evidence) : one.evidence.toExponential(0),
  ]);
  fill(byId("board"), table(HEADINGS, rows));
  byId("stage").textContent = closed ? "Closed" : "Open";
  byId("conclusion").textContent = conclusion;
  byId("key").textContent =
    `A gain is an episode's mean ${unit} less that of ${benchmark}, and the upright line is a gain of 0. ` +
    "Evidence is what a gambler who bet on the entrant made of 1, and the mark needs " +
    `${format.whole(evidence_needed)}. Those who have finished rank first.`;
}
