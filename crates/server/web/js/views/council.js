// The specialists' cards, for one stock at a time.

import { requestBlob } from "../core/api.js";
import { rulesVote, shownAdvice, shownCouncil, shownScene } from "../core/store.js";
import { state, update, watch } from "../core/store.js";
import { byId, fill, h, inputById, span } from "../dom.js";
import * as format from "../format.js";
import { seat } from "./evidence.js";
import { drawSource, holdsOver } from "./source.js";

/** @import { MarketView } from "../games/stock/types.js" */
/** @import { Advice, Vote } from "../types.js" */

/** A signal nearer to zero than this is called neutral. */
export const NEUTRAL = 0.05;
/** As many as a council's file may have. A log can claim any number. */
const MOST_SEATS = 32;
const MOST_ROUNDS = 10;

/**
 * They are kept while the seats stay the same, so that focus and open evidence outlast a step.
 * @type {ReturnType<typeof card>[]}
 */
let cards = [];

export function mountCouncil() {
  const picker = inputById("subject");
  picker.addEventListener("change", () => update({ chosenStock: picker.value }));
  watch(
    () => [shownAdvice(), shownCouncil(), state.chosenStock],
    (advice, council, chosen) => {
      drawSource(byId("council-source"), rulesVote(council));
      if (holdsOver(byId("cards"))) return;
      const subjects = (advice && shownScene()?.game.subjects(advice.observation)) ?? [];
      const subject = subjects.find(({ ticker }) => ticker === chosen) ?? subjects.at(0);
      byId("council").hidden = !subject;
      if (!advice || !subject) return;
      const tickers = subjects.map(({ ticker }) => ticker);
      if (picker.textContent !== tickers.join("")) {
        fill(picker, ...tickers.map((ticker) => h("option", {}, ticker)));
      }
      picker.value = subject.ticker;
      drawCards(advice, subject, rulesVote(council));
    },
  );
}

/**
 * @param {Advice} advice
 * @param {MarketView} subject
 * @param {boolean} byRules
 */
function drawCards(advice, subject, byRules) {
  /** @param {Vote[]} votes */
  const onIt = (votes) => votes.filter(({ ticker }) => !ticker || ticker === subject.ticker);
  const votes = onIt(advice.decision?.votes ?? []);
  const rounds = (advice.decision?.rounds ?? []).slice(0, 1 + MOST_ROUNDS).map(onIt);
  const voters = votes.slice(0, MOST_SEATS).map(({ name }) => name);
  const names = voters.length > 0 ? voters : (state.meta?.procedure.seats ?? []);
  if (names.length !== cards.length || names.some((name, at) => name !== cards[at].name)) {
    cards = names.map(card);
    fill(byId("cards"), ...cards.map(({ frame }) => frame));
  }
  const debate =
    rounds.length > 1 ? `, after ${format.counted(rounds.length - 1, "round")} of debate` : "";
  byId("council-note").textContent =
    `Each votes on the five days after ${advice.observation.date}${debate}.`;
  for (const { name, read, stance, vote, evidence } of cards) {
    /** @param {Vote[]} all */
    const own = (all) => all.find((each) => each.name === name);
    const cast = own(votes);
    const [heading, ...body] = cast && !cast.abstained ? drawVote(cast) : drawNoVote(advice, cast);
    fill(stance, heading);
    fill(vote, ...body, rounds.length > 1 && drawDebate(rounds.map(own)));
    if (subject.trailing) fill(evidence, ...read(subject));
    else fill(evidence, h("p", { class: "hint" }, "This episode was begun without its evidence."));
    if (name === "chart_pattern" && cast && !byRules && subject.chart_path) {
      evidence.append(picture(subject.chart_path));
    }
  }
}

/**
 * An empty card, and its parts.
 * @param {string} name
 */
function card(name) {
  const { title, read } = seat(name);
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
  return { name, read, frame, stance, vote, evidence };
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
 * A seat's opening vote, and its answer in each round.
 * @param {(Vote | undefined)[]} answers
 */
function drawDebate(answers) {
  const items = answers.map((answer, round) => {
    const said = !answer || answer.abstained ? "abstained" : format.signal(answer.signal);
    const when = round === 0 ? "Opening" : `Round ${round}`;
    return h("li", {}, h("b", {}, `${when}, ${said}: `), answer?.rationale);
  });
  return h("ul", { class: "debate", "aria-label": "Debate" }, ...items);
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
  const track = h("span", { class: `track ${className}` }, span(from, to));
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
