// The final scores, side by side.

import { cancelBenchmark, runBenchmark } from "../core/benchmark.js";
import { playAgain } from "../core/game.js";
import { isOffline, shownScene, state, watch } from "../core/store.js";
import { byId, fill, onClick, relabel, set, setAvailable, table, ticking } from "../dom.js";
import * as format from "../format.js";
import { callsInAStep, waitText } from "./source.js";

/** @import { Benchmark, CouncilOutcome, History, Outcome, Scene } from "../types.js" */

/** Play again appears under the pointer, where a click that was meant for an order may follow. */
const GUARD_MS = 1000;

export function mountResults() {
  const again = byId("again");
  onClick("again", () => again.hasAttribute("aria-disabled") || playAgain());
  onClick("benchmark-toggle", () =>
    state.benchmark.step === undefined ? runBenchmark() : cancelBenchmark(),
  );
  watch(
    () => [shownScene(), state.benchmark],
    (scene, benchmark) => {
      const [panel, results] = [byId("results"), scene?.history.results];
      const appears = panel.hidden && !state.replay;
      panel.hidden = !results;
      if (!scene || !results) return;
      drawScores(scene, results, benchmark.outcome);
      drawBenchmark(benchmark, scene);
      drawUnmasked(scene.history);
      again.hidden = Boolean(state.replay);
      if (!appears) return;
      byId("results-title").focus({ preventScroll: true });
      panel.scrollIntoView({ block: "nearest" });
      setAvailable(again, false);
      setTimeout(() => setAvailable(again, true), GUARD_MS);
    },
  );
}

/**
 * @param {Scene} scene
 * @param {NonNullable<History["results"]>} results
 * @param {CouncilOutcome | undefined} council
 */
function drawScores({ game, history: { starting_cash } }, results, council) {
  // An auction's seat starts with nothing, and so has no return.
  const headings = starting_cash > 0 ? ["Score", "Value", "Return"] : ["Score", "Profit"];
  /** @type {(name: string, outcome?: Outcome) => (string | Node)[]} */
  const row = (name, outcome) => {
    if (!outcome) return [name, ...headings.map(() => "…")];
    const { score, final_value } = outcome;
    const gain = format.toned(format.change(final_value / starting_cash - 1));
    const figures = [format.score(score), format.money(final_value), gain];
    return [name, ...figures.slice(0, headings.length)];
  };
  const { played } = results;
  const kind = isOffline(council?.council ?? state.meta?.council) ? "rules" : "model";
  const players = state.replay
    ? [row("The log", played)]
    : [row("You", played), row(`Council (${kind})`, council)];
  const rivals = game.rivals.map(([key, name]) => row(name, results[key]));
  fill(byId("scores"), table(["Trader", ...headings], [...players, ...rivals]));
  const unread = !state.replay && council?.abstentions;
  byId("scale").textContent = unread
    ? `${game.scale} The model gave no readable order on ${format.counted(unread, game.unit)}.`
    : game.scale;

  /** @param {Outcome} other */
  const against = ({ final_value }) =>
    ["behind", "level with", "ahead of"][Math.sign(played.final_value - final_value) + 1];
  const [key, name] = game.rivals[0];
  const passive = `${against(results[key])} ${name.toLowerCase()}`;
  let summary = `You ended ${passive}.`;
  if (state.replay) summary = `The log ended ${passive}.`;
  else if (state.episode?.followed) summary = `You followed the council, and ended ${passive}.`;
  else if (council) summary = `You ended ${against(council)} the council, and ${passive}.`;
  byId("results-summary").textContent = summary;
}

/** @param {History} history */
function drawUnmasked({ unmasked, observation }) {
  byId("unmasked").hidden = !unmasked;
  const names = unmasked?.tickers.map(
    (ticker, index) => `${(observation.assets?.[index] ?? observation).ticker} was ${ticker}`,
  );
  byId("unmasked").textContent = unmasked
    ? `Behind the mask, from ${unmasked.start} to ${unmasked.end}: ${names?.join(", ")}.`
    : "";
}

/**
 * @param {Benchmark} benchmark
 * @param {Scene} scene
 */
function drawBenchmark({ step, since, resumeAt, outcome }, scene) {
  const [total, isFree] = [scene.history.observation.total_steps, isOffline(state.meta?.council)];
  byId("benchmark").hidden = Boolean(outcome || state.replay);
  set(byId("benchmark-progress"), { hidden: step === undefined, value: step, max: total });
  relabel(byId("benchmark-toggle"), step === undefined ? "Score the council" : "Cancel");
  const calls = format.counted(total * callsInAStep(scene), "model call");
  const wait = () =>
    resumeAt ? `It is at its limit for ${format.secondsUntil(resumeAt)} s.` : waitText(since ?? 0);
  fill(
    byId("benchmark-status"),
    step === undefined
      ? `The council can play this task alone${isFree ? "" : `, in about ${calls}`}.`
      : `The council is playing ${scene.game.unit} ${step + 1} of ${total}. `,
    since !== undefined && !isFree && ticking(wait),
  );
}
