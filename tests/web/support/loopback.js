// Servers that a test sets up on loopback: a stand-in for a model, and a page that frames ours.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** @param {import("node:http").RequestListener} listener */
export async function listen(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}`, stop: () => server.close().closeAllConnections() };
}

/** A latch: `opened` waits until `open` is called. */
export function gate() {
  let open = () => {};
  /** @type {Promise<void>} */
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

const VOTE = { signal: 0.5, confidence: 0.8 };

/** By the words that begin each role's prompt. */
const ANSWERS = {
  "You trade one stock": { side: "buy", quantity: 7 },
  "You are the risk officer": { keep: 0.5 },
};

/** Votes up and buys 7 shares. A test changes its fields to make it slow, broken or rude. */
export class StandInModel {
  name = "stand-in";
  calls = 0;
  status = 200;
  rationale = "it looks cheap";
  /** If set, the whole of every reply. */
  babble = "";
  ready = Promise.resolve();

  /** @type {import("node:http").RequestListener} */
  listener = async (request, response) => {
    const prompt = await text(request);
    response.setHeader("Content-Type", "application/json");
    if (request.method === "GET") {
      response.end(JSON.stringify({ data: [{ id: this.name }] }));
      return;
    }
    this.calls++;
    await this.ready;
    const answer = Object.entries(ANSWERS).find(([start]) => prompt.includes(start))?.[1] ?? VOTE;
    const content = this.babble || JSON.stringify({ ...answer, rationale: this.rationale });
    const choices = [{ message: { role: "assistant", content }, finish_reason: "stop" }];
    const body = this.status === 200 ? { choices } : { error: { message: "out of memory" } };
    response.writeHead(this.status).end(JSON.stringify(body));
  };
}
