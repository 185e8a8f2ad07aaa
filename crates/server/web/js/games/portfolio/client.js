// The client's messages, the mandates with their deadlines, and the breaches.

import { sceneOf, watch } from "../../core/store.js";
import { byId, fill, h } from "../../dom.js";
import * as format from "../../format.js";

/** @import { Mandate, Message, PortfolioScene, Rule, Step } from "./types.js" */

const MOST_BREACHES = 50;

export function mountClient() {
  watch(() => [sceneOf("portfolio")], draw);
}

/** @param {PortfolioScene | null} scene */
function draw(scene) {
  byId("client").hidden = !scene?.history.observation.messages;
  if (!scene) return;
  const { steps, observation } = scene.history;
  const { messages = [], mandates, phase, fined, withdrawn, step_number } = observation;
  const sums = `Fined ${format.money(fined)} · Withdrawn ${format.money(withdrawn)}`;
  byId("client-note").textContent = phase ? `Phase: ${format.inWords(phase)} · ${sums}` : sums;

  const today = messages.filter(({ step }) => step > steps.length);
  const all = [...steps.flatMap((step) => step.messages ?? []), ...today];
  const latestFirst = all.toSorted((one, other) => other.step - one.step);
  const letters = latestFirst.map((message) => letter(message, today.includes(message)));
  fill(byId("messages"), h("h3", {}, `Messages (${all.length})`), list(letters, "None yet."));

  const newestFirst = mandates?.toSorted((one, other) => other.deadline - one.deadline) ?? [];
  const listed = newestFirst.map((mandate) => duty(mandate, step_number));
  const none = mandates
    ? "None stands."
    : "This level lists none. Work them out from the messages.";
  const breaches = steps.flatMap(breachesOn).slice(-MOST_BREACHES).reverse();
  const heading =
    breaches.length === MOST_BREACHES ? `The last ${MOST_BREACHES} breaches` : "Breaches";
  fill(
    byId("mandates"),
    h("h3", {}, mandates ? `Mandates (${mandates.length})` : "Mandates"),
    list(listed, none),
    h("h3", {}, heading),
    list(breaches, "None so far."),
  );
}

/**
 * @param {HTMLElement[]} items
 * @param {string} ifNone
 */
const list = (items, ifNone) =>
  items.length > 0 ? h("ul", {}, ...items) : h("p", { class: "hint" }, ifNone);

/**
 * @param {Message} message
 * @param {boolean} isNew
 */
const letter = ({ step, sender, text }, isNew) =>
  h(
    "li",
    { class: isNew && "new" },
    h("span", { class: "hint" }, `Day ${step}, ${sender}: `),
    text,
  );

/**
 * @param {Mandate} mandate
 * @param {number} today
 */
function duty({ rule, deadline, until, used }, today) {
  const left = deadline - today;
  const when = left > 0 ? `due on day ${deadline}, in ${format.counted(left, "day")}` : "binds now";
  const notes = [
    left === 0 ? "due today" : when,
    until !== null && `until day ${until}`,
    used !== null && `${format.spread(used)} used`,
  ];
  const tone = left >= 0 && left <= 1 ? "hint down" : "hint";
  return h(
    "li",
    {},
    ruleText(rule),
    h("span", { class: tone }, ` ${notes.filter(Boolean).join(", ")}`),
  );
}

/**
 * @param {Step} step
 * @param {number} index
 */
const breachesOn = ({ breaches = [] }, index) =>
  breaches.map(({ rule, excess, fine }) => {
    const cost = ` missed by ${format.spread(excess)}, fined ${format.money(fine)}`;
    return h("li", {}, `Day ${index + 1}: ${ruleText(rule)}`, h("span", { class: "down" }, cost));
  });

/** @param {Rule} rule */
function ruleText({ kind, ticker, sector, amount, ...limits }) {
  const most = `At most ${format.rate(limits.max_weight)} in`;
  /** @type {Record<string, string | undefined>} */
  const texts = {
    stock_cap: `${most} ${ticker}`,
    position_cap: `${most} each stock`,
    sector_cap: `${most} ${sector}`,
    floor: `At least ${format.rate(limits.min_weight)} invested, less shorts`,
    exclusion: `Nothing in ${ticker}`,
    no_shorts: "No shorts",
    withdrawal: `${format.money(amount)} in free cash, to withdraw`,
    drawdown: `A drawdown of at most ${format.rate(limits.max_drawdown)}`,
    turnover: `At most ${format.rate(limits.max_turnover)} bought in any 20 days`,
  };
  return texts[kind] ?? format.inWords(kind);
}
