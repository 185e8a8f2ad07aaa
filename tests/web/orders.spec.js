// Every order is placed once, on the step that the user saw, or is said not to have been.

import { expect, test } from "./support/fixtures.js";

test("an order that meets the council's on its way is said not to be placed", async ({
  ui,
  server,
}) => {
  await ui.open(server, "task_id=task_hard");
  const step = await ui.delayStep();
  await ui.field("Speed").selectOption("Max");
  await ui.click("Play");
  await step.sent;
  await ui.click("Buy 10");
  await expect(ui.unplaced).toHaveText(
    /^Day 1: Buy 10 was not placed, because the council's order/,
  );
  step.open();
  await ui.reaches(2);
  await expect(ui.button("Play")).toBeVisible();
  await expect(ui.unplaced).toContainText("Day 1");
  expect((await server.call("GET", "/state", ui.session)).current_step).toBe(1);
});

test("every fast key is placed or listed", async ({ ui, page, server }) => {
  await ui.open(server);
  const step = await ui.delayStep();
  await page.keyboard.type("bbh");
  await expect(ui.status).toHaveText("Sending Buy 10…");
  step.open();
  await expect(ui.status).toContainText("Day 1: Bought 10");
  await expect(ui.field("Orders not placed").getByRole("listitem")).toHaveText([
    /^Day 1: Hold was not placed/,
    /^Day 1: Buy 10 was not placed/,
  ]);
  expect((await server.call("GET", "/state", ui.session)).current_step).toBe(1);

  await page.reload();
  await ui.reaches(2);
  await ui.delayStep();
  await ui.click("Sell 10");
  await ui.click("Auction");
  await ui.play("Go back to it", 2);
  await expect(ui.field("Orders not placed").getByRole("listitem")).toHaveCount(3);
  await expect(ui.unplaced).toContainText("Day 2: Sell 10 was not placed");
});

test("a double click buys once, however quickly the server answers", async ({
  ui,
  page,
  server,
}) => {
  await ui.open(server);
  await ui.play("Buy 10", 2);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await expect(ui.unplaced).toContainText("the second click of a double click");
  await ui.play("Hold", 3);
  await expect(ui.figure("Shares")).toHaveText("10");
});

test("a press on one day is no order on the next", async ({ ui, page, server }) => {
  await ui.open(server);
  const step = await ui.delayStep();
  await ui.click("Hold");
  await ui.button("Buy 10").hover();
  await page.mouse.down();
  step.open();
  await ui.reaches(2);
  await page.mouse.up();
  await expect(ui.unplaced).toContainText(
    "Day 1: Buy 10 was not placed, because the market moved on",
  );
});

for (const part of /** @type {const} */ (["request", "reply"])) {
  test(`an order whose ${part} is lost is placed once`, async ({ ui, page, server, provokes }) => {
    provokes(/net::ERR_|status of 409/);
    await ui.open(server);
    await ui.stopClock();
    await ui.loseStep(part);
    await ui.click("Buy 10");
    await expect(ui.status).toContainText("Buy 10 is not confirmed");
    await ui.play("Hold", 2);
    await expect(ui.unplaced).toContainText("Day 1: Hold was not placed");
    await expect(ui.notice).toBeEmpty();

    await ui.loseStep(part);
    await ui.click("Buy 10");
    await expect(ui.status).toContainText("not confirmed");
    await page.reload();
    await expect(ui.status).toContainText("Day 2: Bought 10");
    await expect(ui.figure("Shares")).toHaveText("20");
  });
}

test("an order that a proxy repeats is placed once", async ({ ui, page, server, provokes }) => {
  provokes(/409/);
  await ui.open(server);
  await page.route("**/step", (route) => route.fetch().then(() => route.continue()), { times: 1 });
  await ui.play("Buy 10", 2);
  await expect(ui.figure("Shares")).toHaveText("10");
  await expect(ui.notice).toBeEmpty();
});

test("a target that is typed while others are on their way is kept", async ({ ui, server }) => {
  await ui.open(server, "task_id=portfolio_easy");
  const [targets, step] = [ui.root.getByLabel(/^Target for/), await ui.delayStep()];
  await targets.first().fill("10");
  await ui.click("Rebalance");
  await targets.last().fill("20");
  step.open();
  await ui.reaches(2);
  await expect(targets.first()).toHaveValue("");
  await expect(targets.last()).toHaveValue("20");
});
