// The account's figures, and the parts of the reward.

import { shownScene, state, watch } from "../core/store.js";
import { byId, facts, fill, table } from "../dom.js";
import * as format from "../format.js";

/** @import { Scene } from "../types.js" */

export function mountAccount() {
  watch(
    () => [shownScene()],
    (scene) => {
      if (!scene) return;
      fill(byId("account"), facts(scene.game.figures(scene.history), "figures"));
      drawReward(scene);
      // Automatic play would outrun a screen reader.
      if (!state.playing) announce(scene);
    },
  );
}

/** @param {Scene} scene */
function announce({ game, history }) {
  const { title, figure, clock } = game.heading(history);
  const last = history.steps.at(-1);
  const now = history.done ? "The episode has ended" : clock;
  const sentences = [last ? game.stepText(last) : "No orders yet", now, `${title}, ${figure}`];
  byId("announcer").textContent = `${sentences.join(". ")}.`;
}

/** @param {Scene} scene */
function drawReward({ game, history: { steps } }) {
  /** @type {(name: string, read: (step: any) => number) => (string | Node)[]} */
  const row = (name, read) => {
    const values = steps.map(read);
    const figures = [values.at(-1) ?? 0, values.reduce((sum, value) => sum + value, 0)];
    return [name, ...figures.map((figure) => format.toned(format.reward(figure)))];
  };
  const parts = Object.entries(game.rewardParts).map(([part, name]) =>
    row(name, (step) => step.reward_breakdown[part]),
  );
  const rows = [...parts, row("Total", (step) => step.reward)];
  fill(byId("reward"), table(["Reward", "Last step", "Episode"], rows)).hidden = parts.length === 0;
}
