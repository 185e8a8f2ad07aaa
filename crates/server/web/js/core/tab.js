// What a tab shows when it loads: a linked task, the episode that it had, or a first task.

import { ApiError, request } from "./api.js";
import { adopt, begin } from "./game.js";
import { forgetLink, linkedOptions } from "./link.js";
import { explain, notify, report } from "./problems.js";
import { SessionExpired, openEpisode, readEpisode } from "./session.js";
import { tabStorage } from "./storage.js";
import { state, update, watch } from "./store.js";

/** @import { Meta, Outcome, Snapshot } from "../types.js" */

/**
 * @typedef {object} Saved
 * @property {string} session
 * @property {Snapshot} snapshot
 * @property {boolean} followed
 * @property {Outcome} [outcome] The council's.
 * @property {boolean} inUse Cleared as the page unloads. A duplicated tab copies the storage of a
 *   page that is still open, and so learns that the session is not its own.
 */

export function startTab() {
  watch(
    () => [state.episode, state.benchmark.outcome],
    () => save(true) && forgetLink(),
  );
  addEventListener("pagehide", () => save(false));
  addEventListener("pageshow", () => save(true));
  load();
}

/** @param {boolean} inUse */
function save(inUse) {
  if (!state.episode) return false;
  const { session, snapshot, followed } = state.episode;
  /** @type {Saved} */
  const saved = { session, snapshot, followed, outcome: state.benchmark.outcome, inUse };
  return tabStorage.write("episode", saved);
}

async function load() {
  try {
    /** @type {Meta} */
    const meta = await request("GET", "/meta");
    const { reset_options: resetSchema } = await request("GET", "/schema");
    update({ meta, resetSchema });
    const options = linkedOptions();
    /** @type {Saved | null} */
    const saved = tabStorage.read("episode");
    // A user's dataset need not hold the named tasks.
    const first = () => begin({ options: { task_id: meta.tasks[0] ?? meta.simulated_tasks[0] } });
    const usual = () => (saved?.snapshot ? orElse(resume(saved), "kept episode", first) : first());
    await (options ? orElse(begin({ options }), "linked task", usual) : usual());
  } catch (error) {
    report(error, load);
  }
}

/**
 * If the server will never accept `attempt`, opens something else and says why.
 * @param {Promise<void>} attempt
 * @param {string} what
 * @param {() => Promise<void>} instead
 */
async function orElse(attempt, what, instead) {
  try {
    await attempt;
  } catch (error) {
    if (!(error instanceof ApiError && [400, 413, 422].includes(error.status))) throw error;
    await instead();
    notify({ title: `The ${what} cannot be opened`, text: `${explain(error)} Here is another.` });
  }
}

/** @param {Saved} saved */
async function resume({ session, snapshot, followed, outcome, inUse }) {
  const own = inUse ? null : await readEpisode(session).catch(nullIfExpired);
  const episode = own ?? (await openEpisode({ snapshot }));
  const unmoved = episode.snapshot.current_step === snapshot.current_step;
  adopt({ ...episode, followed: followed && unmoved });
  update({ benchmark: { outcome } });
  if (!own && !inUse) {
    notify({
      tone: "info",
      title: "Your session had expired",
      text: "It was restored from the snapshot kept in this tab.",
    });
  }
}

/** @param {unknown} error */
function nullIfExpired(error) {
  if (error instanceof SessionExpired) return null;
  throw error;
}
