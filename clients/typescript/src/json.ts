// JSON.stringify silently changes some values, and each change means something to searchd: NaN becomes
// null, which removes a field, and a condition that is undefined vanishes, which widens a filter.
import { encodeVector } from "./vectors.js";

/** The server takes 32 levels, so only a mistake such as a cycle reaches this. */
const maxDepth = 64;

const vectorPath = /(^|chunks\[\d+\]\.|searches\[\d+\]\.)vector$/;
const withinFilter = /(^|\]\.|\b(delete|patch)\.)filter\./;

/** Copies a request into plain JSON values, and refuses what JSON would change. */
export function toPlain(value: unknown, path = "", depth = 0): unknown {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") {
    if (!Number.isFinite(value)) throw refusal(path, `is ${value}: give a finite number`);
    return value;
  }
  if (typeof value !== "object") throw refusal(path, `is of type ${typeof value}: give a string, a number or a boolean`);
  if (depth > maxDepth) throw refusal(`${path.slice(0, 40)}…`, "is nested too deeply: look for an object that contains itself");
  if (Array.isArray(value)) return Array.from(value, (item, i) => toPlain(item, `${path}[${i}]`, depth + 1));
  if (ArrayBuffer.isView(value) && "length" in value && vectorPath.test(path)) {
    return encodeVector(value as Float32Array, path);
  }
  if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) throw refusal(path, "is an invalid Date: give a valid one");
    return value.toISOString();
  }
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind !== "Object") throw refusal(path, `is of type ${kind}: give a plain object or an array`);

  const entries: [string, unknown][] = [];
  for (const [key, item] of Object.entries(value)) {
    const itemPath = path === "" ? key : `${path}.${key}`;
    if (item !== undefined) {
      entries.push([key, toPlain(item, itemPath, depth + 1)]);
    } else if (withinFilter.test(itemPath)) {
      throw refusal(itemPath, "is undefined, which would widen the filter: give a value, or leave the key out");
    }
  }
  return Object.fromEntries(entries);
}

export function toJSON(value: unknown, path = ""): string {
  return JSON.stringify(toPlain(value, path));
}

function refusal(path: string, problem: string): TypeError {
  return new TypeError(`${path || "the request"} ${problem}`);
}
