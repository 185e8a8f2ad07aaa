// Wires the page together. `core` holds the state and talks to the server, and draws nothing;
// `views`, `charts` and `dialogs` watch that state, and call `core` to change it. `games` has what
// is particular to each game: its rules in words, its market and its ticket.

import { mountEquityChart } from "./charts/equity.js";
import { startAdvisor } from "./core/advisor.js";
import { startBenchmarks } from "./core/benchmark.js";
import { startTab } from "./core/tab.js";
import { mountKeyDialog } from "./dialogs/key.js";
import { acceptDrops } from "./dialogs/open.js";
import { mountLadder } from "./games/auction/ladder.js";
import { mountTapeChart } from "./games/auction/tape.js";
import { mountSeatTicket } from "./games/auction/ticket.js";
import { mountClient } from "./games/portfolio/client.js";
import { mountHoldings } from "./games/portfolio/holdings.js";
import { mountRubric } from "./games/portfolio/rubric.js";
import { mountWeightsTicket } from "./games/portfolio/ticket.js";
import { mountPriceChart } from "./games/stock/chart.js";
import { mountStockTicket } from "./games/stock/ticket.js";
import { mountAccount } from "./views/account.js";
import { mountCouncil } from "./views/council.js";
import { mountDesks } from "./views/desks.js";
import { mountJournal } from "./views/journal.js";
import { mountModerator } from "./views/moderator.js";
import { mountNotice } from "./views/notice.js";
import { mountQuote } from "./views/quote.js";
import { mountReplay } from "./views/replay.js";
import { mountResults } from "./views/results.js";
import { mountShortcuts } from "./views/shortcuts.js";
import { mountTicket } from "./views/ticket.js";
import { mountToolbar } from "./views/toolbar.js";

// These come first, so that the views never draw a new bar beside the last bar's advice.
startAdvisor();
startBenchmarks();

mountToolbar();
mountDesks();
mountNotice();
mountQuote();
mountEquityChart();
mountResults();
mountReplay();
mountModerator();
mountTicket();
mountAccount();
mountCouncil();
mountJournal();
mountShortcuts();
mountKeyDialog();
acceptDrops();

mountPriceChart();
mountStockTicket();

mountHoldings();
mountWeightsTicket();
mountClient();
mountRubric();

mountLadder();
mountTapeChart();
mountSeatTicket();

startTab();
