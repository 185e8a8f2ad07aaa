// The account's return beside buy-and-hold's.

import { shownScene, state, watch } from "../core/store.js";
import { byId, h, svg } from "../dom.js";
import * as format from "../format.js";
import { AXIS, gridLines, line, mountPlot, verticalScale } from "./plot.js";

/** @import { Scene } from "../types.js" */
/** @import { Drawing } from "./plot.js" */

const INSET = 6;

export function mountEquityChart() {
  const redraw = mountPlot(byId("equity-chart"), byId("equity-readout"), (width, height) => {
    const scene = shownScene();
    const value = scene?.game.equity;
    return scene && value ? draw(scene, value, width, height) : null;
  });
  watch(
    () => [shownScene()],
    (scene) => {
      byId("equity").hidden = !scene?.game.equity;
      redraw();
    },
  );
}

/**
 * @param {Scene} scene
 * @param {(step: object) => number} value
 * @param {number} width
 * @param {number} height
 * @returns {Drawing}
 */
function draw({ history: { steps, starting_cash, observation } }, value, width, height) {
  const series = [
    { name: state.replay ? "The log" : "You", look: "own", values: steps.map(value) },
    { name: "Buy and hold", look: "passive", values: steps.map((s) => s.buy_and_hold_value) },
  ].map(({ values, ...rest }) => ({
    ...rest,
    returns: [0, ...values.map((value) => value / starting_cash - 1)],
  }));

  const right = width - AXIS.right;
  const all = series.flatMap(({ returns }) => returns);
  const { y, ticks } = verticalScale(all, 8, height - AXIS.bottom - 4, 0.02);
  const slot = (right - 2 * INSET) / observation.total_steps;
  /** @param {number} index */
  const x = (index) => INSET + index * slot;
  const grid = ticks.map((tick) => ({ y: y(tick), label: format.change(tick) }));
  const last = steps.length;
  return {
    shapes: [
      ...gridLines(grid, right),
      svg("path", { class: "level", d: `M0 ${y(0)}H${right}` }),
      svg("text", { x: 0, y: height - 4 }, "Start"),
      svg("text", { class: "end", x: right, y: height - 4 }, `Day ${observation.total_steps}`),
      ...series.toReversed().flatMap(({ look, returns }) => [
        line(
          look,
          returns.map((value, index) => [x(index), y(value)]),
        ),
        svg("circle", { class: look, cx: x(last), cy: y(returns[last]), r: 3 }),
      ]),
    ],
    last,
    x,
    indexAt: (at) => Math.round((at - INSET) / slot),
    describe: (index) => [
      h("span", {}, index === 0 ? "At the start" : `After day ${index}`),
      ...series.map(({ name, look, returns }) => {
        const key = h("i", { class: `key line ${look}` });
        return h("span", {}, key, `${name} `, h("b", {}, format.fineChange(returns[index])));
      }),
    ],
  };
}
