// The episode's requests as programs. They read the key from the environment, and use a session
// of their own, so that running one cannot disturb the tab.

import { toJson } from "./json.js";

/** @import { Options } from "../types.js" */
/** @typedef {{url: string, session: string, needsKey: boolean, options: Options, orders: object[]}} Script */

/** @param {string} text */
export const shellWord = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

/** @param {Script} script */
export function asCurl({ url, session, needsKey, options, orders }) {
  return [
    "post() {",
    `  curl -sS ${shellWord(url)}"$1" -d "$2" -w '\\n' \\`,
    ...(needsKey ? ['    -H "Authorization: Bearer $STOCKER_API_KEY" \\'] : []),
    `    -H 'Content-Type: application/json' \\`,
    `    -H 'X-Session-Id: ${session}'`,
    "}",
    `post /reset ${shellWord(toJson(options))}`,
    ...orders.map((order) => `post /step ${shellWord(toJson(order))}`),
    "",
  ].join("\n");
}

/**
 * @param {unknown} value
 * @param {string} [key]
 * @returns {string}
 */
function literal(value, key) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map((item) => literal(item)).join(", ")}]`;
  if (typeof value !== "object") return key === "seed" ? `${value}` : JSON.stringify(value);
  const pairs = Object.entries(value).map(
    ([key, item]) => `${literal(key)}: ${literal(item, key)}`,
  );
  return `{${pairs.join(", ")}}`;
}

/** @param {Script} script */
export function asPython({ url, session, needsKey, options, orders }) {
  return [
    needsKey ? "import json, os" : "import json",
    "from urllib.request import Request, urlopen",
    "",
    "HEADERS = {",
    ...(needsKey ? ['    "Authorization": "Bearer " + os.environ["STOCKER_API_KEY"],'] : []),
    '    "Content-Type": "application/json",',
    `    "X-Session-Id": "${session}",`,
    "}",
    "",
    "def post(path, body):",
    `    request = Request(${JSON.stringify(url)} + path, json.dumps(body).encode(), HEADERS)`,
    "    with urlopen(request) as reply:",
    "        return json.load(reply)",
    "",
    `result = post("/reset", ${literal(options)})`,
    ...orders.map((order) => `result = post("/step", ${literal(order)})`),
    "print(json.dumps(result))",
    "",
  ].join("\n");
}
