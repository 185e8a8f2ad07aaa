// The stocks as a table: what is held, what the council says, and the user's targets.

import { liveEpisode, sceneOf, shownAdvice, state, update, watch } from "../../core/store.js";
import { button, byId, fill, h, set, table } from "../../dom.js";
import * as format from "../../format.js";
import { NEUTRAL } from "../../views/council.js";
import { holdsOver } from "../../views/source.js";

/** @import { Advice, Vote } from "../../types.js" */
/** @import { Asset, PortfolioScene } from "./types.js" */

const HEADINGS = ["Stock", "Sector", "Price", "1 day", "20 days", "Votes", "Council", "Held"];

/**
 * They are kept for an episode, so that what is typed outlasts a step.
 * @type {ReturnType<typeof row>[]}
 */
let rows = [];
let drawnFor = {};

/** Each stock's field, in the order of the observation. */
export const targetFields = () => rows.map(({ target }) => target);

export function mountHoldings() {
  watch(() => [sceneOf("portfolio"), shownAdvice()], draw);
  byId("holdings").addEventListener("focusin", ({ target }) => {
    if (target instanceof HTMLInputElement) update({ playing: false });
  });
}

/**
 * @param {PortfolioScene | null} scene
 * @param {Advice | null} advice
 */
function draw(scene, advice) {
  if (!scene) return;
  const { assets } = scene.history.observation;
  const episode = state.replay?.whole ?? state.episode?.opened ?? {};
  if (episode !== drawnFor) {
    [rows, drawnFor] = [assets.map(row), episode];
    const cells = rows.map(({ name, cells, target }) => [name, ...cells, target]);
    fill(byId("holdings"), table([...HEADINGS, "Target, %"], cells));
  }
  const keepsAdvice = holdsOver(byId("holdings"), { dims: false });
  const decision = scene.history.done ? undefined : advice?.decision;
  const votes = Map.groupBy(decision?.votes ?? [], ({ ticker }) => ticker);
  const weights = decision?.abstained ? undefined : decision?.action;
  for (const [index, asset] of assets.entries()) {
    const { marks, cells, target } = rows[index];
    const [sector, price, day, month, tally, advised, held] = cells;
    fill(marks, ...marksOf(asset).map((mark) => h("span", { class: "tag derived" }, mark)));
    fill(sector, asset.sector);
    fill(price, format.price(asset.price));
    fill(day, format.toned(format.change(asset.return_1d)));
    fill(month, format.toned(format.change(asset.return_20d)));
    fill(held, format.spread(asset.weight));
    const placeholder = (100 * asset.weight).toFixed(1);
    set(target, { placeholder, disabled: !asset.tradable || !liveEpisode() });
    if (keepsAdvice) continue;
    fill(tally, ...count(votes.get(asset.ticker)));
    const weight = weights?.target_weights && (weights.target_weights[asset.ticker] ?? 0);
    fill(advised, weight === undefined ? (weights ? "Keep" : "–") : format.spread(weight));
  }
}

/** @param {Asset} asset */
function row({ ticker }) {
  const showVotes = () => {
    update({ chosenStock: ticker });
    byId("council").scrollIntoView({ block: "nearest" });
  };
  const marks = h("span");
  const label = `Target for ${ticker}, in percent`;
  return {
    name: h(
      "span",
      {},
      button(ticker, showVotes, { class: "link", title: "Show its votes" }),
      marks,
    ),
    marks,
    cells: HEADINGS.slice(1).map(() => h("span")),
    target: h("input", { type: "number", step: "any", "aria-label": label }),
  };
}

/** @param {Asset} asset */
const marksOf = ({ status, recalled, stale }) =>
  [status !== "trading" && status, recalled && "recalled", stale && "stale"].filter((mark) => mark);

/** @param {Vote[] | undefined} votes */
function count(votes) {
  if (!votes) return ["–"];
  /** @type {(tone: string, sign: string, side: number) => HTMLElement} */
  const those = (tone, sign, side) => {
    const { length } = votes.filter(({ signal }) => side * signal >= NEUTRAL);
    return h("span", { class: tone }, `${sign}${length}`);
  };
  return [those("up", "▲", 1), " ", those("down", "▼", -1)];
}
