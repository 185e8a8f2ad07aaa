// The specialists' cards.

import { requestBlob } from "../core/api.js";
import { rulesVote, shownAdvice, shownCouncil, state, watch } from "../core/store.js";
import { byId, fill, h } from "../dom.js";
import * as format from "../format.js";
import { SPECIALISTS } from "./evidence.js";
import { drawSource, holdsOver } from "./source.js";

/** @import { Advice, Vote } from "../types.js" */

/** A signal nearer to zero than this is called neutral. */
const NEUTRAL = 0.05;
/** As many as a council's file may have. A log can claim any number. */
const MOST_SEATS = 32;

export function mountCouncil() {
  // The frames are built once, so that focus and open evidence outlast a step.
  const builtIn = SPECIALISTS.map((specialist) => ({ ...specialist, ...card(specialist.title) }));
  /** @type {typeof builtIn} */
  let added = [];

  watch(
    () => [shownAdvice(), shownCouncil()],
    (advice, council) => {
      drawSource(byId("council-source"), rulesVote(council));
      if (holdsOver(byId("cards"))) return;
      byId("council").hidden = !advice;
      if (!advice) return;
      const { date } = advice.observation;
      byId("council-note").textContent = `Each votes on the five days after ${date}.`;
      const votes = advice.decision?.votes ?? [];
      const names = votes.slice(0, MOST_SEATS).map(({ name }) => name);
      if (names.length > 0) {
        const own = names.filter((name) => !builtIn.some((seat) => seat.name === name));
        if (own.length !== added.length || own.some((name, at) => name !== added[at]?.name)) {
          for (const { frame } of added) frame.remove();
          added = own.map((name) => ({ name, title: name, read: ownEvidence, ...card(name) }));
        }
        for (const { name, frame } of builtIn) frame.hidden = !names.includes(name);
      }
      for (const { name, read, stance, vote, evidence } of [...builtIn, ...added]) {
        const cast = votes.find((each) => each.name === name);
        const [heading, ...body] =
          cast && !cast.abstained ? drawVote(cast) : drawNoVote(advice, cast);
        fill(stance, heading);
        fill(vote, ...body);
        fill(evidence, ...read(advice.observation));
        if (name === "chart_pattern" && cast && !rulesVote(council)) {
          evidence.append(picture(advice.observation.chart_path));
        }
      }
    },
  );
}

/**
 * Adds an empty card, and returns its parts.
 * @param {string} title
 */
function card(title) {
  const [stance, vote] = [h("p", { class: "stance" }), h("div", { class: "vote" })];
  const evidence = h("div", {
    class: "scroller",
    role: "group",
    "aria-label": `What ${title} read`,
    tabindex: 0,
  });
  const roomy = matchMedia("(min-width: 700px)").matches;
  const frame = h(
    "article",
    { class: "panel card", "aria-label": title },
    h("header", {}, h("h3", {}, title), stance),
    vote,
    h("details", { open: roomy }, h("summary", {}, "Evidence"), evidence),
  );
  byId("cards").append(frame);
  return { frame, stance, vote, evidence };
}

function ownEvidence() {
  return [h("p", { class: "muted" }, "This seat reads what its own prompt names.")];
}

/**
 * Its stance, and then the rest of the card.
 * @param {Vote} vote
 */
function drawVote({ signal, confidence, rationale }) {
  const [tone, stance] =
    Math.abs(signal) < NEUTRAL
      ? ["muted", "■ Neutral"]
      : signal > 0
        ? ["up", "▲ Bullish"]
        : ["down", "▼ Bearish"];
  return [
    h("span", { class: tone }, stance),
    gauge("Signal", format.signal(signal), `signed ${tone}`, 0.5, 0.5 + signal / 2),
    gauge("Confidence", format.share(confidence), "muted", 0, confidence),
    h("p", { class: "rationale" }, rationale),
  ];
}

/**
 * @param {Advice} advice
 * @param {Vote | undefined} abstention
 */
function drawNoVote({ status }, abstention) {
  const reasons = {
    unasked: state.replay ? "Not logged" : "Not asked",
    asking: "Thinking…",
    ready: "Not logged",
    failed: "No answer",
  };
  return [
    h("span", { class: "muted" }, abstention ? "Abstained" : reasons[status]),
    gauge("Signal", "–", "signed", 0, 0),
    gauge("Confidence", "–", "", 0, 0),
    abstention && h("p", { class: "rationale" }, abstention.rationale),
  ];
}

/**
 * @param {string} name
 * @param {string} value
 * @param {string} className
 * @param {number} from Where the bar begins, from 0 to 1.
 * @param {number} to
 */
function gauge(name, value, className, from, to) {
  const bar = h("i");
  bar.style.left = `${100 * Math.min(from, to)}%`;
  bar.style.width = `${100 * Math.abs(to - from)}%`;
  const track = h("span", { class: `track ${className}` }, bar);
  return h("p", { class: "gauge" }, h("span", {}, name), track, h("b", {}, value));
}

/**
 * Fetched by script, since an image's own request cannot carry the key.
 * @param {string} path
 */
function picture(path) {
  const figure = h("figure");
  requestBlob("GET", path).then(
    (blob) => {
      const image = h("img", { src: URL.createObjectURL(blob), alt: "The last 61 daily candles" });
      image.onload = image.onerror = () => URL.revokeObjectURL(image.src);
      fill(figure, h("figcaption", {}, "Sent to a model with vision:"), image);
    },
    () => fill(figure, h("figcaption", {}, "The chart for the model could not be loaded.")),
  );
  return figure;
}
