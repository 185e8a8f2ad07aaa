// The choice of game, what there is to do in it, and which of the page's parts it has.

import { visit } from "../core/game.js";
import { shownScene, state, watch } from "../core/store.js";
import { button, byId, fill, set } from "../dom.js";
import { DESKS, deskOf } from "../games/index.js";

export function mountDesks() {
  const tabs = Object.entries(DESKS).map(([desk, { title }]) => ({
    desk,
    tab: button(title, () => visit(desk)),
  }));
  fill(byId("desks"), ...tabs.map(({ tab }) => tab));
  watch(
    () => [shownScene(), state.meta],
    (scene, meta) => {
      const shown = scene && deskOf(scene);
      for (const { desk, tab } of tabs) {
        set(tab, { "aria-current": desk === shown && "true", disabled: !meta });
      }
      byId("goal").textContent = shown ? DESKS[shown].goal : "";
      for (const part of document.querySelectorAll("[data-game]")) {
        set(part, { hidden: part.getAttribute("data-game") !== scene?.game.name });
      }
    },
  );
}
