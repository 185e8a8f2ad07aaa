import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, expectAccessible, test } from "./support/fixtures.js";
import { run } from "./support/stocker.js";

test("an evaluation's report fits any screen, with nothing cut off", async ({ page }) => {
  const out = test.info().outputPath("run");
  const flags = "--policy mock rsi-reversion --task sim_easy --episodes 12 --ablate";
  await run("stocker", ["eval", ...flags.split(" "), "--out", out]);
  await page.goto(pathToFileURL(join(out, "report.html")).href);
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Simulated markets");
  for (const width of [1280, 920, 800, 320, 390]) {
    await page.setViewportSize({ width, height: 800 });
    const cutOff = await page.locator("td, .track > *, .figures").evaluateAll((parts) =>
      parts
        .map((part) => [part.outerHTML, part.getBoundingClientRect()])
        .filter(([, box]) => box instanceof DOMRect && (box.left < 0 || box.right > innerWidth))
        .map(([html]) => html),
    );
    expect(cutOff, `at ${width} pixels`).toEqual([]);
  }
  await expectAccessible(page);
});
