// JSON that keeps every digit of a 64-bit integer, which a JavaScript number cannot.

/** An integer too large for a number, as it was written. */
export class Exact {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  toString() {
    return this.text;
  }
}

// No stored name holds a control character, so no object of the API has this key.
const marker = "\u0000";

/**
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  if (!/[:,[]\s*-?\d{16}/.test(text)) return JSON.parse(text);
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? JSON.stringify({ [marker]: token }) : token);
  return JSON.parse(marked, (_, value) => (/^-?\d+$/.test(value?.[marker]) ? new Exact(value[marker]) : value));
}

/**
 * @param {unknown} value
 * @returns {string}
 */
export function stringify(value) {
  if (value instanceof Exact) return value.text;
  // Written out in full, a large float would be read as an integer.
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) return value.toExponential();
  if (Array.isArray(value)) return `[${value.map(stringify).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, v]) => v !== undefined);
  return `{${entries.map(([key, v]) => `${JSON.stringify(key)}:${stringify(v)}`).join(",")}}`;
}
