// The rules of the game, what the labels mean, and the keys.

import { preferences } from "../core/storage.js";
import { shownScene } from "../core/store.js";
import { facts, h } from "../dom.js";
import { DESKS, deskOf } from "../games/index.js";
import { openDialog } from "./dialog.js";

/** @type {[string, string]} */
const COUNCIL = [
  "The council",
  "Specialists vote on each stock, and a moderator turns their votes into an order. In an auction " +
    "the moderator quotes alone. Take its order, let it play, or do better.",
];

/** @type {[string, string][]} */
const LABELS = [
  ["Real", "From the dataset, as it was published"],
  ["Derived", "A sentence that Stocker made from real figures"],
  ["Masked", "Real, with names, dates and levels disguised"],
  ["Simulated", "Made up, prices and text alike"],
  ["Offline rules", "Plain rules answered, and no language model"],
];

/** @type {[string, string][]} */
const KEYS = [
  ["B, S", "Buy or sell one stock"],
  ["R, Q", "Rebalance a portfolio, or quote in an auction"],
  ["H", "Hold, or pass"],
  ["C", "Ask the council, or take its order"],
  ["P", "Play or pause"],
  ["N", "New task"],
  ["← →", "Move along a chart that has the focus, or through a log"],
];

let shortcuts = preferences.read("shortcuts") !== false;

export const shortcutsAreOn = () => shortcuts;

export function openHelpDialog() {
  // Speech input can set off single-key shortcuts by accident.
  const toggle = h("input", { type: "checkbox", checked: shortcuts });
  toggle.addEventListener("change", () => {
    shortcuts = toggle.checked;
    preferences.write("shortcuts", shortcuts);
  });
  const scene = shownScene();
  openDialog(
    "Help",
    scene && h("p", {}, DESKS[deskOf(scene)].goal),
    facts([...(scene?.game.help ?? []), COUNCIL], "glossary"),
    h("h3", {}, "Labels"),
    facts(LABELS, "glossary"),
    h("h3", {}, "Keys"),
    facts(KEYS, "glossary"),
    h("label", { class: "check" }, toggle, "Use the letter keys"),
    h("p", {}, h("a", { href: "/docs", target: "_blank" }, "The API's reference")),
  );
}
