// Showing a search's hits: one list, or several side by side.

import { hasMeaning, takesFiles } from "./abilities.js";
import { link, refined } from "./address.js";
import { empty, failure, h } from "./dom.js";
import { facets } from "./facets.js";
import { learnFields } from "./fields.js";
import { whole } from "./format.js";
import { hitItem } from "./hit.js";
import { depth, fetchPage } from "./pages.js";
import { chips } from "./picks.js";
import { lists } from "./query.js";

/** @typedef {import("./abilities.js").Scope} Scope */
/** @typedef {import("./query.js").Search} Search */
/** @typedef {import("./pages.js").Page} Page */
/** @typedef {import("./hit.js").Hit} Hit */

/** @param {Page} page */
const took = (page) => `${(page.took / 1000).toFixed(1)} ms`;

/** @type {(scope: Scope, search: Search) => boolean} */
const lacksVectors = (scope, search) => !lists(search) && search.mode === "semantic" && scope.status?.exists !== false && !hasMeaning(scope, search);

/** @param {Scope} scope */
const noVectors = ({ keyed }) => empty("No search by meaning here",
  ...(keyed ? ["A scope with keyed terms has no vectors."] : ["This scope has no embedder. An admin can give it one with ", h("code", {}, "searchd reindex"), "."]));

/**
 * @param {Scope} scope
 * @param {Search} search
 */
async function nothing(scope, search) {
  const { name, status } = scope;
  if (status?.indexing) return empty("No hits so far", "Files are being indexed, and hits will appear as they are found.");
  /** @param {string} text */
  const addFiles = async (text) => (await takesFiles(scope, search.ref)) && h("a", { href: link("scopes", { scope: name, ref: search.ref === "main" ? "" : search.ref }) }, text);
  if (status?.exists === false) return empty("No such scope", "Choose another. ", await addFiles("Or make it by dropping in files."));
  if (search.page > 1) return empty("No more hits", h("a", { href: refined({}) }, "Go to the first page"), ".");
  if (search.picks.length > 0) return empty("Nothing passes these filters", h("a", { href: refined({ only: "" }) }, "Remove the filters"), " to see more.");
  if (search.like) return empty("Nothing is like it", "Type a query instead.");
  if (!search.q) return empty("Nothing here yet", await addFiles("Add files to this scope."));
  if (search.mode === "semantic" && status?.pending_vectors) return empty("No hits so far", "A search by meaning finds only what has its vectors.");
  const typos = !search.typos && !scope.keyed;
  return empty(`No hits for “${search.q}”`, "Try other words", typos && ", or ", typos && h("a", { href: refined({ typos: "1" }) }, "allow typos"), ".");
}

/**
 * @param {number} page
 * @param {boolean} more
 */
function pager(page, more) {
  /** @type {(text: string, to: number, possible: boolean) => HTMLElement} */
  const step = (text, to, possible) => h("button", { type: "button", name: text, disabled: !possible, onclick: () => location.assign(refined({ page: to > 1 ? String(to) : "" })) }, text);
  return (page > 1 || more) && h("nav", { class: "row pager", "aria-label": "Pages" },
    step("Previous", page - 1, page > 1), h("span", { class: "muted" }, `Page ${page}`), step("Next", page + 1, more));
}

/**
 * Says which hits these are, and of how many. The API counts only sections with the
 * words, so for anything else the number is known only on the last page.
 * @param {Page} page
 */
function extent({ search, hits, more, tooDeep, total, ran }) {
  if (hits.length === 0) return "No hits";
  const last = hits[hits.length - 1].rank, ends = !more && !tooDeep;
  const range = `${lists(search) ? "Sources" : "Hits"} ${whole(hits[0].rank)}–${whole(last)}`;
  if (!ran.lexical) return ends ? `${range} of ${whole(last)}` : range;
  if (!ran.semantic) return `${range} of ${whole(total)}`;
  if (!ends && last < total) return `${range} of ${whole(total)} with the words, plus any found by meaning`;
  const kinds = total === 0 ? "all by meaning" : `${whole(total)} with the words${!ends || last > total ? ", the rest by meaning" : ""}`;
  return `${range} of ${ends ? "" : "more than "}${whole(last)} · ${kinds}`;
}

/**
 * Says why the hits end here, if it is not for want of more.
 * @param {Page} page
 */
function earlyEnd({ search, hits, more, tooDeep, total, ran }) {
  if (tooDeep) return "The pages go no further. Add words or filters to see the rest.";
  const nearestOnly = ran.semantic && !ran.lexical && (search.sort || search.boosts.length > 0);
  return nearestOnly && !more && hits.length > 0 && total > depth && `A search by meaning sorts or boosts only its ${depth} nearest hits.`;
}

/**
 * @param {Scope} scope
 * @param {Page} page
 * @param {(hit: Hit) => string} [note]
 */
async function hitList(scope, page, note) {
  const end = earlyEnd(page);
  return [
    page.hits.length ? h("ol", { class: "hits" }, page.hits.map((hit) => hitItem(scope, page, hit, note?.(hit)))) : await nothing(scope, page.search),
    end && h("p", { class: "end muted small" }, end),
  ];
}

/**
 * @param {Scope} scope
 * @param {Search} search
 * @param {AbortSignal} signal
 */
async function single(scope, search, signal) {
  if (lacksVectors(scope, search)) return { summary: "", element: noVectors(scope) };
  const page = await fetchPage(scope, search, signal);
  const named = [...search.facets ?? [], ...search.picks.map(([field]) => field)];
  const side = await learnFields(scope, search.ref, page.hits, named, signal).then(() => facets(scope, page, signal)).catch(failure);
  return {
    summary: `${extent(page)} · ${took(page)}`,
    element: h("div", { class: side ? "with-facets" : "without-facets" },
      h("div", { class: "stack" }, chips(search), await hitList(scope, page), pager(search.page, page.more)),
      side),
  };
}

/**
 * Says where a hit stands in the column that the others are compared with.
 * @param {Hit} hit
 * @param {Hit[]} base
 * @param {string} name of that column
 */
function movement(hit, base, name) {
  const there = base.find((other) => other.source === hit.source && other.section === hit.section);
  if (!there) return `not on this page of ${name}`;
  const up = there.rank - hit.rank;
  return up ? `${up > 0 ? "▲" : "▼"} ${Math.abs(up)} from ${name}` : `as in ${name}`;
}

/** @typedef {[name: string, own: Partial<Search>][]} Columns */

/**
 * Returns the columns to compare, or none if the search has nothing to compare in that way.
 * @param {Scope} scope
 * @param {Search} search
 * @returns {Columns}
 */
function columnsOf(scope, { compare, ref, sort, like, boosts }) {
  if (compare === "modes") return ["hybrid", "lexical", "semantic"].map((mode) => [mode, { mode }]);
  if (compare.startsWith("ref:")) return [ref, compare.slice("ref:".length)].map((name) => [name, { ref: name }]);
  if (compare === "rerank" && !sort && !like && !scope.keyed) return [["original", { rerank: false }], ["reranked", { rerank: true }]];
  if (compare === "boost" && !sort && boosts.length > 0) return [["original", { boosts: [] }], ["boosted", {}]];
  return [];
}

/**
 * @param {Scope} scope
 * @param {Search} search
 * @param {Columns} columns
 * @param {AbortSignal} signal
 */
async function sideBySide(scope, search, columns, signal) {
  // Only the menus need the fields here, and a column reports whatever stops a search.
  await learnFields(scope, search.ref, [], [], signal).catch(() => undefined);
  if (lists(search)) return { summary: "", element: empty("Type a query to compare", "Each column will show its own ranking of it.") };
  const pages = await Promise.all(columns.map(([, own]) =>
    lacksVectors(scope, { ...search, ...own }) ? noVectors(scope) : fetchPage(scope, { ...search, ...own }, signal).catch(failure)));
  const base = pages[0] instanceof Element ? undefined : pages[0].hits;
  const sections = await Promise.all(pages.map(async (page, i) => {
    const head = h("div", { class: "row spread" }, h("h2", {}, columns[i][0]), !(page instanceof Element) && h("span", { class: "muted small" }, took(page)));
    return h("section", { class: "stack" }, head,
      page instanceof Element ? page : await hitList(scope, page, (hit) => (base && i > 0 ? movement(hit, base, columns[0][0]) : "")));
  }));
  return {
    summary: `Comparing ${columns.map(([name]) => name).join(", ")}`,
    element: h("div", { class: "stack" }, chips(search), h("div", { class: "columns" }, sections),
      pager(search.page, pages.some((page) => !(page instanceof Element) && page.more))),
  };
}

/**
 * @param {Scope} scope
 * @param {Search} search
 * @param {AbortSignal} signal
 * @returns {Promise<{summary: string, element: HTMLElement}>}
 */
export function results(scope, search, signal) {
  const columns = columnsOf(scope, search);
  return columns.length > 0 ? sideBySide(scope, search, columns, signal) : single(scope, search, signal);
}
