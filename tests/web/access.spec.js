import { expect, expectAccessible, expectUsable, test } from "./support/fixtures.js";

test("every card's evidence fits the narrowest phone", async ({ ui, page, server }) => {
  await page.setViewportSize({ width: 320, height: 640 });
  await ui.open(server, "task_id=sim_easy&steps=2");
  await ui.play("Buy 10", 2);
  for (const closed of (await page.locator("details:not([open]) summary").all()).reverse()) {
    await closed.click();
  }
  await expectUsable(page);
});

test("dialogs have no axe finding, and give the focus back", async ({ ui, page, server }) => {
  await ui.open(server);
  for (const tool of ["New task", "Code", "Open", "Help"]) {
    await ui.button(tool).press("Enter");
    await expectAccessible(page);
    await page.keyboard.press("Escape");
    await expect(ui.button(tool)).toBeFocused();
  }
});

test("the theme and the letter keys are settings that last", async ({ ui, page, server }) => {
  await ui.open(server);
  await ui.click("Dark theme");
  await page.keyboard.press("?");
  await ui.field("Use the letter keys").uncheck();
  await page.reload();
  await ui.reaches(1);
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await page.keyboard.press("b");
  await ui.button("Hold").press("Enter");
  await ui.reaches(2);
  await expect(ui.figure("Cash")).toHaveText("10,000.00");
  await expect(ui.button("Hold")).toBeFocused();
});

test("the API's reference is short, fits a phone and says how to send the key", async ({
  page,
  server,
}) => {
  await page.goto(`${server.url}/docs`);
  expect(await page.evaluate(() => document.body.scrollHeight)).toBeLessThan(4000);
  await page.setViewportSize({ width: 320, height: 640 });
  await page.getByRole("link", { name: "Sending the key" }).click();
  await expect(page.getByText("Authorization: Bearer KEY")).toBeInViewport();
  await page.getByRole("link", { name: "AuctionObservation" }).click();
  await expect(page.locator("#AuctionObservation").getByText("turns_left")).toBeVisible();
  await expectUsable(page);
  await page
    .locator("details")
    .evaluateAll((all) => all.forEach((one) => one.setAttribute("open", "")));
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
});
