import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "./support/fixtures.js";
import { run } from "./support/stocker.js";

const MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script> &amp; <b>soars</b>";

/**
 * Imports a CSV file into a new dataset, and returns its folder.
 * @param {string} table
 * @param {string[]} lines
 * @param {string[]} flags
 */
async function importCsv(table, lines, ...flags) {
  const folder = test.info().outputPath();
  const [file, data] = [join(folder, `${table}.csv`), join(folder, "data")];
  await mkdir(folder, { recursive: true });
  await writeFile(file, lines.join("\n"));
  await run("stocker", ["data", "import", table, file, "--data", data, ...flags]);
  return data;
}

test("markup in a headline or from a model stays text", async ({ ui, model, serveModel }) => {
  const news = [
    "date,source,headline,summary",
    `2018-06-29 09:45,Wire,${MARKUP},In short ${MARKUP}`,
  ];
  const data = await importCsv("news", news, "--ticker", "AAPL", "--from-bundle");
  model.rationale = MARKUP;
  await ui.open(await serveModel({ STOCKER_DATA: data }));
  // An import decodes the entity.
  const stored = MARKUP.replace("&amp;", "&");
  const item = ui.card("News").getByRole("listitem").filter({ hasText: "soars" });
  await expect(item).toContainText(/^Real 2018-06-29 09:45.* · Wire/);
  await expect(item).toContainText(`${stored}In short ${stored}`);
  await ui.click("Ask the council");
  await expect(ui.cards.locator(".rationale")).toHaveText(Array(7).fill(MARKUP));
  await expect(ui.moderator).toContainText(MARKUP);
  await expect(ui.root.locator('body script, img[src="x"]')).toHaveCount(0);
});

test("the page comes with a policy that forbids inline script", async ({ page, server }) => {
  const policy = (await page.goto(`${server.url}/web/`))?.headers()["content-security-policy"];
  expect(policy).toMatch(/default-src 'none'; script-src 'self';.*require-trusted-types-for/);
});

test("a dataset without the named tasks can be played", async ({ ui, serve }) => {
  const days = Array.from({ length: 140 }, (_, day) => new Date(Date.UTC(2024, 0, 1 + day)));
  const bars = days
    .filter((day) => day.getUTCDay() % 6 !== 0)
    .map((day, index) => `${day.toISOString().slice(0, 10)},10,12,9,${10 + (index % 7) / 10},500`);
  const prices = ["date,open,high,low,close,volume", ...bars];
  await ui.open(
    await serve({ STOCKER_DATA: await importCsv("prices", prices, "--ticker", "ACME") }),
  );
  await expect(ui.market).toContainText("Simulated market");

  await ui.click("New task");
  await expect(ui.field("Kind").getByRole("radio")).toHaveCount(3);
  await ui.field("Any stock").check();
  await expect(ui.field("Stock")).toHaveValue("ACME");
  await ui.field("First day").fill("2024-01-01");
  await ui.click("Start");
  await expect(ui.market).toContainText("ACME");
  await expect(ui.card("Indicators")).toContainText("MA200n/a");
  await ui.play("Buy 10", 2);
});
