// The user's own weights, which are typed into the table of stocks.

import { liveEpisode, sceneOf, state, watch } from "../../core/store.js";
import { byId, inputById, onClick, relabel, set, setAvailable } from "../../dom.js";
import * as format from "../../format.js";
import { onOrder, place } from "../../views/ticket.js";
import { LAST_DAY_HINT, NO_OPEN_LEFT, canFill } from "../daily.js";
import { targetFields } from "./holdings.js";
import { portfolio } from "./rules.js";

/** @import { Action, Asset, PortfolioScene } from "./types.js" */

/** The server allows this much for rounding. */
const ROUNDING = 1e-6;

export function mountWeightsTicket() {
  /** @type {string[]} What the fields held when they were last sent. */
  let sent = [];
  onOrder("rebalance", () => {
    const scene = sceneOf("portfolio");
    if (!state.pending) sent = targetFields().map(({ value }) => value);
    if (scene) place("Rebalance", rebalancing(scene));
  });
  onOrder("keep", () => place("Hold", declaring(portfolio.idle)), { isIdle: true });
  onClick("targets-none", () => setTargets(() => 0));
  onClick("targets-equal", () =>
    setTargets((_, assets) => {
      const stuck = gross(assets.map((asset) => (asset.tradable ? 0 : asset.weight)));
      return Math.max(0, 1 - stuck) / assets.filter((asset) => asset.tradable).length;
    }),
  );
  onClick("targets-council", () => {
    const weights = advisedWeights();
    if (weights) setTargets(({ ticker }) => weights[ticker] ?? 0);
  });
  byId("holdings").addEventListener("input", draw);
  relabel(byId("rebalance"), "Rebalance");
  relabel(byId("keep"), "Hold");

  watch(
    () => [sceneOf("portfolio")?.history.steps.at(-1)],
    (step) => {
      // Targets that have been acted on would otherwise be sent again the next day.
      if (!step?.action.target_weights) return;
      for (const [index, field] of targetFields().entries()) {
        if (field.value === sent[index]) field.value = "";
      }
      sent = [];
    },
  );
  watch(() => [sceneOf("portfolio"), state.advice], draw);
}

/** @returns {Record<string, number> | undefined} */
const advisedWeights = () => state.advice?.decision?.action.target_weights;

/** @param {number[]} weights */
const gross = (weights) => weights.reduce((sum, weight) => sum + Math.abs(weight), 0);

/** @param {(asset: Asset, all: Asset[]) => number} weightOf */
function setTargets(weightOf) {
  const { assets = [] } = liveEpisode()?.history.observation ?? {};
  for (const [index, field] of targetFields().entries()) {
    // Rounded toward 0, so that they never add up to more than they did.
    if (!field.disabled)
      field.valueAsNumber = Math.trunc(weightOf(assets[index], assets) * 1e4 + ROUNDING) / 100;
  }
  draw();
}

/** @param {Action} action */
function declaring(action) {
  const mode = byId("mode-row").hidden ? "" : inputById("mode").value;
  return mode ? { ...action, mode } : action;
}

/** @param {PortfolioScene} scene */
const targets = ({ history: { observation } }) =>
  targetFields().map(({ disabled, value }, index) =>
    disabled || value === "" ? observation.assets[index].weight : Number(value) / 100,
  );

/**
 * @param {PortfolioScene} scene
 * @returns {Action | string} Or else why the targets cannot be sent.
 */
function rebalancing(scene) {
  const { assets, terms } = scene.history.observation;
  const [fields, weights] = [targetFields(), targets(scene)];
  const unreadable = assets[fields.findIndex((field) => field.validity.badInput)];
  const short = assets[weights.findIndex((weight) => weight < 0)];
  if (!canFill(scene)) return NO_OPEN_LEFT;
  if (unreadable) return `the target for ${unreadable.ticker} is not a number`;
  if (fields.every(({ disabled, value }) => disabled || value === "")) return "no target is set";
  if (short && !terms.shorts) return `${short.ticker} would be short, and this task is long only`;
  if (gross(weights) > terms.max_leverage + ROUNDING / 2) {
    const [sum, most] = [format.rate(gross(weights)), format.share(terms.max_leverage)];
    return `the weights add up to ${sum}, and the most is ${most}`;
  }
  const pairs = assets.map(({ ticker }, index) => [ticker, weights[index]]);
  return declaring({ target_weights: Object.fromEntries(pairs.filter(([, weight]) => weight)) });
}

function draw() {
  const scene = sceneOf("portfolio");
  byId("mode-row").hidden = !scene?.history.observation.messages;
  if (!scene) return void set(byId("limits"), { class: "hint" });
  const [sum, most] = [gross(targets(scene)), scene.history.observation.terms.max_leverage];
  const total = `Weights add up to ${format.spread(sum)} of ${format.share(most)}`;
  const isLive = liveEpisode() !== null;
  const hint = canFill(scene) ? total : LAST_DAY_HINT;
  set(byId("limits"), { class: isLive && sum > most + ROUNDING ? "hint down" : "hint" });
  byId("limits").textContent = isLive ? hint : "";
  for (const id of ["keep", "targets-equal", "targets-none"]) setAvailable(byId(id), isLive);
  setAvailable(byId("targets-council"), isLive && Boolean(advisedWeights()));
  setAvailable(byId("rebalance"), isLive && canFill(scene));
}
