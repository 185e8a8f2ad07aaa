// Single-key shortcuts. A letter presses whichever button on show declares it.

import { seekBy } from "../core/replay.js";
import { state } from "../core/store.js";
import { shortcutsAreOn } from "../dialogs/help.js";

/** @type {Record<string, number | undefined>} */
const ARROWS = { ArrowLeft: -1, ArrowRight: 1 };

export function mountShortcuts() {
  addEventListener("keydown", (event) => {
    const { key, target, ctrlKey, metaKey, altKey, repeat, defaultPrevented } = event;
    if (ctrlKey || metaKey || altKey || defaultPrevented) return;
    if (document.querySelector("dialog[open]")) return;
    const steps = state.replay && !(target instanceof HTMLInputElement) && ARROWS[key];
    // Letters work in a field of numbers too, so that "25" and then "b" buys 25. In a list they
    // choose an entry, and a key that is held down does not repeat its order.
    const isLetter = key.length === 1 && !repeat && !(target instanceof HTMLSelectElement);
    const button = isLetter && shortcutsAreOn() && buttonOf(key.toUpperCase());
    if (steps) seekBy(steps);
    else if (button) button.click();
    else return;
    event.preventDefault();
  });
}

/** @param {string} key */
const buttonOf = (key) =>
  [...document.querySelectorAll("button")].find(
    (button) => button.getAttribute("aria-keyshortcuts") === key && button.checkVisibility(),
  );
