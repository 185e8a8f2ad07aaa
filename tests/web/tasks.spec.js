import { expect, test } from "./support/fixtures.js";
import { run } from "./support/stocker.js";

test("every kind of task can be picked", async ({ ui, server }) => {
  await ui.open(server);
  await expect(ui.market).toContainText(/AAPL.*Real prices/);

  await ui.click("New task");
  await ui.field("Split").check();
  await ui.field("Seed").fill("3");
  await ui.click("Start");
  await expect(ui.market).toContainText("test-3");

  await ui.click("New task");
  await ui.field("Simulated").check();
  await ui.field("Seed").fill("12");
  await ui.click("Start");
  await expect(ui.market).toContainText(/Simulated market.*sim_easy, seed 12/);
  const labels = await ui.cards.locator(".tag").allTextContents();
  expect(new Set(labels)).toEqual(new Set(["Simulated"]));

  await ui.click("New task");
  await ui.field("Any stock").check();
  await ui.field("First day").fill("2020-02-01");
  await ui.field("Stock").selectOption("INTC");
  await ui.click("Start");
  await expect(ui.market).toContainText(/INTC.*2020-02-03/s);

  for (const [game, kind, shown] of [
    ["Portfolio", "Simulated", "portfolio_easy, seed 0"],
    ["Portfolio", "Real prices", "Real prices"],
    ["Client", "", "mandate_easy, seed 0"],
    ["Auction", "Levels", "auction_easy, seed 0"],
    ["Auction", "Your own robots", "auction, seed 0"],
  ]) {
    await ui.click("New task");
    for (const choice of [game, kind].filter(Boolean)) await ui.field(choice).check();
    await ui.click("Start");
    await expect(ui.market).toContainText(shown);
    await expect(ui.button(game)).toHaveAttribute("aria-current", "true");
  }
});

test("the picker takes percentages, and puts a problem at its field", async ({
  ui,
  server,
  provokes,
}) => {
  provokes(/status of 422/);
  await ui.open(server);
  await ui.click("New task");
  const [fold, fee] = [ui.dialog.getByText("Length, cash and costs"), ui.field("Fee, %")];
  const problem = ui.dialog.getByRole("alert");
  await fold.click();
  await fee.fill("50");
  await fold.click();
  await ui.click("Start");
  await expect(problem).toContainText(/^Fee, %: .*10/);
  await expect(fee).toBeFocused();
  await fee.fill("0.2");
  await expect(problem).toBeEmpty();

  await ui.field("Simulated").check();
  await ui.field("Seed").fill("9".repeat(20));
  await ui.click("Start");
  await expect(problem).toContainText(/^Seed: must be/);
  await ui.field("Seed").fill("1");
  await ui.click("Start");
  await expect(ui.panel("Your order")).toContainText("Fee 0.2% of a trade");
  expect((await server.call("GET", "/state", ui.session)).options.fee_rate).toBe(0.002);
});

test("a masked stock is drawn, and never shown in the picker", async ({ ui, server }) => {
  await ui.open(server);
  await ui.click("New task");
  await ui.field("Any stock").check();
  await ui.dialog.getByRole("checkbox", { name: /mask|hide/i }).check();
  await expect(ui.field("Stock")).toBeHidden();
  await ui.click("Start");
  await expect(ui.market).toContainText("Real returns, masked");
});

test("the page gives a masked task away only at its end", async ({ ui, page, server }) => {
  await ui.open(server, "ticker=META&start=2018-03-14&steps=2&mask=true");
  await expect(ui.market).toContainText("Real returns, masked");
  const secret = /META|Facebook|2018-/;
  await ui.play("Buy 10", 2);
  expect(await page.content()).not.toMatch(secret);
  expect(page.url()).not.toMatch(secret);
  for (const tool of ["Share", "Code", "Save", "New task"]) {
    await ui.click(tool);
    await expect(ui.dialog.locator("textarea")).toBeHidden();
    expect(await ui.dialog.innerText()).not.toMatch(secret);
    await ui.click("Close");
  }
  await ui.play("Hold", "end");
  await expect(ui.panel("Final scores")).toContainText(
    /from 2018-03-14 to 2018-03-15: \S+ was META/,
  );
});

test("a link, a snapshot and code all keep a 64-bit seed exact", async ({ ui, page, server }) => {
  const seed = "18446744073709551615";
  await ui.open(server, `task_id=sim_hard&seed=${seed}&slippage=0.01`);
  await ui.play("Buy 10", 2);
  const { cash } = await server.call("GET", "/state", ui.session);
  expect(await ui.exported("Save")).toContain(`"seed":${seed}`);

  const byCurl = await run("bash", ["-c", await ui.exported("Code")]);
  expect(JSON.parse(byCurl.trim().split("\n")[1]).info.cash).toBe(cash);
  const byPython = await run("python3", ["-c", await ui.exported("Code", "Python")]);
  expect(JSON.parse(byPython).info.cash).toBe(cash);

  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await ui.click("Share");
  await ui.click("Copy");
  await expect(ui.dialog).toContainText("Copied.");
  await page.goto(await page.evaluate(() => navigator.clipboard.readText()));
  await ui.reaches(1);
  await expect(ui.market).toContainText(seed);
  await ui.play("Buy 10", 2);
  expect((await server.call("GET", "/state", ui.session)).cash).toBe(cash);
});

test("a bad link says why, and opens another task", async ({ ui, server, provokes }) => {
  provokes(/status of 400/);
  await ui.open(server, "task_id=task_impossible");
  await expect(ui.notice).toContainText(/The linked task cannot be opened.*task_impossible/);
});

test("the picker opens at the game on show", async ({ ui, server }) => {
  await ui.open(server, "task_id=auction_easy");
  await ui.click("New task");
  await expect(ui.field("Auction")).toBeChecked();
  await expect(ui.field("Level")).toHaveValue("auction_easy");
});

test("a server's default game opens first, and changes no pick and no link", async ({
  ui,
  page,
  serve,
}) => {
  const server = await serve({}, ["--game", "auction"]);
  await ui.open(server);
  await expect(ui.market).toContainText("auction_easy");
  await ui.open(server, "ticker=INTC&start=2020-03-02");
  await expect(ui.market).toContainText("INTC");
  await ui.click("New task");
  await expect(ui.field("Kind")).toHaveText("NamedSimulatedAny stock");

  await ui.open(server, "task_id=auction_hard&steps=42");
  await page.goto(await ui.exported("Share"));
  await expect(ui.market).toContainText("Round 1 of 5");
});
