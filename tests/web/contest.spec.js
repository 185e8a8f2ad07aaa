import { SCREENS, expect, expectUsable, test } from "./support/fixtures.js";
import { run } from "./support/stocker.js";

for (const [name, screen] of SCREENS) {
  test.describe(name, () => {
    test.use(screen);

    test("a contest shows its terms, its standings and a way in that works", async ({
      ui,
      page,
      serve,
      provokes,
    }) => {
      provokes(/net::ERR_/);
      const cup = test.info().outputPath("cup");
      const terms = "--task sim_easy --steps 5 --episodes 4 --entrants ada,bo".split(" ");
      const tokens = JSON.parse(await run("stocker", ["contest", "new", cup, ...terms]));
      const server = await serve({}, ["--contest", cup]);
      await page.clock.install();
      await page.goto(server.url);
      await expect(page.locator("#goal")).toContainText("4 episodes of sim_easy");
      await expect(ui.panel("Terms")).toContainText("Not published yet");

      const [inference, curl] = await ui.panel("How to enter").locator("pre").allTextContents();
      await run("bash", ["-c", `${inference.replace("TOKEN", tokens.ada)} --mock`]);
      expect(await run("bash", ["-c", curl.replaceAll("TOKEN", tokens.bo)])).toContain(
        '"position":10',
      );
      await page.route("**/leaderboard", (route) => route.abort(), { times: 1 });
      await page.clock.fastForward(5000);
      await expect(ui.notice).toContainText("cannot be reached");
      await page.clock.fastForward(5000);

      const ada = page.getByRole("row", { name: "ada" });
      await expect(ada).toContainText(/4 of 4.*% to .*%/);
      const { entrants } = await server.call("GET", "/leaderboard", "visitor");
      await expect(ada).toContainText(`${Math.abs(100 * entrants[0].ci_high).toFixed(2)}%`);
      await expect(page.getByRole("row", { name: "bo" })).toContainText("0 of 4");
      await expect(ui.notice).toBeEmpty();
      await expectUsable(page);
    });
  });
}
