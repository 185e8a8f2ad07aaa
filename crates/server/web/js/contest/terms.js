// A contest's terms, and how to enter it.

import { serverUrl } from "../core/link.js";
import { shellWord } from "../core/snippets.js";
import { byId, facts, fill } from "../dom.js";
import { counted } from "../format.js";
import { auction } from "../games/auction/rules.js";
import { portfolio } from "../games/portfolio/rules.js";

/** @import { Options } from "../types.js" */
/** @import { Board } from "./board.js" */
/** @typedef {{task_id: string, options: Options, secret_sha256: string, secret: string | null}} Terms */

/** By the start of a task's id. */
const ACTIONS = {
  sim: { side: "buy", quantity: 10 },
  portfolio: portfolio.idle,
  mandate: portfolio.idle,
  auction: auction.idle,
};

/**
 * @param {Terms} terms
 * @param {Board} board
 */
export function drawTerms({ task_id, options, secret_sha256, secret }, board) {
  const { episodes, benchmark, closed } = board;
  byId("goal").textContent =
    `Each entrant's agent plays ${counted(episodes, "episode")} of ${task_id}, ` +
    `on markets of its own, and tries to beat ${benchmark}.`;
  byId("entering").textContent = closed
    ? "The contest is closed, and takes no more orders."
    : "Ask the organiser for a token, and put it in place of TOKEN.";
  byId("commands").hidden = closed;

  const url = serverUrl();
  const action = Object.entries(ACTIONS).find(([start]) => task_id.startsWith(start))?.[1];
  /** @type {(path: string, body: unknown) => string} */
  const curl = (path, body) =>
    `curl -H 'Authorization: Bearer TOKEN' ${shellWord(url + path)} -d '${JSON.stringify(body)}'`;
  byId("inference").textContent =
    `STOCKER_API_KEY=TOKEN stocker-inference --env-url ${shellWord(url)}`;
  byId("curl").textContent =
    `${curl("/reset", {})}\n${curl("/step", { ...action, expected_step: 1 })}`;

  /** @type {[string, string][]} */
  const reset = Object.entries(options).map(([name, value]) => [name, `${value}`]);
  fill(
    byId("terms"),
    facts([["task_id", task_id], ...reset], "options"),
    facts(
      [
        ["The secret's SHA-256", secret_sha256],
        ["The secret", secret ?? "Not published yet"],
      ],
      "secret",
    ),
  );
}
