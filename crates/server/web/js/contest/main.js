// The page of a server that hosts a contest. It only reads, so it cannot use up an episode.

import { request } from "../core/api.js";
import { report } from "../core/problems.js";
import { update } from "../core/store.js";
import { mountKeyDialog } from "../dialogs/key.js";
import { byId } from "../dom.js";
import { mountNotice } from "../views/notice.js";
import { drawBoard } from "./board.js";
import { drawTerms } from "./terms.js";

const REFRESH_MS = 5000;

let [timer, drawn] = [0, ""];

async function refresh() {
  clearTimeout(timer);
  try {
    const [terms, board] = [await request("GET", "/contest"), await request("GET", "/leaderboard")];
    update({ notice: null });
    // Drawing the same again would drop the user's selection.
    const text = JSON.stringify([terms, board]);
    if (text !== drawn) {
      drawBoard(board);
      drawTerms(terms, board);
    }
    drawn = text;
    byId("contest").hidden = false;
    if (!terms.secret) timer = setTimeout(refresh, REFRESH_MS);
  } catch (error) {
    report(error, refresh);
  }
}

mountNotice();
mountKeyDialog("Your token as an entrant will do as well.");
refresh();
