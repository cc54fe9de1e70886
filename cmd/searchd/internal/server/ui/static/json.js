// JSON that keeps every digit of a 64-bit integer, which a JavaScript number cannot.

/** An integer that a number would round, or a float that would overflow one, as it was written. */
export class Exact {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  toString() {
    return this.text;
  }
}

/** @param {string} token a number or a string, as JSON writes it */
function wouldChange(token) {
  return /^-?\d+$/.test(token) ? !Number.isSafeInteger(Number(token)) : Math.abs(Number(token)) === Infinity;
}

/**
 * Merges two readings of one text. They differ only where the second has a number in quotes.
 * @param {any} rounded
 * @param {any} quoted
 */
function restored(rounded, quoted) {
  if (typeof rounded === "number" && typeof quoted === "string") return new Exact(quoted);
  if (rounded && typeof rounded === "object") {
    for (const key of Object.keys(rounded)) rounded[key] = restored(rounded[key], quoted[key]);
  }
  return rounded;
}

/**
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  // This comes first, so that the patterns below meet only valid JSON.
  const rounded = JSON.parse(text);
  if (!/\d{16}|\d[eE]\+?\d{3}/.test(text)) return rounded;
  const quoted = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) => (wouldChange(token) ? `"${token}"` : token));
  return quoted === text ? rounded : restored(rounded, JSON.parse(quoted));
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
