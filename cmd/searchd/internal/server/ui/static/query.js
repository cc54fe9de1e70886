// The search that an address describes, and its form in a request. Nothing here
// touches the page. An address may come from anyone, so all of it is checked.

import { Exact, parse } from "./json.js";

/** @typedef {string | number | boolean | Exact} Value */
/** @typedef {{from?: Value, to?: Value, below?: Value}} Range from and to are inside it, and below is not */
/** @typedef {[field: string, wanted: Value | Range]} Pick */
/** @typedef {{filter: Record<string, Value>, factor: number} | {field: string, weight?: number, half_life?: string}} Boost */

/**
 * @typedef {object} Search
 * @property {string} q empty if it is blank
 * @property {{source: string, section?: string}} [like]
 * @property {string} ref
 * @property {string} mode
 * @property {string} compare
 * @property {boolean} typos
 * @property {boolean} rerank
 * @property {{field: string, order: string}} [sort]
 * @property {Pick[]} picks
 * @property {Boost[]} boosts
 * @property {string[]} [facets] the fields to count, if the user has chosen them
 * @property {number} page
 */

/** The API passes over at most 10,000 hits. */
export const lastPage = 999;

export class DamagedAddress extends Error {
  title = "This address is damaged";
}

/**
 * @param {unknown} value
 * @returns {value is Value}
 */
export function isValue(value) {
  return typeof value === "string" || typeof value === "boolean" || Number.isFinite(value) || value instanceof Exact;
}

/** @type {(value: unknown) => boolean} */
const isName = (value) => typeof value === "string" && value !== "";

/**
 * Says whether a value is an object with some entries, all of which pass a test.
 * @param {unknown} value
 * @param {(key: string, value: any) => boolean} test
 */
function hasOnly(value, test) {
  const entries = value && typeof value === "object" && !Array.isArray(value) ? Object.entries(value) : [];
  return entries.length > 0 && entries.every(([key, item]) => test(key, item));
}

/** @param {unknown} pick */
function isPick(pick) {
  if (!Array.isArray(pick) || pick.length !== 2 || !isName(pick[0])) return false;
  return isValue(pick[1]) || hasOnly(pick[1], (key, bound) => ["from", "to", "below"].includes(key) && isValue(bound));
}

/** @param {any} boost */
function isBoost(boost) {
  if (!isName(boost?.field)) return hasOnly(boost?.filter, (_, value) => isValue(value)) && Number.isFinite(boost.factor) && Object.keys(boost).length === 2;
  return hasOnly(boost, (key, value) => (key === "weight" ? Number.isFinite(value) : ["field", "half_life"].includes(key) && isName(value)));
}

/**
 * Reads a parameter that is a list in JSON.
 * @param {string | undefined} text
 * @param {string} what its items are called
 * @param {(item: unknown) => boolean} valid
 * @returns {any[] | undefined}
 */
function list(text, what, valid) {
  if (!text) return undefined;
  try {
    const items = parse(text);
    if (Array.isArray(items) && items.every(valid)) return items;
  } catch {
    // What is no JSON is as damaged as a list of the wrong things.
  }
  throw new DamagedAddress(`Its ${what} cannot be read. Ask for the link again, or start afresh.`);
}

/**
 * Throws DamagedAddress, and nothing else. It leaves out what the API would refuse together.
 * @param {import("./address.js").Params} params
 * @param {boolean} [keyed] the scope has keyed terms, and so no letters, titles or text
 * @returns {Search}
 */
export function readSearch(params, keyed = false) {
  const q = params.q?.trim() ? params.q : "";
  const [, field, order] = /^(.+):(asc|desc)$/.exec(params.sort ?? "") ?? [];
  const sort = field && !(keyed && field === "$title") ? { field, order } : undefined;
  return {
    q, sort,
    like: params.like && !q && !keyed ? { source: params.like, section: params.like_section || undefined } : undefined,
    ref: params.ref || "main",
    mode: params.mode === "lexical" || params.mode === "semantic" ? params.mode : "hybrid",
    compare: params.compare ?? "",
    typos: !!params.typos && !keyed,
    rerank: !!params.rerank && !!q && !sort && !keyed,
    picks: list(params.only, "filters", isPick) ?? [],
    boosts: list(params.boost, "boosts", isBoost) ?? [],
    facets: list(params.facets, "fields", isName),
    page: Math.min(Math.max(Math.trunc(Number(params.page)) || 1, 1), lastPage),
  };
}

/**
 * Says whether a search has nothing to search by, and so lists the sources.
 * @param {Search} search
 */
export const lists = ({ q, like }) => !q && !like;

/** @param {Pick} pick */
function condition([field, wanted]) {
  if (!isValue(wanted)) {
    // Times compare as bytes, and "~" follows whatever a time adds to its day.
    return { [field]: { $gte: wanted.from, $lte: typeof wanted.to === "string" ? `${wanted.to}~` : wanted.to, $lt: wanted.below } };
  }
  if (field === "file.folder" && wanted) return { $or: [{ [field]: wanted }, { [field]: { $prefix: `${wanted}/` } }] };
  return { [field]: wanted };
}

/**
 * Returns the part of a request that decides what matches.
 * @param {Search} search
 * @param {boolean} keyed
 */
export function matching({ q, like, typos, picks }, keyed) {
  const filter = picks.length > 0 ? { $and: picks.map(condition) } : undefined;
  if (q) return { q, syntax: "web", prefix: !keyed, typos, filter };
  return like ? { like, filter } : { filter: filter ?? {}, group: "source" };
}

/**
 * Returns the part of a request that decides the order, but for reranking.
 * @param {Search} search
 */
export function ordering({ sort, boosts }) {
  if (!sort) return { boost: boosts.length > 0 ? boosts : undefined };
  return { sort: { ...sort, as: sort.field === "$title" ? "text" : sort.field === "$at" ? "time" : undefined } };
}
