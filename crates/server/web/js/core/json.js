// JSON that keeps a 64-bit seed exact: a number on the wire, and a string in the page.
// Quotes within a JSON string are escaped, so these patterns cannot match other people's text.

/** @param {string} text */
export const parseJson = (text) =>
  JSON.parse(text.replace(/("seed"\s*:\s*)(\d+)(?![\d.eE])/g, '$1"$2"'));

/**
 * Whether two values are the same, whatever the order of their keys.
 * @param {unknown} one
 * @param {unknown} other
 */
export const sameJson = (one, other) =>
  JSON.stringify(one, sorted) === JSON.stringify(other, sorted);

/** @type {(key: string, value: unknown) => unknown} */
const sorted = (_, value) =>
  value && typeof value === "object" ? Object.fromEntries(Object.entries(value).sort()) : value;

/** @param {unknown} value */
export const toJson = (value) => JSON.stringify(value).replace(/("seed":)"0*(\d+)"/g, "$1$2");
