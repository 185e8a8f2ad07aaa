import { readFile } from "node:fs/promises";
import { expect, expectAccessible, test } from "./support/fixtures.js";
import { gate } from "./support/loopback.js";
import { Terminal } from "./support/terminal.js";

test("a downloaded snapshot restores, and a forged one changes nothing", async ({
  ui,
  page,
  server,
  provokes,
}) => {
  await ui.open(server, "task_id=task_hard");
  await ui.play("Buy 10", 2);
  await ui.play("Hold", 3);
  const account = await ui.panel("Account").innerText();
  await ui.click("Save");
  const [download] = await Promise.all([page.waitForEvent("download"), ui.click("Download")]);
  const snapshot = await readFile(await download.path(), "utf8");

  await ui.open(server, "task_id=task_easy");
  provokes(/status of 422/);
  await ui.choose(JSON.stringify({ ...JSON.parse(snapshot), cash: 1e6 }));
  await expect(ui.notice).toContainText(/chosen.txt cannot be opened.*cash/);
  await ui.play("Hold", 2);
  await expect(ui.market).toContainText("AAPL");

  // A tool that knows only floats writes whole numbers so.
  await ui.choose(snapshot.replace(/"seed":\d+/, "$&.0"));
  await ui.reaches(3);
  expect(await ui.panel("Account").innerText()).toBe(account);
  await expect(ui.market.locator(".trade.buy")).toHaveCount(1);
  await ui.play("Sell 10", 4);
});

test("two tabs play apart, and each survives a reload", async ({ ui, context, server }) => {
  const other = new Terminal(await context.newPage());
  await Promise.all([ui.open(server, "task_id=task_hard"), other.open(server)]);
  await Promise.all([ui.play("Buy 10", 2), other.play("Hold", 2)]);
  await other.play("Hold", 3);
  const sessions = [ui.session, other.session];

  await Promise.all([ui.page.reload(), other.page.reload()]);
  await Promise.all([ui.reaches(2), other.reaches(3)]);
  await expect(ui.figure("Shares")).toHaveText("10");
  await expect(other.figure("Shares")).toHaveText("0");
  expect([ui.session, other.session]).toEqual(sessions);
});

test("a duplicated tab goes on in a session of its own", async ({ ui, page, context, server }) => {
  await ui.open(server);
  await ui.play("Buy 10", 2);
  // A window that a page opens gets a copy of its sessionStorage, as a duplicated tab does.
  const opening = context.waitForEvent("page");
  await page.evaluate(() => void open(location.href));
  const twin = new Terminal(await opening);
  await twin.reaches(2);
  await twin.play("Sell 10", 3);
  await ui.play("Buy 10", 3);
  await expect(ui.figure("Shares")).toHaveText("20");
});

test("an expired session is restored from the tab", async ({ ui, page, server, provokes }) => {
  provokes(/status of 409/);
  await ui.open(server);
  await ui.play("Buy 10", 2);
  await server.call("DELETE", "/session", ui.session);
  await ui.click("Hold");
  await expect(ui.notice).toContainText("Your session has expired");
  await expect(ui.unplaced).toHaveText(
    "Day 2: Hold was not placed, because the session had expired.",
  );
  await expectAccessible(page);
  await ui.click("Restore it");
  await expect(ui.notice).toContainText("Your session was restored");
  await ui.play("Sell 10", 3);

  await server.call("DELETE", "/session", ui.session);
  await page.reload();
  await ui.reaches(3);
  await expect(ui.notice).toContainText("Your session had expired");
});

test("a lost server is reported, and found again", async ({ ui, serve, provokes }) => {
  provokes(/net::ERR_|status of 409/);
  const server = await serve();
  await ui.open(server);
  await ui.play("Buy 10", 2);
  await ui.settles();
  await server.stop();
  await ui.click("Hold");
  await expect(ui.notice).toContainText(/cannot be reached.*Trying again in/);
  await server.start();
  await ui.click("Restore it");
  await expect(ui.notice).toContainText("Your session was restored");
  await ui.play("Sell 10", 3);
});

test("a link or a snapshot sets the episode aside, and the user can go back", async ({
  ui,
  server,
}) => {
  await ui.open(server, "task_id=task_hard");
  const fresh = await ui.exported("Save");
  await ui.play("Buy 10", 2);
  await ui.open(server, "task_id=auction_easy");
  await ui.play("Go back to it", 2);
  await expect(ui.figure("Shares")).toHaveText("10");

  await ui.drop(fresh);
  await ui.reaches(1);
  await ui.page.reload();
  await ui.click("Open");
  await ui.play("One stock (META, day 2 of 42)", 2);
  await ui.click("Portfolio");
  await ui.reaches(1);
  await ui.play("One stock", 2);
  await ui.play("Sell 10", 3);
});

test("a full server says so, and is tried again", async ({ ui, page, serve, provokes }) => {
  provokes(/status of 503/);
  const server = await serve({ STOCKER_MAX_SESSIONS: "1" });
  await server.call("POST", "/reset", "earlier", {});
  await page.clock.install();
  await page.goto(server.url);
  await expect(ui.notice).toContainText("The server is full");
  await server.call("DELETE", "/session", "earlier");
  await page.clock.fastForward(5000);
  await ui.reaches(1);
});

test("full storage keeps the latest episodes, and says when it cannot", async ({
  ui,
  page,
  server,
}) => {
  /** @param {number} room In characters. */
  const fillStorage = (room) =>
    page.evaluate((room) => {
      sessionStorage.removeItem("filler");
      const used = Object.entries(sessionStorage).flat().join("").length;
      sessionStorage.setItem("filler", "x".repeat(5 * 2 ** 20 - used - room));
    }, room);
  await ui.open(server, "task_id=task_hard");
  await ui.play("Buy 10", 2);
  await ui.open(server, "task_id=task_easy");
  await ui.play("Buy 10", 2);
  await fillStorage(200);
  await ui.open(server, "task_id=task_medium");
  await page.reload();
  await ui.click("Open");
  await expect(ui.dialog.getByRole("listitem")).toHaveText([/AAPL, day 2/]);
  await ui.click("Close");
  await fillStorage(20);
  await ui.play("Buy 10", 2);
  await expect(ui.notice).toContainText(/storage is full.*AAPL, day 2/);
});

test("the last tab that is clicked wins", async ({ ui, page, server }) => {
  await ui.open(server);
  const slow = gate();
  await page.route("**/reset", (route) => slow.opened.then(() => route.continue()), { times: 1 });
  await ui.click("Auction");
  await ui.click("One stock");
  const dropped = page.waitForRequest("**/session");
  slow.open();
  await dropped;
  await ui.play("Buy 10", 2);
});
