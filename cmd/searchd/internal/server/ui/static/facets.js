// Narrowing a search by the values of fields. The address keeps the choices in
// "only", as a JSON list of [field, value].

import { changed } from "./address.js";
import { api, scoped } from "./api.js";
import { h } from "./dom.js";
import { plain, whole } from "./format.js";
import { parse, stringify } from "./json.js";

/** @typedef {import("./address.js").Params} Params */
/** @typedef {[field: string, value: unknown]} Pick */

const mostFields = 8, firstValues = 6, mostValues = 100;

/**
 * @param {Params} params
 * @returns {Pick[]}
 */
function chosen({ only = "[]" }) {
  try {
    const all = parse(only);
    if (all.some((/** @type {unknown} */ pick) => !Array.isArray(pick) || pick.length !== 2 || typeof pick[0] !== "string")) throw new TypeError("not a pick");
    return all;
  } catch {
    throw Object.assign(new Error("Its filters cannot be read. Ask for the link again, or choose the Search tab to start afresh."), { title: "This address is damaged" });
  }
}

/** @type {(a: Pick, b: Pick) => boolean} */
const same = (a, b) => stringify(a) === stringify(b);

/**
 * Returns the address with a pick added, or removed if it is there.
 * @param {Pick[]} all
 * @param {Pick} pick
 */
function toggled(all, pick) {
  const rest = all.filter((other) => !same(other, pick));
  if (rest.length === all.length) rest.push(pick);
  return changed({ only: rest.length ? stringify(rest) : "", page: "" });
}

/** @param {Params} params */
export function filterOf(params) {
  const all = chosen(params);
  return all.length ? { $and: all.map(([field, value]) => ({ [field]: value })) } : undefined;
}

/**
 * Shows the choices in force, each a link that removes it.
 * @param {Params} params
 */
export function picks(params) {
  const all = chosen(params);
  return all.length > 0 && h("div", { class: "row picks" }, all.map((pick) => {
    const text = `${pick[0]}: ${plain(pick[1])}`;
    return h("a", { href: toggled(all, pick), "aria-label": `Remove the filter ${text}` }, text, " ×");
  }));
}

/**
 * Counts the values of the fields that are commonest among the hits.
 * @param {string} scope
 * @param {Params} params
 * @param {object} request says what matches
 * @param {import("./hit.js").Hit[]} hits
 * @param {AbortSignal} signal
 */
export async function facets(scope, params, request, hits, signal) {
  const all = chosen(params);
  const seen = hits.flatMap((hit) => Object.keys(hit.fields ?? {}));
  /** @param {string} field */
  const uses = (field) => seen.filter((other) => other === field).length;
  const fields = [...new Set(seen)].sort((a, b) => uses(b) - uses(a)).slice(0, mostFields).sort();
  if (fields.length === 0) return undefined;
  /** @type {{facets: Record<string, {value: unknown, count: number}[]>}} */
  const answer = await api(scoped(scope, "search"), { signal, query: { ref: params.ref }, body: { ...request, facets: fields, limit: 1, bare: true } });
  const groups = fields.filter((field) => answer.facets?.[field]?.length).map((field) => {
    const links = answer.facets[field].slice(0, mostValues).map(({ value, count }) => {
      /** @type {Pick} */
      const pick = [field, value];
      return h("a", { href: toggled(all, pick), name: stringify(pick), title: plain(value), "aria-current": all.some((other) => same(other, pick)) && "true" },
        h("span", {}, plain(value)), h("span", { class: "muted" }, whole(count)));
    });
    const rest = links.splice(firstValues);
    return h("section", {}, h("h2", {}, field), links, rest.length > 0 && h("details", {}, h("summary", {}, `${rest.length} more`), rest));
  });
  if (groups.length === 0) return undefined;
  return h("details", { class: "facets", open: matchMedia("(min-width: 44.01rem)").matches }, h("summary", {}, "Filter by field"), groups);
}
