// The market's heading: what is traded, whether it is real, and how far the episode has come.

import { shownScene, state, watch } from "../core/store.js";
import { byId, fill, h } from "../dom.js";
import * as format from "../format.js";

/** @import { Origin, Scene } from "../types.js" */

const ORIGINS = {
  historical: "Real prices",
  masked: "Real returns, masked",
  simulated: "Simulated market",
};

export function mountQuote() {
  watch(
    () => [shownScene()],
    (scene) => {
      byId("terminal").hidden = !scene;
      if (scene) draw(scene);
    },
  );
  watch(
    () => [Boolean(shownScene() || state.notice)],
    (settled) => (byId("loading").hidden = settled),
  );
}

/** @param {Scene} scene */
function draw({ game, options, history }) {
  const { title, figure, change, note, clock, progress } = game.heading(history);
  /** @type {Origin} */
  const origin = history.observation.origin;
  const day = history.done ? "Finished" : clock;
  const seed = origin === "simulated" ? `, seed ${options.seed}` : "";
  // A named task's id would tell anyone who has played it what is behind the mask.
  const task = origin === "masked" ? "" : `${options.task_id}${seed}`;
  document.title = `${title} · ${day} · Stocker`;
  fill(byId("dock-quote"), h("b", {}, `${title} ${figure}`), h("span", {}, day));
  fill(
    byId("quote"),
    h("h2", {}, title),
    h("span", { class: "last" }, figure),
    typeof change === "number" && format.toned(format.fineChange(change)),
    h("span", { class: `tag ${origin}` }, ORIGINS[origin]),
    h("span", { class: "hint" }, [note, task].filter(Boolean).join(" · ")),
    h(
      "span",
      { class: "clock" },
      h("span", { id: "day" }, day),
      h("progress", { value: progress, "aria-hidden": "true" }),
    ),
  );
}
