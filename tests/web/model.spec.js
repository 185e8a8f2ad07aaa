import { mkdir, writeFile } from "node:fs/promises";
import { expect, expectAccessible, test } from "./support/fixtures.js";
import { gate } from "./support/loopback.js";

test("a model is named, asked only on request, and shows progress", async ({
  ui,
  page,
  model,
  serveModel,
}) => {
  await ui.open(await serveModel(), "task_id=task_easy&steps=3");
  await expect(ui.moderator).toContainText(/Model: stand-in\s*Not asked yet/);
  await ui.play("Hold", 2);
  expect(model.calls).toBe(0);

  const thinking = gate();
  model.ready = thinking.opened;
  await ui.click("Ask the council");
  await expect(ui.moderator).toContainText(/Waiting for the council, [1-9]\d* s so far/);
  await expect(ui.card("News")).toContainText("Thinking…");
  await expectAccessible(page);
  await ui.click("Cancel");
  await expect(ui.moderator).toContainText("Not asked yet");
  thinking.open();
  await ui.click("Ask the council");
  await expect(ui.moderator).toContainText("Buy 7it looks cheap");
  await ui.play("Take its order", 3);
  await expect(ui.figure("Shares")).toHaveText("7");
  await ui.play("Hold", "end");

  await expect(ui.score("Council (model)")).toHaveText("…");
  const playing = gate();
  model.ready = playing.opened;
  await ui.click("Score the council");
  await expect(ui.panel("Final scores")).toContainText("playing day 1 of 3");
  await ui.click("Cancel");
  playing.open();
  await ui.click("Score the council");
  await expect(ui.score("Council (model)")).toHaveText(/^0\.\d{3}$/);
  await page.reload();
  await expect(ui.score("Council (model)")).toHaveText(/^0\.\d{3}$/);
});

test("a failed or unreadable model is never a vote", async ({
  ui,
  model,
  serveModel,
  provokes,
}) => {
  provokes(/status of 502/);
  const server = await serveModel();
  await ui.open(server);
  model.status = 500;
  await ui.click("Play");
  await expect(ui.notice).toContainText(/The model failed.*out of memory/);
  await expect(ui.cards.locator(".stance")).toHaveText(Array(7).fill("No answer"));
  await expect(ui.button("Play")).toBeVisible();

  Object.assign(model, { status: 200, babble: "Who can say?" });
  await ui.click("Try again");
  await expect(ui.cards.locator(".stance")).toHaveText(Array(7).fill("Abstained"));
  await ui.click("Play");
  await expect(ui.notice).toContainText("The model gave no readable order");
  await expect(ui.button("Take its order")).toBeDisabled();
  await ui.reaches(1);

  await ui.open(server, "task_id=task_easy&steps=1");
  await ui.play("Hold", "end");
  await ui.click("Score the council");
  await expect(ui.notice).toContainText("The model gets no score");
  await expect(ui.score("Council (model)")).toHaveText("…");
});

test("a council at its limit is asked again when it says", async ({
  ui,
  model,
  serveModel,
  provokes,
}) => {
  provokes(/status of 429/);
  const server = await serveModel({ STOCKER_COUNCIL_CONCURRENCY: "1" });
  await ui.open(server);
  const thinking = gate();
  model.ready = thinking.opened;
  await server.call("POST", "/reset", "rival", {});
  const rival = server.call("GET", "/council", "rival");
  await expect.poll(() => model.calls).toBeGreaterThan(0);

  await ui.root.getByLabel("Ask at every step").check();
  await expect(ui.moderator).toContainText(/At its limitAsking again in [01] s/);
  thinking.open();
  await rival;
  await expect(ui.moderator).toContainText("Buy 7");
});

test("rules that vote for a model's moderator are called rules", async ({ ui, serveModel }) => {
  await ui.open(await serveModel({}, ["--mock-specialists"]));
  await ui.click("Ask the council");
  await expect(ui.moderator).toContainText(/Model: stand-in.*Buy 7/s);
  await expect(ui.panel("The council")).toContainText("Offline rules, no model");
});

test("a server that comes back with a model calls it only on request", async ({
  ui,
  serve,
  host,
  model,
  provokes,
}) => {
  provokes(/status of (409|422)/);
  const server = await serve();
  await ui.open(server, "task_id=task_easy&steps=2");
  await ui.settles();
  await server.stop();
  server.env = { API_BASE_URL: await host(model.listener), MODEL_NAME: model.name };
  await server.start();
  await ui.click("Hold");
  await ui.click("Restore it");
  await expect(ui.notice).toContainText("The model stand-in answers, and only when you ask it");
  await expect(ui.moderator).toContainText(/Model: stand-in\s*Not asked yet/);
  await ui.play("Hold", 2);
  await ui.play("Hold", "end");
  await expect(ui.score("Council (model)")).toHaveText("…");
  expect(model.calls).toBe(0);
});

test("a model that hangs is explained within seconds", async ({ ui, page, model, serveModel }) => {
  await ui.open(await serveModel());
  await ui.stopClock();
  model.ready = gate().opened;
  await ui.click("Ask the council");
  await page.clock.runFor(11_000);
  await expect(ui.moderator).toContainText(/loading, overloaded or stuck.*each call \d+ s/);
  await ui.click("Cancel");
});

test("a user's council shows its seats, its debate and its risk officer", async ({
  ui,
  page,
  serveModel,
}) => {
  const folder = test.info().outputPath();
  await mkdir(folder, { recursive: true });
  const seats = ["value", "size", "luck"].map((name) => `[seats.${name}]\nprompt = "own.md"`);
  await writeFile(`${folder}/own.md`, "Judge {{ ticker }}.");
  await writeFile(`${folder}/council.toml`, ["rounds = 2", ...seats, "[risk_officer]"].join("\n"));
  await ui.open(await serveModel({}, ["--council", `${folder}/council.toml`]));
  await expect(ui.cards).toHaveCount(10);
  await expect(ui.moderator).toContainText("about 32 model calls");
  await ui.click("Ask the council");
  await expect(ui.card("luck").getByRole("listitem")).toHaveText([
    /^Opening, \+0.50/,
    /^Round 1/,
    /^Round 2/,
  ]);
  await expect(ui.moderator).toContainText(/Buy 3.*Buy 7, was cut.*risk officer kept 50%/s);
  await expectAccessible(page);
});
