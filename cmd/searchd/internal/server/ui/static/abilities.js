// What can be asked of a scope with the present key, so that the Search tab offers nothing else.

import { api, ApiError, ifForbidden, scoped } from "./api.js";
import { rights } from "./rights.js";

/**
 * @typedef {{name: string, kind: string, space: object | null, embedder?: string}} Ref
 * @typedef {object} Scope
 * @property {string} name
 * @property {import("./facts.js").Status} [status] which a token with a filter may not read
 * @property {Ref[]} refs
 * @property {{lexical?: number, semantic?: number}} weights
 * @property {boolean} keyed
 * @property {boolean} embeds it can turn a query into a vector, at least on main
 * @property {boolean} dated some of its sources have been seen to have a time
 * @property {Map<string, import("./fields.js").Field>} [fields] those that have been seen so far
 */

/**
 * Returns a scope of which nothing is known.
 * @param {string} name
 * @returns {Scope}
 */
export const unknownScope = (name) => ({ name, refs: [], weights: {}, keyed: false, embeds: false, dated: false });

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Promise<Scope>}
 */
export async function describe(name, signal) {
  /** @param {string} route */
  const ifAllowed = (route) => api(scoped(name, route), { signal }).catch(ifForbidden);
  const [status, listed, settings] = await Promise.all(["status", "refs", "settings"].map(ifAllowed));
  if (status) {
    return { ...unknownScope(name), status, refs: listed.refs, weights: settings.weights ?? {}, keyed: !!status.key_id, embeds: !!(status.embedder || status.embedding) };
  }
  // A token with a filter may only search, so it learns from what a search refuses.
  /** @param {object} body */
  const refuses = (body) => api(scoped(name, "search"), { signal, body: { ...body, limit: 1 } })
    .then(() => false, (error) => error instanceof ApiError && error.status === 400);
  const [keyed, wordsOnly] = await Promise.all([refuses({ filter: {}, include: ["text"] }), refuses({ q: "a", mode: "semantic", bare: true })]);
  return { ...unknownScope(name), keyed, embeds: !wordsOnly };
}

/**
 * Says whether a search can go by meaning. "More like this" needs vectors, but no embedder.
 * @param {Scope} scope
 * @param {import("./query.js").Search} search
 */
export function hasMeaning({ refs, embeds }, { ref, like }) {
  const known = refs.find(({ name }) => name === ref);
  return (ref === "main" ? embeds : !!known?.embedder) || !!(like && known?.space);
}

/**
 * Says whether a whole source can be read.
 * @param {Scope} scope
 */
export const opensSources = ({ status, keyed }) => !!status && !keyed;

/**
 * Says whether files can be added to a ref.
 * @param {Scope} scope
 * @param {string} ref
 */
export async function takesFiles({ refs, status }, ref) {
  return !status?.coverage && refs.find(({ name }) => name === ref)?.kind !== "tag" && (await rights()).write;
}
