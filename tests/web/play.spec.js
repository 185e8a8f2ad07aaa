import { expect, loggedScore, money, test } from "./support/fixtures.js";
import { gate } from "./support/loopback.js";
import { run } from "./support/stocker.js";

test("a manual episode ends with the server's figures and four scores", async ({
  ui,
  page,
  server,
}) => {
  const sessions = new Set();
  page.on("request", (request) => sessions.add(request.headers()["x-session-id"]));
  await ui.open(server, "task_id=task_hard&steps=5");
  const candles = ui.market.locator("svg .candle");
  await expect(candles.first()).toBeAttached();
  const atFirst = await candles.count();
  await expect(ui.button("Sell 0")).toBeDisabled();

  await ui.play("Buy 10", 2);
  await expect(candles).toHaveCount(atFirst + 1);
  await expect(ui.panel("Account").getByRole("row", { name: "Fees" })).toContainText("−0.0004");
  await ui.field("Shares").fill("4");
  await page.keyboard.press("s");
  await ui.reaches(3);
  await page.keyboard.press("h");
  await ui.reaches(4);
  await page.keyboard.press("b");
  await ui.reaches(5);
  await expect(ui.market.locator(".trade.buy")).toHaveCount(2);
  await expect(ui.market.locator(".trade.sell")).toHaveCount(1);
  const { session } = ui;
  await ui.play("Hold", "end");

  const { steps, results, observation } = await server.call("GET", "/history", session);
  expect(steps.map((/** @type {any} */ step) => step.position)).toEqual([10, 6, 6, 10, 10]);
  await expect(ui.figure("Cash")).toHaveText(money(observation.cash));
  await expect(ui.figure("Value")).toHaveText(money(results.played.final_value));
  await expect(ui.score("You")).toHaveText(results.played.score.toFixed(3));
  await expect(ui.score("Buy and hold")).toHaveText(results.buy_and_hold.score.toFixed(3));
  await expect(ui.score("Hindsight")).toHaveText(results.hindsight.score.toFixed(3));
  await expect(page.getByRole("heading", { name: "Final scores" })).toBeFocused();

  const log = await run("stocker-inference", ["--mock", "--task", "task_hard", "--steps", "5"]);
  await expect(ui.score("Council (rules)")).toHaveText(/\d/);
  expect(Number(await ui.score("Council").textContent())).toBeCloseTo(loggedScore(log), 2.9);
  const [second] = [...sessions].filter((id) => id && id !== session);
  await expect.poll(async () => (await server.call("GET", "/state", second)).episode_id).toBeNull();
});

test("automatic play pauses, and scores what stocker-inference does", async ({ ui, server }) => {
  await ui.open(server, "task_id=task_hard&steps=12");
  await expect(ui.panel("The council")).toContainText("Offline rules, no model");
  await ui.play("Take its order", 2);

  await ui.stopClock();
  await ui.settles();
  await ui.click("Play");
  await ui.page.clock.runFor(1000);
  await ui.reaches(3);
  await ui.click("Pause");
  await ui.settles();
  await ui.page.clock.runFor(10_000);
  await ui.page.clock.resume();
  expect((await server.call("GET", "/state", ui.session)).current_step).toBe(2);

  await ui.field("Speed").selectOption("Max");
  await ui.play("Play", "end");
  const log = await run("stocker-inference", ["--mock", "--task", "task_hard", "--steps", "12"]);
  await expect(ui.panel("Final scores")).toContainText("You followed the council");
  for (const trader of ["You", "Council"]) {
    expect(Number(await ui.score(trader).textContent())).toBeCloseTo(loggedScore(log), 2.9);
  }
});

test("each card shows its vote and its evidence", async ({ ui, server }) => {
  await ui.open(server, "task_id=task_hard&steps=9");
  for (const day of [2, 3, 4]) await ui.play("Hold", day);
  const { votes, rationale } = await server.call("GET", "/council", ui.session);
  const { observation } = await server.call("GET", "/history", ui.session);
  await expect(ui.cards.locator(".rationale")).toHaveText(
    votes.map((/** @type {any} */ vote) => vote.rationale),
  );
  await expect(ui.moderator).toContainText(rationale);
  await expect(ui.card("Chart")).toContainText(/Bearish.*Signal−0\.\d\d.*Confidence40%/);
  await expect(ui.card("Indicators")).toContainText(money(observation.indicators.rsi14));
  await expect(ui.card("Peers")).toContainText(observation.peers.peers[0].peer_ticker);
  const latest = ui.card("News").getByRole("listitem").first();
  await expect(latest).toContainText(observation.headlines.at(-1).headline);
  await expect(latest).toContainText("Derived");
});

test("the chart gives a bar's values to the pointer and the keyboard", async ({ ui, server }) => {
  await ui.open(server, "task_id=task_easy&fill=next_open");
  await ui.play("Buy 10", 2);
  const { bars } = await server.call("GET", "/ohlcv?task_id=task_easy", ui.session);
  const chart = ui.field("Price chart, by day");
  const { time, open, high, low, close } = bars.at(-1);
  const [o, h, l, c] = [open, high, low, close].map(money);
  const values = `^${time}, O ${o}, H ${h}, L ${l}, C ${c}, .*Bought 10 at ${o}$`;
  await expect(chart).toHaveAttribute("aria-valuetext", RegExp(values));
  await chart.press("ArrowLeft");
  await expect(chart).toHaveAttribute("aria-valuetext", RegExp(`^${bars.at(-2).time}(?!.*Bought)`));

  await ui.market.locator("svg .candle").nth(-11).hover({ force: true });
  const closes = bars.slice(-30, -10).map((/** @type {any} */ bar) => bar.close);
  const mean = closes.reduce((/** @type {number} */ a, /** @type {number} */ b) => a + b) / 20;
  await expect(ui.market).toContainText(`${bars.at(-11).time}O ${money(bars.at(-11).open)}`);
  await expect(ui.market).toContainText(`MA20 ${money(mean)}`);
});

test("a late reply cannot touch a newer episode", async ({ ui, page, server }) => {
  await ui.open(server);
  const [fetched, delivery] = [gate(), gate()];
  await page.route(
    "**/history?*",
    async (route) => {
      const response = await route.fetch();
      fetched.open();
      await delivery.opened;
      await route.fulfill({ response });
    },
    { times: 1 },
  );
  await ui.click("Buy 10");
  await fetched.opened;
  await ui.click("New task");
  await ui.field("Task").selectOption("task_hard");
  await ui.click("Start");
  await expect(ui.market).toContainText("META");
  const late = page.waitForEvent("requestfinished", (sent) => sent.url().includes("/history?"));
  delivery.open();
  await late;
  await ui.play("Hold", 2);
  await expect(ui.market).toContainText("META");
  await expect(ui.figure("Cash")).toHaveText("10,000.00");
});

test("a long episode stays within the chart, and scrolls back", async ({ ui, server }) => {
  await server.call("POST", "/reset", "long", { task_id: "sim_null", steps: 2000 });
  const snapshot = await server.call("GET", "/state", "long");
  const holds = Array(1990).fill({ side: "hold", quantity: 0 });
  const played = { current_step: 1990, action_history: holds, reward_history: holds.map(() => 0) };
  await ui.open(server);
  await ui.drop(JSON.stringify({ ...snapshot, ...played }));
  await ui.reaches(1991);
  const [read] = await Promise.all([ui.page.waitForRequest("**/history?*"), ui.play("Hold", 1992)]);
  expect(read.url()).toContain("after=1990&");
  expect(await ui.market.locator("svg .candle").count()).toBeLessThan(200);
  await ui.field("Scroll the price chart").fill("0");
  await expect(ui.field("Price chart, by day")).toContainText("Before the episode");
});

test("help explains the figures, and stops automatic play", async ({ ui, page, server }) => {
  await ui.open(server);
  await ui.stopClock();
  await ui.click("Play");
  await ui.click("Help");
  await expect(ui.dialog.getByRole("term")).toContainText(["Reward", "Score", "Hindsight"]);
  await page.clock.runFor(5000);
  await ui.click("Close");
  await expect(ui.button("Play")).toBeVisible();
  expect((await server.call("GET", "/state", ui.session)).current_step).toBe(0);
});

test("next-open fills show their costs, explain a cut and end a day early", async ({
  ui,
  server,
}) => {
  await ui.open(server, "ticker=AAPL&start=2018-07-31&steps=2&fill=next_open&slippage=0.0005");
  const ticket = ui.panel("Your order");
  await expect(ticket).toContainText(/Fee 0.1% of a trade · slippage 0.05%.*at the next open/);
  await ui.click("All");
  await ui.page.keyboard.press("b");
  await expect(ui.status).toContainText(
    /Bought \d+ of \d+ .*all that the cash paid for at the open/,
  );
  await expect(ui.button("Sell 0")).toBeDisabled();
  await ui.page.keyboard.press("s");
  await expect(ui.unplaced).toContainText("orders fill at the next open, and this is the last day");
  await expect(ui.moderator.locator(".order")).toContainText("Hold");
});
