import { expect, expectAccessible, loggedScore, test } from "./support/fixtures.js";
import { run } from "./support/stocker.js";

/** @param {string} flags */
const infer = (flags) => run("stocker-inference", ["--mock", "--steps", "10", ...flags.split(" ")]);

test("a dropped log is stepped through, and the episode waits", async ({ ui, page, server }) => {
  const log = await infer("--task all");
  const last = log.slice(log.lastIndexOf("[START]"));
  const second = JSON.parse(/step=2 payload=(.*)/.exec(last)?.[1] ?? "");
  await ui.open(server);
  await ui.play("Buy 10", 2);

  await ui.drop(`\uFEFF${log}a table on standard error\n`.replaceAll("\n", "\r\n"));
  await ui.field("Episode").selectOption("3. task_hard, 10 steps, by mock");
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
  await ui.field("Logged step").fill("10");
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
  await expect(verdict).toContainText(/differs from the log.*it verifies with seed 5/s);
  await ui.click("Options");
  await ui.field("First seed").fill("5");
  await ui.click("Replay");
  await expect(verdict).toContainText("The replay matches");
});

test("a log that was edited anywhere never matches", async ({ ui, server }) => {
  const log = await infer("--task all");
  const reward = /reward=-?0\.0*[1-9]\d*/;
  await ui.open(server);
  for (const [forged, cause] of /** @type {const} */ ([
    [log.replace(reward, "reward=0.0"), /has reward="0\.0"/],
    [log.replace("steps=10", "steps=7"), /Episode 1, task_easy: .*has steps="7"/],
    [log.replace(/(task_hard.*score=)\S+/s, "$10.9999"), /Episode 3, task_hard: .*has score=/],
  ])) {
    await ui.drop(forged);
    await ui.click("Replay");
    await expect(ui.panel("Inference log")).toContainText(cause);
    await expect(ui.panel("Inference log")).toContainText(
      "differs from the log. It fails in 1 of 3",
    );
  }
});

test("a log of any game is shown, with its votes or without", async ({ ui, server }) => {
  await ui.open(server);
  for (const flags of ["portfolio_easy", "auction_easy", "task_easy --log-format hackathon"]) {
    const log = await infer(`--task ${flags}`);
    await ui.drop(log);
    await ui.click("Replay");
    await expect(ui.dialog).toBeHidden();
    if (flags === "auction_easy") {
      await ui.click("Options");
      await ui.dialog.getByText("Length, cash and costs").click();
      await ui.field("Steps").fill("10");
      await ui.click("Replay");
    }
    await expect(ui.panel("Inference log")).toContainText("The replay matches");
    await ui.field("Logged step").press("End");
    await ui.reaches("end");
    expect(Number(await ui.score("The log").textContent())).toBeCloseTo(loggedScore(log), 2.6);
  }
  await expect(ui.card("News")).toContainText("Not logged");
});

test("garbage is refused with a reason", async ({ ui, server, provokes }) => {
  provokes(/status of 400/);
  const start = "[START] task=task_easy env=stocker model=mock\n";
  const step = "[STEP] step=1 action=buy(1) reward=0.01 done=false error=null\n";
  await ui.open(server);
  for (const [text, reason] of [
    ["\0\x01 not a log", "neither a snapshot nor a log"],
    ['{"task_id": ', "must be valid JSON"],
    ['{"name": "a package"}', "This JSON is not a snapshot"],
    [step, "Line 1"],
    [start + step.replace("step=1", "step=2"), "Line 2"],
    [start + step, "has no [END]"],
  ]) {
    await ui.drop(text);
    await expect(ui.notice).toContainText(reason);
  }
  await ui.play("Hold", 2);
});

test("a portfolio's log can be given its client", async ({ ui, server }) => {
  const flags = "--mock --task portfolio_easy --mandate easy".split(" ");
  await ui.open(server);
  await ui.drop(await run("stocker-inference", flags));
  await ui.dialog.getByLabel("Client").selectOption("easy");
  await ui.click("Replay");
  await expect(ui.panel("Inference log")).toContainText("The replay matches");
  await expect(ui.field("Messages")).toContainText("Day 1, client");
});
