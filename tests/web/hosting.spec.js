import { expect, expectAccessible, test } from "./support/fixtures.js";
import { run } from "./support/stocker.js";
import { Terminal } from "./support/terminal.js";

test("the key unlocks the page and its chart, and is never exported", async ({
  ui,
  page,
  serveModel,
  provokes,
}) => {
  provokes(/status of 401/);
  const env = { STOCKER_API_KEY: "a-key-made-for-this-test" };
  await page.goto(`${(await serveModel(env)).url}/web?task_id=task_hard`);
  await ui.field("Key").fill("wrong");
  await ui.click("Unlock");
  await expect(ui.dialog).toContainText("That is not this server's key");
  await expectAccessible(page);
  await ui.field("Key").fill(env.STOCKER_API_KEY);
  await page.keyboard.press("Enter");
  await ui.play("Buy 10", 2);
  await expect(ui.market).toContainText("META");

  await page.reload();
  await ui.click("Ask the council");
  await expect(ui.card("Chart").getByRole("img")).toHaveJSProperty("naturalWidth", 768);

  const [curl, python] = [await ui.exported("Code"), await ui.exported("Code", "Python")];
  const exported = [curl, python, await ui.exported("Share"), await ui.exported("Save")];
  expect(exported.join() + page.url()).not.toContain(env.STOCKER_API_KEY);
  expect(await run("bash", ["-c", curl], env)).toContain('"position":10');
  expect(await run("python3", ["-c", python], env)).toContain('"position": 10');
});

test("a changed key is asked for in the picker, which then goes on", async ({
  ui,
  serve,
  provokes,
}) => {
  provokes(/status of 401/);
  const server = await serve();
  await ui.open(server);
  await ui.settles();
  await server.stop();
  server.env = { STOCKER_API_KEY: "a-key-made-for-this-test" };
  await server.start();
  await ui.click("New task");
  await ui.field("Task").selectOption("task_hard");
  await ui.click("Start");
  await ui.field("Key").fill(server.env.STOCKER_API_KEY);
  await ui.click("Unlock");
  await expect(ui.market).toContainText("META");
  await ui.play("Buy 10", 2);
});

const SANDBOXES = {
  "like a Space's": "allow-downloads allow-forms allow-popups allow-same-origin allow-scripts",
  "with no storage, forms, clipboard or downloads": "allow-scripts",
};

for (const [name, sandbox] of Object.entries(SANDBOXES)) {
  test(`it works in a frame ${name}`, async ({ page, server, host, provokes }) => {
    provokes(/Permissions policy violation: The Clipboard API/);
    const frame = `<iframe sandbox="${sandbox}" src="${server.url}/web" width=1400 height=860>`;
    await page.goto(
      await host((_, response) => response.setHeader("Content-Type", "text/html").end(frame)),
    );
    const ui = new Terminal(page, page.frameLocator("iframe"));
    await ui.play("Buy 10", 2);
    expect(await ui.exported("Share")).toContain(`${server.url}/web?task_id=task_easy`);
    const snapshot = await ui.exported("Save");
    await ui.click("Save");
    await ui.click("Copy");
    await expect(ui.dialog).toContainText("The clipboard is blocked here");
    await expect(ui.field("Snapshot")).toHaveJSProperty("selectionEnd", snapshot.length);
    await ui.click("Close");

    await ui.click("New task");
    await ui.play("Start", 1);
    await ui.click("Open");
    await ui.field("Or paste its text").fill(snapshot);
    await ui.play("Open the text", 2);
  });
}

test("it works behind a proxy that wants a cookie, as a private Space's does", async ({
  ui,
  page,
  server,
  provokes,
}) => {
  provokes(/status of 404/);
  await page.context().addCookies([{ name: "proxy", value: "in", url: server.url }]);
  await page.route("**/meta", async (route) => {
    const admitted = await route.request().headerValue("cookie");
    await (admitted ? route.continue() : route.fulfill({ status: 404, body: "<h1>Sign in</h1>" }));
  });
  await ui.open(server);
  await ui.play("Hold", 2);
});
