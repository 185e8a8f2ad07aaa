import { PHONE, expect, test } from "./support/fixtures.js";

test.use(PHONE);

test("the day, the price and the orders stay together wherever the page is", async ({
  ui,
  page,
  server,
}) => {
  await ui.open(server);
  await expect(page.getByText("Buy, sell or hold once a day")).toBeInViewport({ ratio: 1 });
  await ui.card("Peers").scrollIntoViewIfNeeded();
  await ui.button("Buy 10").tap();
  const quote = page.locator("#dock-quote");
  await expect(quote).toHaveText(/^AAPL [\d.]+Day 2 of 42$/);
  for (const part of [quote, ui.status, ui.button("Hold"), ui.card("Peers")]) {
    await expect(part).toBeInViewport();
  }
});

test("a swipe from the chart leaves its readout on the latest day", async ({
  ui,
  page,
  context,
  server,
}) => {
  await ui.open(server);
  const chart = ui.field("Price chart, by day");
  await expect(chart).toHaveAttribute("aria-valuetext", /^2018/);
  const latest = `${await chart.getAttribute("aria-valuetext")}`;
  const { x = 0, y = 0 } = (await chart.boundingBox()) ?? {};
  const browser = await context.newCDPSession(page);
  await ui.stopClock();
  for (const rise of [0, 20, 40, 60]) {
    const touchPoints = [{ x: x + 20, y: y + 70 - rise }];
    await browser.send("Input.dispatchTouchEvent", {
      type: rise ? "touchMove" : "touchStart",
      touchPoints,
    });
  }
  await browser.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await expect.poll(() => page.evaluate(() => scrollY)).toBeGreaterThan(0);
  await expect(chart).toHaveAttribute("aria-valuetext", latest);
});

test("a tap too many cannot wipe the scores", async ({ ui, page, server }) => {
  await ui.open(server, "task_id=task_easy&steps=1");
  await ui.stopClock();
  const { x = 0, y = 0 } = (await ui.button("Hold").boundingBox()) ?? {};
  await page.touchscreen.tap(x + 10, y + 10);
  await ui.reaches("end");
  await page.touchscreen.tap(x + 10, y + 10);
  await expect(ui.button("Play again")).toBeDisabled();
  await expect(ui.score("You")).toBeInViewport();

  await page.clock.runFor(1000);
  await ui.play("Play again", 1);
  await ui.play("Go back to it", "end");
  await expect(ui.score("You")).toHaveText("0.500");
});
