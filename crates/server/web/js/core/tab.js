// What a tab shows when it loads: a linked task, the episode that it had, or a first task.

import { DESKS } from "../games/index.js";
import { isRefusal, request } from "./api.js";
import { adopt, begin, keep, setAside } from "./game.js";
import { forgetLink, linkedOptions } from "./link.js";
import { decline, deliver } from "./orders.js";
import { explain, notify, report } from "./problems.js";
import { SessionExpired, closeSession, openEpisode, readEpisode } from "./session.js";
import { tabStorage } from "./storage.js";
import { state, update, watch } from "./store.js";

/** @import { Kept, Meta, Options, Pending } from "../types.js" */

/**
 * `inUse` is cleared as the page unloads. A duplicated tab copies the storage of a page that is
 * still open, and so learns that the session is not its own.
 * @typedef {Kept & {session: string, pending: Pending | null, pendingText?: string, inUse: boolean}} Saved
 */

export function startTab() {
  update({ earlier: tabStorage.read("earlier") ?? [] });
  watch(
    () => [state.episode, state.pending, state.unplaced, state.benchmark.outcome],
    () => save(true) && forgetLink(),
  );
  watch(
    () => [state.earlier],
    () => saveEarlier(),
  );
  addEventListener("pagehide", () => save(false));
  addEventListener("pageshow", () => save(true));
  load();
}

/** @param {boolean} inUse */
function save(inUse) {
  const { episode, pending } = state;
  if (!episode) return false;
  const pendingText = pending ? episode.game.actionText(pending.action) : undefined;
  /** @type {Saved} */
  const saved = { ...keep(episode), session: episode.session, pending, pendingText, inUse };
  if (tabStorage.write("episode", saved)) return true;
  // The earlier ones make room for it, unless the storage is blocked.
  if (!tabStorage.write("earlier", [])) return false;
  const fits = tabStorage.write("episode", saved);
  saveEarlier();
  if (!fits) warnOfSize(episode.opened, saved.label);
  return fits;
}

/** Stores as many of the latest as fit. */
function saveEarlier() {
  const { earlier } = state;
  let count = earlier.length;
  while (count >= 0 && !tabStorage.write("earlier", earlier.slice(0, count))) count--;
  if (count === 0 && earlier.length > 0) warnOfSize(earlier[0], earlier[0].label);
}

const warnedOf = new WeakSet();

/**
 * @param {object} episode
 * @param {string} label
 */
function warnOfSize(episode, label) {
  if (warnedOf.has(episode)) return;
  warnedOf.add(episode);
  notify({
    title: "This tab's storage is full",
    text: `${label} may not outlast a reload. To keep it, use Save while it is on show.`,
    lasting: true,
  });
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
    const first = () => begin({ options: { task_id: DESKS[meta.default_game].task(meta) } });
    const usual = () => (saved?.snapshot ? orElse(resume(saved), "kept episode", first) : first());
    await (options ? orElse(followLink(options, saved), "linked task", usual) : usual());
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
    if (!isRefusal(error)) throw error;
    await instead();
    notify({ title: `The ${what} cannot be opened`, text: `${explain(error)} Here is another.` });
  }
}

/**
 * @param {Options} options
 * @param {Saved | null} saved
 */
async function followLink(options, saved) {
  await begin({ options });
  if (!saved?.snapshot) return;
  if (!saved.inUse) closeSession(saved.session);
  const { snapshot, label = "An episode", desk, followed, outcome, unplaced } = saved;
  setAside({ snapshot, label, desk, followed, outcome, unplaced }, saved.pendingText);
}

/** @param {Saved} saved */
async function resume(saved) {
  const { session, snapshot, pending, pendingText = "", inUse } = saved;
  const own = inUse ? null : await readEpisode(session).catch(nullIfExpired);
  adopt(own ?? (await openEpisode({ snapshot })), saved);
  if (pending && own) deliver(pending);
  else if (pending) decline(pendingText, "this tab went on from the step before it");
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
