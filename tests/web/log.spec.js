import { expect, expectAccessible, loggedScore, test } from "./support/fixtures.js";
import { run } from "./support/stocker.js";

/** @param {string} flags */
const infer = (flags) => run("stocker-inference", ["--mock", "--steps", "6", ...flags.split(" ")]);

test("a dropped log is stepped through, and the episode waits", async ({ ui, page, server }) => {
  const log = await infer("--task all");
  const last = log.slice(log.lastIndexOf("[START]"));
  const second = JSON.parse(/step=2 payload=(.*)/.exec(last)?.[1] ?? "");
  await ui.open(server);
  await ui.play("Buy 10", 2);

  await ui.drop(`\uFEFF${log}a table on standard error\n`.replaceAll("\n", "\r\n"));
  await ui.field("Episode").selectOption("3. task_hard, 6 steps, by mock");
  await ui.click("Replay");
  await expect(ui.panel("Inference log")).toContainText("The replay matches");
  await expect(ui.market).toContainText("META");
  await expect(ui.market).toContainText("2018-03-14O");
  await expect(ui.panel("Your order")).toBeHidden();
  await ui.play("Next", 2);
  await expect(ui.moderator).toContainText(second.rationale);
  await expect(ui.card("Indicators")).toContainText(second.votes[2].rationale);
  await expectAccessible(page);
  await page.keyboard.press("ArrowLeft");
  await ui.reaches(1);
  await ui.field("Logged step").fill("6");
  await ui.reaches("end");
  expect(Number(await ui.score("The log").textContent())).toBeCloseTo(loggedScore(last), 2.9);

  await ui.play("Leave the log", 2);
  await ui.play("Sell 10", 3);
});

test("a council's own seats have cards, and one that it lacks has none", async ({ ui, server }) => {
  const log = await infer("--task task_easy");
  await ui.open(server);
  await ui.drop(log.replaceAll('"name":"news"', '"name":"valuation"'));
  await ui.click("Replay");
  await expect(ui.card("valuation")).toContainText("Confidence");
  await expect(ui.card("News")).toBeHidden();
  const evidence = ui.card("valuation").locator("details");
  await evidence.locator("summary").click();
  await ui.play("Next", 2);
  await expect(evidence).not.toHaveAttribute("open");
  await ui.click("Leave the log");
  await expect(ui.card("News")).toBeVisible();
  await expect(ui.card("valuation")).toBeHidden();
});

test("a log differs until it is given its seed", async ({ ui, server }) => {
  await ui.open(server);
  await ui.choose(await infer("--task sim_easy --seed 5"));
  await ui.click("Replay");
  const verdict = ui.panel("Inference log");
  await expect(verdict).toContainText(/differs from the log. Step \d earns .* but the log says/);
  await ui.click("Options");
  await ui.field("Seed").fill("5");
  await ui.click("Replay");
  await expect(verdict).toContainText("The replay matches");
});

test("a log that is forged, cut short or without votes says so", async ({ ui, server }) => {
  const log = await infer("--task task_easy --log-format hackathon");
  const verdict = ui.panel("Inference log");
  await ui.open(server);
  await ui.drop(log.replace(/score=\S+/, "score=0.999"));
  await ui.click("Replay");
  await expect(verdict).toContainText(/The score is 0\.\d+ here, but the log says 0\.999/);
  await expect(ui.card("News")).toContainText("Not logged");

  await ui.drop(log.slice(0, log.indexOf("[STEP] step=3")));
  await ui.click("Replay");
  await expect(verdict).toContainText("to 2 decimals. The log stops before the end.");
  await ui.field("Logged step").fill("2");
  await expect(ui.moderator).toContainText("The log stops here");
});

test("garbage is refused with a reason", async ({ ui, server }) => {
  const start = "[START] task=task_easy env=stocker model=mock\n";
  const step = "[STEP] step=1 action=buy(1) reward=0.01 done=false error=null\n";
  await ui.open(server);
  for (const [text, reason] of [
    ["\0\x01 not a log", "neither a snapshot nor a log"],
    ['{"task_id": ', "must be valid JSON"],
    [step, "Line 1 of the log"],
    [start + step.replace("step=1", "step=2"), "Line 2 of the log"],
    [`${start}${step}[COUNCIL] step=1 payload={"votes":[null]}`, "Line 3 of the log"],
  ]) {
    await ui.drop(text);
    await expect(ui.notice).toContainText(reason);
  }
  await ui.play("Hold", 2);
});
