// What every test gets. Any console error fails a test, and that includes whatever the content
// security policy blocks.

import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";
import { StandInModel, listen } from "./loopback.js";
import { Stocker } from "./stocker.js";
import { Terminal } from "./terminal.js";

/** @import { Fixtures, Page, PlaywrightTestArgs } from "@playwright/test" */
/** @import { RequestListener } from "node:http" */
/** @typedef {(env?: Record<string, string>, flags?: string[]) => Promise<Stocker>} Serve */

/**
 * @typedef {object} EachTest
 * @property {Terminal} ui
 * @property {(failure: RegExp) => void} provokes Chromium logs each failed request as an error,
 *   so a test names those that it causes on purpose.
 * @property {Serve} serve A server for this test alone.
 * @property {(listener: RequestListener) => Promise<string>} host
 * @property {StandInModel} model
 * @property {Serve} serveModel
 */

/** @type {Fixtures<EachTest, {server: Stocker}, PlaywrightTestArgs>} */
const fixtures = {
  server: [
    async ({}, use) => {
      const server = await new Stocker().start();
      await use(server);
      await server.stop();
    },
    { scope: "worker" },
  ],

  // It depends on the servers so that it ends first, before their going can cause an error.
  provokes: [
    async ({ context, serve: _serve, host: _host }, use) => {
      /** @type {RegExp[]} */
      const provoked = [];
      /** @type {string[]} */
      const errors = [];
      context.on("weberror", (error) => errors.push(String(error.error())));
      context.on("console", (message) => message.type() === "error" && errors.push(message.text()));

      await use((failure) => provoked.push(failure));
      expect(errors.filter((text) => !provoked.some((failure) => failure.test(text)))).toEqual([]);
    },
    { auto: true },
  ],

  ui: ({ page }, use) => use(new Terminal(page)),

  serve: async ({}, use) => {
    /** @type {Stocker[]} */
    const servers = [];
    await use((env, flags) => {
      const server = new Stocker(env, flags);
      servers.push(server);
      return server.start();
    });
    await Promise.all(servers.map((server) => server.stop()));
  },

  host: async ({}, use) => {
    /** @type {(() => void)[]} */
    const stops = [];
    await use(async (listener) => {
      const { url, stop } = await listen(listener);
      stops.push(stop);
      return url;
    });
    for (const stop of stops) stop();
  },

  model: ({}, use) => use(new StandInModel()),

  serveModel: ({ serve, host, model }, use) =>
    use(async (env, flags) => {
      const endpoint = { API_BASE_URL: await host(model.listener), MODEL_NAME: model.name };
      return serve({ ...endpoint, STOCKER_MODEL_RETRIES: "0", ...env }, flags);
    }),
};

export const test = base.extend(fixtures);
export { expect };

/**
 * Fails on any finding of axe, however minor.
 * @param {Page} page
 */
export async function expectAccessible(page) {
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ preload: false })
    .analyze();
  const findings = violations.flatMap(({ id, nodes }) =>
    nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`),
  );
  expect(findings).toEqual([]);
}

/**
 * Fails on a finding of axe, and on a page that is wider than its screen.
 * @param {Page} page
 */
export async function expectUsable(page) {
  await expect(page.locator("[aria-busy]")).toHaveCount(0);
  await expectAccessible(page);
  expect(await page.evaluate(() => document.body.scrollWidth <= innerWidth)).toBe(true);
}

export const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true };

export const SCREENS = /** @type {const} */ ([
  ["a light desktop", { colorScheme: "light" }],
  ["a dark phone", { ...PHONE, colorScheme: "dark" }],
]);

/** @param {number} value */
export const money = (value) =>
  value.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

/** @param {string} log */
export const loggedScore = (log) => Number(/score=(\S+)/.exec(log)?.[1]);
