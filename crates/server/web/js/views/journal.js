// The trades as a table, and the orders that were not placed, latest first.

import { shownScene, state, watch } from "../core/store.js";
import { byId, fill, h, table } from "../dom.js";

const MOST_ROWS = 100;

export function mountJournal() {
  watch(
    () => [shownScene()],
    (scene) => {
      if (!scene) return;
      const { headings, rows: rowsOf } = scene.game.journal;
      const steps = [...scene.history.steps];
      const rows = [];
      while (steps.length > 0 && rows.length < MOST_ROWS) rows.push(...rowsOf(steps.pop()));
      const count = steps.length > 0 ? `The latest ${rows.length}` : `${rows.length} so far`;
      byId("journal-note").textContent = count;
      fill(byId("journal"), table(headings, rows)).hidden = rows.length === 0;
    },
  );
  watch(
    () => [state.unplaced, Boolean(state.replay)],
    (unplaced, isLog) => {
      const items = unplaced.toReversed().map(({ text }) => h("li", {}, text));
      const list = h("ul", { class: "down" }, ...items);
      fill(byId("all-unplaced"), list).hidden = isLog || items.length === 0;
    },
  );
}
