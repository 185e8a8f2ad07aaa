// The moderator's order and reason, and the controls that follow it.

import { cancelQuestion, follow, togglePlay } from "../core/advisor.js";
import { isOffline, shownAdvice, shownCouncil, shownScene } from "../core/store.js";
import { state, update, watch } from "../core/store.js";
import { byId, fill, h, inputById, onClick, relabel, setAvailable, ticking } from "../dom.js";
import * as format from "../format.js";
import { callsInAStep, drawSource, holdsOver, waitText } from "./source.js";
import { onOrder } from "./ticket.js";

/** @import { Advice, Decision, Scene } from "../types.js" */

/** @type {Record<string, string[] | undefined>} */
const LOOKS = { buy: ["up", "▲ "], sell: ["down", "▼ "], hold: ["", "■ "] };

export function mountModerator() {
  const [speed, askAlways] = [inputById("speed"), inputById("ask-always")];
  onOrder("follow", follow);
  onClick("play", togglePlay);
  onClick("cancel-question", () => {
    cancelQuestion();
    byId("follow").focus();
  });
  speed.addEventListener("change", () => update({ dwell: Number(speed.value) }));
  askAlways.addEventListener("change", () => update({ askAlways: askAlways.checked }));

  watch(
    () => [state.playing],
    (playing) => relabel(byId("play"), playing ? "Pause" : "Play"),
  );
  watch(() => [shownAdvice(), shownScene()], draw);
}

/**
 * @param {Advice | null} advice
 * @param {Scene | null} scene
 */
function draw(advice, scene) {
  byId("moderator").hidden = !advice || !scene || scene.history.done;
  if (!advice || !scene) return;
  const offline = isOffline(shownCouncil());
  const waiting = advice.status === "asking" && !offline;
  drawSource(byId("moderator-source"), offline);
  byId("council-controls").hidden = Boolean(state.replay);
  byId("ask-always-label").hidden = offline || Boolean(state.replay);
  inputById("ask-always").checked = state.askAlways;
  const calls = format.counted(callsInAStep(scene), "model call");
  byId("ask-always-text").textContent = `Ask at every step (about ${calls})`;
  byId("asking").hidden = !waiting;
  relabel(byId("follow"), offline || advice.decision ? "Take its order" : "Ask the council");
  setAvailable(byId("follow"), !waiting && !advice.decision?.abstained);
  if (holdsOver(byId("ruling"))) return;
  fill(byId("ruling"), ...(advice.decision ? ruling(advice.decision, scene) : noRuling(advice)));
}

/**
 * @param {Decision} decision
 * @param {Scene} scene
 */
function ruling({ action, rationale, abstained, proposed, risk }, scene) {
  const { actionText, fillable } = scene.game;
  const given = state.replay ? action : fillable(action, scene);
  const [tone, sign] = LOOKS[given.side] ?? ["", ""];
  const order = abstained ? "Abstained" : actionText(given);
  const own = typeof proposed === "string" ? proposed : proposed && actionText(proposed);
  const review = risk?.abstained ? "abstained" : `kept ${format.share(risk?.keep)}`;
  const remarks = [
    action.mode && `It declares the mode ${format.inWords(action.mode).toLowerCase()}.`,
    own && `Its own order, ${own}, was cut.`,
    risk && `The risk officer ${review}: ${risk.rationale}`,
    actionText(given) !== actionText(action) &&
      `${actionText(action)} has no open left to fill at.`,
  ];
  return [
    h("p", { class: `order ${tone}` }, sign && h("span", { "aria-hidden": "true" }, sign), order),
    h("p", {}, rationale),
    ...remarks.map((remark) => remark && h("p", { class: "hint" }, remark)),
  ];
}

/** @param {Advice} advice */
function noRuling({ status, since = 0, resumeAt }) {
  /** @type {(title: string, text: string | Node) => HTMLElement[]} */
  const pending = (title, text) => [h("p", { class: "order muted" }, title), h("p", {}, text)];
  if (resumeAt) {
    const text = () => `Asking again in ${format.secondsUntil(resumeAt)} s.`;
    return pending("At its limit", ticking(text));
  }
  if (status === "asking") {
    const text = () => waitText(since);
    return pending("Deliberating", ticking(text));
  }
  if (status === "failed") return pending("No answer", "Ask again, or trade by yourself.");
  if (state.replay) return pending("No order", "The log stops here.");
  return pending("Not asked yet", "A model costs its owner money, so it waits to be asked.");
}
