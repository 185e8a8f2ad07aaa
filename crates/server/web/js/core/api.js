// HTTP to the server that served the page.

import { parseJson, toJson } from "./json.js";
import { tabStorage } from "./storage.js";

const PATIENCE_MS = 30_000;

/** The status of a request that Stocker did not answer, though a proxy may have. */
export const UNREACHABLE = 0;

export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   * @param {number} [retryAfter] In seconds.
   * @param {{name: string, problem: string}[]} [fields] Those that were refused.
   */
  constructor(status, message, retryAfter = 5, fields = []) {
    super(message);
    this.status = status;
    this.retryAfter = retryAfter;
    this.fields = fields;
  }
}

/**
 * Whether the server has turned a request down for good, and so has changed nothing.
 * @param {unknown} error
 * @returns {error is ApiError}
 */
export const isRefusal = (error) =>
  error instanceof ApiError && [400, 409, 413, 422].includes(error.status);

/** @type {string | null} */
let key = tabStorage.read("key");

// With credentials, a 401 would open the browser's own password box over the page's.
/** @type {RequestCredentials} */
let credentials = "omit";

export const hasKey = () => key !== null;

/** @param {string} entered */
export function setKey(entered) {
  key = entered;
  tabStorage.write("key", key);
}

let askForKey = async () => false;

/** @param {() => Promise<boolean>} ask Says whether the right key has been set. */
export const onKeyNeeded = (ask) => (askForKey = ask);

/**
 * @typedef {object} Call
 * @property {string} [session]
 * @property {unknown} [body] Text is sent as it is, and anything else as JSON.
 * @property {AbortSignal} [signal]
 * @property {boolean} [patient] Waits as long as the server does, for a model.
 * @property {boolean} [quiet] Fails without asking for the key.
 */

/**
 * @param {"GET" | "POST" | "DELETE"} method
 * @param {string} path
 * @param {Call} [call]
 * @returns {Promise<any>}
 */
export async function request(method, path, call) {
  return parseJson(await (await requestBlob(method, path, call)).text());
}

/**
 * @param {"GET" | "POST" | "DELETE"} method
 * @param {string} path
 * @param {Call} [call]
 * @returns {Promise<Blob>}
 */
export async function requestBlob(method, path, call = {}) {
  const sentWith = credentials;
  const { response, content } = await exchange(method, path, call);
  if (response.ok) return content;
  const detail = readDetail(await content.text());
  if (detail !== null) {
    if (response.status === 401 && !call.quiet && (await askForKey())) {
      return requestBlob(method, path, call);
    }
    const retryAfter = Number(response.headers.get("Retry-After")) || 5;
    throw new ApiError(response.status, detail.message, retryAfter, detail.fields);
  }
  // A proxy that refuses, as a private Space's does, may only be missing its cookie.
  if (response.status < 500 && sentWith === "omit") {
    credentials = "same-origin";
    return requestBlob(method, path, call);
  }
  throw new ApiError(UNREACHABLE, `a proxy answered in its place, with status ${response.status}`);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Call} call
 */
async function exchange(method, path, { session, body, signal, patient }) {
  const headers = new Headers();
  if (key) headers.set("Authorization", `Bearer ${key}`);
  if (session) headers.set("X-Session-Id", session);
  const isText = typeof body === "string";
  if (body && !isText) headers.set("Content-Type", "application/json");
  const limits = [signal, patient ? undefined : AbortSignal.timeout(PATIENCE_MS)];
  try {
    const response = await fetch(path, {
      method,
      headers,
      credentials,
      body: isText ? body : body ? toJson(body) : null,
      cache: "no-store",
      keepalive: method === "DELETE",
      signal: AbortSignal.any(limits.filter((limit) => limit !== undefined)),
    });
    return { response, content: await response.blob() };
  } catch {
    signal?.throwIfAborted();
    throw new ApiError(UNREACHABLE, "the server did not answer");
  }
}

/**
 * The reason in one of Stocker's refusals, or null for any other text.
 * @param {string} text
 */
function readDetail(text) {
  try {
    /** @type {{detail: string | {loc: string[], msg: string}[]}} */
    const { detail } = JSON.parse(text);
    if (typeof detail === "string") return { message: detail, fields: [] };
    const message = detail.map(({ loc, msg }) => `${loc.slice(1).join(".") || "body"}: ${msg}`);
    const fields = detail.map(({ loc, msg }) => ({ name: loc[loc.length - 1], problem: msg }));
    return { message: message.join("; "), fields };
  } catch {
    return null;
  }
}
