import { SCREENS, expect, expectUsable, loggedScore, test } from "./support/fixtures.js";
import { run } from "./support/stocker.js";

/** @import { Terminal } from "./support/terminal.js" */

/**
 * @typedef {object} Desk
 * @property {string} task
 * @property {number} steps
 * @property {(ui: Terminal) => Promise<object>} prepare Fills in the ticket, and gives the action that it means.
 * @property {string} order Its button.
 * @property {string} idle
 */

/** @param {Terminal} ui */
async function setTarget(ui) {
  const field = ui.root.getByLabel(/^Target for/).first();
  await field.fill("12.5");
  const ticker = (await field.getAttribute("aria-label"))?.split(/[ ,]/)[2];
  return { target_weights: { [`${ticker}`]: 0.125 } };
}

/** @type {Record<string, Desk>} */
const DESKS = {
  "One stock": {
    task: "task_hard",
    steps: 5,
    prepare: (ui) =>
      ui
        .field("Shares")
        .fill("3")
        .then(() => ({ side: "buy", quantity: 3 })),
    order: "Buy 3",
    idle: "Hold",
  },
  Portfolio: {
    task: "portfolio_easy",
    steps: 5,
    prepare: setTarget,
    order: "Rebalance",
    idle: "Hold",
  },
  Client: { task: "mandate_easy", steps: 42, prepare: setTarget, order: "Rebalance", idle: "Hold" },
  Auction: {
    task: "auction_easy",
    steps: 20,
    prepare: (ui) =>
      ui
        .field("Price")
        .fill("2")
        .then(() => ({ price: 2 })),
    order: "Quote 2",
    idle: "Pass",
  },
};

for (const [screenName, screen] of SCREENS) {
  test.describe(screenName, () => {
    test.use(screen);

    for (const [name, { task, steps, prepare, order, idle }] of Object.entries(DESKS)) {
      test(`${name} is played by hand and by the council, over a bad line`, async ({
        ui,
        page,
        server,
        provokes,
      }) => {
        provokes(/net::ERR_|status of 409/);
        await ui.open(
          server,
          `task_id=${task}&steps=${steps}${name === "Auction" ? "&seat=buyer" : ""}`,
        );
        await expect(ui.button(name)).toHaveAttribute("aria-current", "true");
        for (const part of [page.locator("#goal"), ui.button(idle)]) {
          await expect(part).toBeInViewport({ ratio: 1 });
        }

        const [action, slow] = [await prepare(ui), await ui.delayStep()];
        await ui.click(order);
        await expect(ui.status).toContainText("Sending");
        slow.open();
        await expect(ui.status).toContainText(/^(Day|Turn) 1:/);
        await ui.loseStep("reply");
        await ui.click(idle);
        await ui.click("Send it again");
        await expect(ui.status).toContainText(/^(Day|Turn) 2:/);
        await expectUsable(page);
        const { session } = ui;
        const { action_history } = await server.call("GET", "/state", session);
        expect(action_history).toEqual([action, expect.anything()]);

        await ui.field("Speed").selectOption("Max");
        await ui.play("Play", "end");
        await expect(ui.score("Council (rules)")).toHaveText(/\d/);
        const { results } = await server.call("GET", "/history", session);
        await expect(ui.score("You")).toHaveText(results.played.score.toFixed(3));
        const seat = name === "Auction" ? ["--seat", "buyer"] : [];
        const log = await run("stocker-inference", [
          "--mock",
          "--task",
          task,
          "--steps",
          `${steps}`,
          ...seat,
        ]);
        expect(Number(await ui.score("Council").textContent())).toBeCloseTo(loggedScore(log), 2.9);
        await expectUsable(page);

        // The page makes its snapshots by itself, so that they outlast the server.
        const saved = JSON.parse(await ui.exported("Save"));
        expect(saved).toEqual(await server.call("GET", "/state", session));
      });
    }
  });
}

test("a portfolio takes the council's weights, shows each stock's votes and refuses too much", async ({
  ui,
  server,
}) => {
  await ui.open(server, "task_id=portfolio_easy&steps=5");
  const { votes, action } = await server.call("GET", "/council", ui.session);
  const { ticker } = votes.at(-1);
  await ui.click(ticker);
  const own = votes.filter((/** @type {any} */ vote) => vote.ticker === ticker);
  await expect(ui.cards.locator(".rationale")).toHaveText(
    own.map((/** @type {any} */ vote) => vote.rationale),
  );

  await ui.field(`Target for ${ticker}, in percent`).fill("900");
  await ui.click("Rebalance");
  await expect(ui.unplaced).toContainText("the weights add up to 900%");
  await ui.click("The council's");
  await ui.play("Rebalance", 2);
  const [sent] = (await server.call("GET", "/state", ui.session)).action_history;
  expect(Object.keys(action.target_weights).length).toBeGreaterThan(0);
  for (const [stock, weight] of Object.entries(action.target_weights)) {
    expect(sent.target_weights[stock] ?? 0).toBeCloseTo(weight, 3);
  }
  await expect(ui.field("Equity against buy-and-hold, by day")).toHaveAttribute(
    "aria-valuetext",
    /After day 1, You .*%, Buy and hold .*%/,
  );
});

test("a client's messages, deadlines, breaches and grades are the server's", async ({
  ui,
  server,
}) => {
  /** @param {number} days */
  const ignoreClient = async (days) => {
    for (let day = 0; day < days; day++) await server.call("POST", "/step", "idle", { orders: [] });
    await ui.drop(JSON.stringify(await server.call("GET", "/state", "idle")));
    return server.call("GET", "/history", "idle");
  };
  await ui.open(server);
  await server.call("POST", "/reset", "idle", { task_id: "mandate_easy", steps: 42 });
  const { mandates } = (await ignoreClient(0)).observation;
  await expect(ui.field("Mandates")).toContainText(`due on day ${mandates.at(-1).deadline}`);

  /** @type {{steps: any[]}} */
  const { steps } = await ignoreClient(42);
  await ui.reaches("end");
  const messages = steps.toReversed().flatMap((step) => step.messages ?? []);
  await expect(ui.field("Messages").getByRole("listitem")).toContainText(
    messages.map(({ text }) => text),
  );
  const breaches = steps.flatMap((step) => step.breaches ?? []);
  expect(breaches.length).toBeGreaterThan(0);
  await expect(ui.field("Mandates").getByText("missed by")).toHaveCount(breaches.length);
  await expect(ui.panel("Final scores")).toContainText("The client is not satisfied");
  const grades = Object.values(steps.at(-1).rubric).map((grade) => grade.toFixed(3));
  await expect(ui.root.locator("#rubric dd")).toHaveText(grades);
});

test("an auction's ladder is the book, and its equilibrium comes only at the end", async ({
  ui,
  server,
}) => {
  await ui.open(server, "task_id=auction_easy&steps=10&seat=buyer");
  const { bids, asks, limit } = (await server.call("GET", "/observation", ui.session)).observation;
  const levels = [...asks.slice(0, 5).reverse(), ...bids.slice(0, 5)];
  const rungs = ui.field("Order book").getByRole("button");
  await expect(rungs).toHaveText(levels.map(({ price, quantity }) => `${price} ×${quantity}`));
  await rungs.last().click();
  await expect(ui.field("Price")).toHaveValue(`${levels.at(-1).price}`);

  await ui.field("Price").fill(`${limit + 1}`);
  await ui.page.keyboard.press("q");
  await expect(ui.unplaced).toContainText(`a whole number from 1 to ${limit}`);
  const tape = ui.field("Trades, by time");
  await expect(tape).not.toHaveAttribute("aria-valuetext", /Equilibrium/);
  await ui.field("Speed").selectOption("Max");
  await ui.play("Play", "end");
  const { results } = await server.call("GET", "/history", ui.session);
  await expect(tape).toHaveAttribute(
    "aria-valuetext",
    RegExp(`Equilibrium ${results.equilibrium_prices[0]}$`),
  );
});
