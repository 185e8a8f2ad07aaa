// The client's grades, the milestones and the disruptions, once the episode has ended.

import { sceneOf, watch } from "../../core/store.js";
import { byId, facts, fill, h } from "../../dom.js";
import * as format from "../../format.js";

/** @import { Days, Step } from "./types.js" */

export function mountRubric() {
  watch(() => [sceneOf("portfolio")?.history.steps.at(-1)], draw);
}

/** @param {Days} days */
const during = ({ first_step, last_step }) =>
  first_step === last_step ? `day ${first_step}` : `days ${first_step} to ${last_step}`;

/** @param {Step | undefined} step */
function draw(step) {
  byId("rubric").hidden = !step?.rubric;
  if (!step?.rubric) return;
  const { rubric, success, milestones = [], disruptions = [] } = step;
  /** @type {[string, string][]} */
  const grades = Object.entries(rubric).map(([part, grade]) => [
    format.inWords(part),
    format.score(grade),
  ]);
  const phases = milestones.map(({ phase, reached, reason, ...days }) => {
    const mark = h("b", { class: reached ? "up" : "down" }, reached ? "✓ Reached" : "✕ Missed");
    return h("li", {}, mark, ` ${format.inWords(phase)}, ${during(days)}`, reason && `: ${reason}`);
  });
  const troubles = disruptions.map(({ kind, tickers, ...days }) => {
    const which = tickers.length > 0 && `: ${tickers.join(", ")}`;
    return h("li", {}, `${format.inWords(kind)}, ${during(days)}`, which);
  });
  fill(
    byId("rubric"),
    h("p", { class: "hint" }, "The values above count no withdrawal as a loss."),
    h("h3", {}, success ? "The client is satisfied" : "The client is not satisfied"),
    h("ul", { "aria-label": "Milestones" }, ...phases),
    facts(grades, "facts grades"),
    troubles.length > 0 && h("ul", { class: "hint", "aria-label": "Disruptions" }, ...troubles),
  );
}
