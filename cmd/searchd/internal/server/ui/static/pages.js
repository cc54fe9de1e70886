// Fetching one page of a search's hits.
//
// A hybrid search fuses each leg's first hits, and so ends before the words' matches
// do. A depth that grew with the page would reorder the earlier pages. So the depth
// stays, and the other matches follow the fused hits in their lexical order.

import { hasMeaning } from "./abilities.js";
import { api, scoped } from "./api.js";
import { lastPage, lists, matching, ordering } from "./query.js";

/** @typedef {import("./abilities.js").Scope} Scope */
/** @typedef {import("./query.js").Search} Search */
/** @typedef {import("./hit.js").Hit} Hit */

/**
 * @typedef {object} Page
 * @property {Search} search
 * @property {Hit[]} hits
 * @property {boolean} more there is a next page
 * @property {boolean} tooDeep there are more hits, which no page reaches
 * @property {number} total the sections with the words, or without a lexical leg all that pass the filters
 * @property {{lexical: boolean, semantic: boolean}} ran
 * @property {number} took microseconds
 */

/** How many hits each leg brings to fusion. It is the API's default. */
export const depth = 100;
const pageSize = 10, largestLimit = 1000, largestReach = 10_000;

/**
 * Asks about what a search matches.
 * @param {Scope} scope
 * @param {Search} search
 * @param {object} keys the rest of the request
 * @param {AbortSignal} signal
 */
export function ask(scope, search, keys, signal) {
  return api(scoped(scope.name, "search"), { signal, query: { ref: search.ref }, body: { ...matching(search, scope.keyed), ...keys } });
}

/**
 * Returns the legs that a search's mode, the scope and its weights allow.
 * @param {Scope} scope
 * @param {Search} search
 */
function legsOf(scope, search) {
  /** @param {"lexical" | "semantic"} leg */
  const wanted = (leg) => !lists(search) && (search.mode === leg || (search.mode === "hybrid" && scope.weights[leg] !== 0));
  return { lexical: wanted("lexical"), semantic: wanted("semantic") && hasMeaning(scope, search) };
}

/**
 * Returns some of the words' matches that fusion left out, ranked on from its last hit.
 * @param {(keys: object) => Promise<{results: Hit[]}>} run
 * @param {object} details the keys that ask for all that a hit shows
 * @param {number} offset among all hits, the fused ones too
 * @param {number} limit
 * @returns {Promise<Hit[]>}
 */
async function beyondFusion(run, details, offset, limit) {
  const { results: fused } = await run({ bare: true, limit: 2 * depth + 1 });
  if (fused.length > 2 * depth) return []; // One leg ran alone, and that goes to the end.
  /** @param {Hit} hit */
  const id = (hit) => `${hit.source}\n${hit.section}`;
  const seen = new Set(fused.map(id));
  /** @type {(keys: object) => Promise<{left: Hit[], brought: number}>} */
  const lexical = async (keys) => {
    const { results } = await run({ ...keys, mode: "lexical" });
    return { left: results.filter((hit) => !seen.has(id(hit))), brought: results.length };
  };
  const skip = Math.max(offset - fused.length, 0);
  const rest = [];
  for (let from = 0; from < largestReach && rest.length < skip + limit; from += largestLimit) {
    const { left, brought } = await lexical({ bare: true, offset: from, limit: largestLimit });
    rest.push(...left);
    if (brought < largestLimit) break;
  }
  const ranks = rest.slice(skip, skip + limit).map((hit) => hit.rank);
  if (ranks.length === 0) return [];
  const { left } = await lexical({ ...details, offset: ranks[0] - 1, limit: Math.max(...ranks) - ranks[0] + 1 });
  return left.map((hit, i) => ({ ...hit, rank: fused.length + skip + i + 1, unfused: true }));
}

/**
 * @param {Scope} scope
 * @param {Search} search
 * @param {AbortSignal} signal
 * @returns {Promise<Page>}
 */
export async function fetchPage(scope, search, signal) {
  const ran = legsOf(scope, search);
  const offset = (search.page - 1) * pageSize, limit = pageSize + 1;
  /** @param {object} keys */
  const run = (keys) => ask(scope, search, { ...ordering(search), mode: lists(search) ? undefined : search.mode, depth, ...keys }, signal);
  const details = {
    include: ["highlights", "fields", "explain", ...(scope.status || scope.keyed ? [] : ["text"])],
    around: scope.keyed || lists(search) ? undefined : 0, // It adds the number of the hit's chunk.
  };
  const answer = await run({ ...details, rerank: search.rerank || undefined, count: true, offset, limit });
  if (search.sort && ran.lexical && ran.semantic) {
    // A sort orders only the words' matches. If there are none, the nearest are better than nothing.
    if (answer.total === 0) return fetchPage(scope, { ...search, mode: "semantic" }, signal);
    ran.semantic = false;
  }
  /** @type {Hit[]} */
  const hits = answer.results;
  if (ran.lexical && ran.semantic && hits.length < limit && answer.total > depth) hits.push(...await beyondFusion(run, details, offset, limit - hits.length));
  const noVectorYet = answer.pending_vectors >= (scope.status?.chunks ?? Infinity);
  ran.semantic = (ran.semantic && !noVectorYet) || hits.some((hit) => hit.explain?.semantic);
  const more = hits.length > pageSize;
  return { search, ran, hits: hits.slice(0, pageSize), more: more && search.page < lastPage, tooDeep: more && search.page === lastPage, total: answer.total, took: answer.took_us };
}
