// Numbers, sizes and values as people read them.

import { Exact, stringify } from "./json.js";

/** @param {number | Exact} n a whole number */
export function whole(n) {
  return (n instanceof Exact ? BigInt(n.text) : n).toLocaleString("en");
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function count(n, noun) {
  return `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {number} bytes */
export function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  for (; bytes >= 1024 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit ? 1 : 0)} ${units[unit]}`;
}

/**
 * @param {unknown} value of a field
 * @returns {string}
 */
export function plain(value) {
  if (Array.isArray(value)) return value.map(plain).join(", ");
  return typeof value === "string" && value ? value : stringify(value);
}

/**
 * Says where a section is, as in "page 3".
 * @param {Record<string, unknown> | null | undefined} location
 */
export function places(location) {
  return ["page", "line"].filter((key) => typeof location?.[key] === "number").map((key) => `${key} ${location?.[key]}`);
}
