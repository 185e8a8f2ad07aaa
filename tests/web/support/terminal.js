// The page as a user meets it: by roles and labels.

import { expect } from "@playwright/test";
import { gate } from "./loopback.js";

/** @import { FrameLocator, Page, Route } from "@playwright/test" */

export class Terminal {
  /**
   * @param {Page} page
   * @param {Page | FrameLocator} [root]
   */
  constructor(page, root = page) {
    this.page = page;
    this.root = root;
    this.dialog = root.getByRole("dialog");
    this.notice = root.locator("#notice");
    this.market = this.panel("Market");
    this.moderator = this.panel("Moderator");
    this.status = root.locator("#order-status");
    this.unplaced = root.locator("#unplaced");
    this.cards = root.getByRole("article");
    /** The one whose history the page last read. */
    this.session = "";
    page.on("request", (request) => {
      if (request.url().includes("/history?")) this.session = request.headers()["x-session-id"];
    });
  }

  /** @param {string} name */
  panel = (name) => this.root.getByRole("region", { name, exact: true });

  /** @param {string} name */
  card = (name) => this.root.getByRole("article", { name });

  /** @param {string} name */
  button = (name) => this.root.getByRole("button", { name, exact: true });

  /** @param {string} name */
  click = (name) => this.button(name).click();

  /** @param {string} label */
  field = (label) => this.root.getByLabel(label, { exact: true });

  /** @param {string} name One of the account's figures. */
  figure = (name) => this.panel("Account").locator(`dt:text-is("${name}") + dd`);

  /** @param {string} trader */
  score = (trader) =>
    this.panel("Final scores").getByRole("row", { name: trader }).getByRole("cell").first();

  /**
   * @param {{url: string}} server
   * @param {string} [query]
   */
  async open(server, query = "") {
    await this.page.goto(`${server.url}/?${query}`);
    await expect(this.status).toContainText("Your order moves you");
  }

  /** @param {number | "end"} day */
  reaches = (day) =>
    expect(this.root.locator("#day")).toContainText(day === "end" ? "Finished" : `Day ${day} of`);

  /**
   * Clicks a button that takes a step.
   * @param {string} name
   * @param {number | "end"} day The one that follows.
   */
  async play(name, day) {
    await this.click(name);
    await this.reaches(day);
  }

  /** Waits for the offline council's answer. */
  settles = () => expect(this.root.locator("[aria-busy]")).toHaveCount(0);

  /** Holds up the next step on its way to the server, until `open` is called. */
  async delayStep() {
    const [sent, { open, opened }] = [gate(), gate()];
    /** @param {Route} route */
    const delay = async (route) => {
      sent.open();
      await opened;
      await route.continue();
    };
    await this.page.route("**/step", delay, { times: 1 });
    return { sent: sent.opened, open };
  }

  /** @param {"request" | "reply"} part Of the next step. */
  async loseStep(part) {
    /** @param {Route} route */
    const lose = async (route) => {
      if (part === "reply") await route.fetch();
      await route.abort();
    };
    await this.page.route("**/step", lose, { times: 1 });
  }

  /** Stops the page's timers, so that the test decides when each delay is over. */
  async stopClock() {
    await this.page.clock.install({ time: 0 });
    await this.page.clock.pauseAt(3_600_000);
  }

  /**
   * The text that one of the toolbar's dialogs offers.
   * @param {"Share" | "Code" | "Save"} tool
   * @param {string} [language]
   */
  async exported(tool, language) {
    await this.click(tool);
    if (language) await this.field(language).check();
    const text = await this.dialog.locator("textarea").inputValue();
    await this.click("Close");
    return text;
  }

  /** @param {string} text */
  async choose(text) {
    await this.click("Open");
    const file = { name: "chosen.txt", mimeType: "text/plain", buffer: Buffer.from(text) };
    await this.field("File").setInputFiles(file);
  }

  /** @param {string} text */
  async drop(text) {
    await this.root.locator("body").evaluate((body, text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], "dropped.txt"));
      body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, text);
  }
}
