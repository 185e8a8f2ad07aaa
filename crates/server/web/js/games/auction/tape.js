// Every trade so far, against the seat's limits and, at the end, the equilibrium.

import { AXIS, gridLines, mountPlot, verticalScale } from "../../charts/plot.js";
import { sceneOf, watch } from "../../core/store.js";
import { byId, h, svg } from "../../dom.js";
import * as format from "../../format.js";

/** @import { Drawing } from "../../charts/plot.js" */
/** @import { AuctionScene } from "./types.js" */

const TURN_SECONDS = 3;
const ROUND_SECONDS = 30;

export function mountTapeChart() {
  const redraw = mountPlot(byId("tape-chart"), byId("tape-readout"), (width, height) => {
    const scene = sceneOf("auction");
    return scene && draw(scene, width, height);
  });
  watch(() => [sceneOf("auction")], redraw);
}

/**
 * @param {AuctionScene} scene
 * @param {number} width
 * @param {number} height
 * @returns {Drawing}
 */
function draw({ history: { steps, observation, results } }, width, height) {
  const trades = steps.length > 0 ? steps.flatMap((step) => step.trades) : observation.tape;
  const limits = [...new Map([...steps, observation].map((at) => [at.round, at.limit])).values()];
  /** @type {number[]} */
  const equilibria = results?.equilibrium_prices ?? [];

  const [right, end] = [width - AXIS.right, observation.total_steps * TURN_SECONDS];
  const levels = [...trades.map(({ price }) => price), ...limits, ...equilibria];
  const { y, ticks } = verticalScale(levels, 10, height - AXIS.bottom - 8, 20);
  /** @param {number} time */
  const xAt = (time) => (Math.min(time, end) / end) * right;
  /** @type {(look: string, prices: number[]) => Element} */
  const byRound = (look, prices) => {
    const levels = prices.map(
      (price, round) =>
        `M${xAt(round * ROUND_SECONDS)} ${y(price)}H${xAt((round + 1) * ROUND_SECONDS)}`,
    );
    return svg("path", { class: `line ${look}`, d: levels.join("") });
  };
  const own = steps.flatMap(({ time, trade_price, trades }) => {
    const trade = trades.find((trade) => trade.price === trade_price && trade.time >= time);
    return trade ? [`M${xAt(trade.time)} ${y(trade.price) - 7}l7 7l-7 7l-7 -7z`] : [];
  });
  const dots = trades.map(({ time, price }) => `M${xAt(time)} ${y(price)}h0`);
  const grid = ticks.map((tick) => ({ y: y(tick), label: format.whole(tick) }));
  return {
    shapes: [
      ...gridLines(grid, right),
      svg("text", { x: 0, y: height - 4 }, "Round 1"),
      svg("text", { class: "end", x: right, y: height - 4 }, `Round ${observation.total_rounds}`),
      svg("path", { class: "dots", d: dots.join("") }),
      byRound("own", limits),
      byRound("slow", equilibria),
      svg("path", { class: "trade own", d: own.join("") }),
    ],
    last: Math.max(0, trades.length - 1),
    x: (index) => xAt(trades[index]?.time ?? 0),
    indexAt: (at) => trades.findLastIndex(({ time }) => xAt(time) <= at),
    describe(index) {
      if (trades.length === 0) return [h("span", {}, "No trade yet")];
      const { time, price, taker } = trades[index];
      const round = Math.floor(time / ROUND_SECONDS);
      /** @type {(name: string, value: number | undefined) => HTMLElement[]} */
      const part = (name, value) =>
        value === undefined ? [] : [h("span", {}, `${name} `, h("b", {}, format.quantity(value)))];
      return [
        h("b", {}, `Round ${round + 1}`),
        ...part(`A ${taker} took`, price),
        ...part("Your limit", limits.at(round)),
        ...part("Equilibrium", equilibria.at(round)),
      ];
    },
  };
}
