// Learning what a scope's fields are good for. They are judged over the whole
// scope, since among a few hits every value looks like an id.

import { api, scoped } from "./api.js";
import { Exact } from "./json.js";

/**
 * @typedef {{value: import("./query.js").Value, count: number}} Counted
 * @typedef {object} Field
 * @property {string} name
 * @property {"values" | "number" | "time"} kind whether to filter it by values or by a range
 * @property {boolean} ordered it is worth sorting and boosting by
 * @property {number} worth as a facet, and 0 if it is none
 * @property {number[]} bounds between the ranges of a number
 * @property {Counted[]} common its first few values
 */

/** The API counts this many fields at once, and gives this many values of each. */
export const mostFields = 64;
const mostValues = 1000;
/** Up to so many different numbers are listed, and more are put in ranges. */
const fewValues = 8;
const sampleSize = 50;

/** @param {string} name */
const namedAsId = (name) => /(^|[._ -])(id|uuid|guid|sku|url|hash)$/i.test(name) || /[a-z](Id|ID)$/.test(name);

/**
 * Returns up to three round numbers that part a field's values about evenly.
 * @param {Counted[]} values
 * @param {{min: number, max: number}} stats
 */
function boundsOf(values, { min, max }) {
  const sorted = values.toSorted((a, b) => Number(a.value) - Number(b.value));
  const total = sorted.reduce((sum, { count }) => sum + count, 0);
  const quartiles = [0.25, 0.5, 0.75].map((share) => {
    if (values.length === mostValues) return min + share * (max - min); // The values are only some of them.
    let below = 0;
    return Number(sorted.find(({ count }) => (below += count) > share * total)?.value);
  });
  const step = 10 ** Math.floor(Math.log10((quartiles[2] - quartiles[0] || max - min) / 2));
  return [...new Set(quartiles.map((n) => Number((Math.round(n / step) * step).toPrecision(15))))].filter((n) => n > min && n <= max);
}

/**
 * @param {string} name
 * @param {Counted[]} values
 * @param {{min: number, max: number}} stats
 * @returns {Field}
 */
function judge(name, values, stats) {
  const uses = values.reduce((sum, { count }) => sum + count, 0);
  /** @param {(value: import("./query.js").Value) => boolean} test */
  const all = (test) => values.length > 0 && values.every(({ value }) => test(value));
  const numeric = all((value) => typeof value === "number");
  const timed = all((value) => /^\d{4}-\d\d-\d\d/.test(String(value)));
  const unique = uses > 2 && values.length > 0.9 * uses;
  // Prices may all differ too, but they do not run on like serial numbers.
  const serial = all(Number.isInteger) && (stats.min >= 1e9 || stats.max - stats.min < 2 * uses);
  const id = namedAsId(name) || all((value) => value instanceof Exact) || (unique && !timed && (!numeric || serial));
  const prose = values.filter(({ value }) => String(value).length > 100).length > values.length / 2 && uses > 2;
  const bounds = numeric && !id && values.length > fewValues ? boundsOf(values, stats) : [];
  const kind = timed ? "time" : bounds.length > 0 ? "number" : "values";
  let worth = uses * (values.length === 1 ? 0.01 : kind !== "values" ? 0.9 : values.length > 50 ? 0.5 : 1);
  if (id || prose || name === "file.name" || name === "file.modified") worth = 0;
  if (name === "file.type" || name === "file.folder") worth = Number.MAX_SAFE_INTEGER;
  return { name, kind, ordered: (numeric || timed) && worth > 0, worth, bounds, common: values.slice(0, fewValues) };
}

/**
 * Adds to what is known of a scope's fields: those of its first sources, of some hits, and some by name.
 * @param {import("./abilities.js").Scope} scope
 * @param {string} ref
 * @param {import("./hit.js").Hit[]} hits
 * @param {string[]} named
 * @param {AbortSignal} signal
 */
export async function learnFields(scope, ref, hits, named, signal) {
  /** @param {object} keys */
  const list = (keys) => api(scoped(scope.name, "search"), { signal, query: { ref }, body: { filter: {}, ...keys } });
  if (!scope.fields) hits = [...hits, ...(await list({ group: "source", include: ["fields"], limit: sampleSize })).results];
  const known = scope.fields ?? new Map();
  const seen = new Set([...named, ...hits.flatMap((hit) => Object.keys(hit.fields ?? {}))]);
  const names = [...seen].filter((name) => !known.has(name) && !name.startsWith("$")).slice(0, mostFields);
  if (names.length > 0) {
    const { facets, stats } = await list({ facets: names, stats: names, limit: 1, bare: true });
    for (const name of names) known.set(name, judge(name, facets?.[name] ?? [], stats?.[name]));
  }
  scope.fields = known;
  scope.dated ||= hits.some((hit) => /^\d{4}-\d\d/.test(hit.at ?? ""));
}

/**
 * Returns the fields that are of some use, the best first.
 * @param {import("./abilities.js").Scope} scope
 */
export function usefulFields({ fields }) {
  return [...fields?.values() ?? []].filter(({ worth }) => worth > 0).sort((a, b) => b.worth - a.worth || a.name.localeCompare(b.name));
}

const labels = new Map([["file.type", "File type"], ["file.folder", "Folder"], ["$at", "Date"]]);

/** @param {string} field */
export const label = (field) => labels.get(field) ?? field;
