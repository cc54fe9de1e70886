// Running the search that an address describes: one list, or several side by side.

import { changed, link } from "./address.js";
import { api, scoped } from "./api.js";
import { empty, failure, h } from "./dom.js";
import { facets, filterOf, picks } from "./facets.js";
import { count, whole } from "./format.js";
import { hitItem } from "./hit.js";

/** @typedef {import("./address.js").Params} Params */
/** @typedef {import("./search.js").Scope} Scope */
/** @typedef {import("./hit.js").Hit} Hit */
/** @typedef {{hits: Hit[], more: boolean, total: number, took: number}} Page */

const pageSize = 10;
/** The API passes over at most 10,000 hits. */
const lastPage = 999;

/** @param {Params} params */
const pageOf = ({ page }) => Math.min(Math.max(Math.trunc(Number(page)) || 1, 1), lastPage);

/**
 * Returns the part of a request that decides what matches.
 * @param {Scope} scope
 * @param {Params} params
 */
function matching(scope, params) {
  if (!params.q?.trim()) return { filter: filterOf(params) ?? {}, group: "source" };
  const spelled = !scope.status?.key_id; // Keyed terms cannot be compared by their letters.
  return { q: params.q, syntax: "web", prefix: spelled, typos: spelled && !!params.typos, filter: filterOf(params) };
}

/**
 * @param {Scope} scope
 * @param {Params} params
 * @param {AbortSignal} signal
 * @returns {Promise<Page>}
 */
async function fetchPage(scope, params, signal) {
  const page = pageOf(params);
  const request = matching(scope, params);
  const answer = await api(scoped(scope.name, "search"), {
    signal,
    query: { ref: params.ref },
    body: {
      ...request, mode: request.q && params.mode, count: true, include: ["highlights", "fields", "explain"],
      offset: (page - 1) * pageSize, limit: pageSize + 1,
    },
  });
  return { hits: answer.results.slice(0, pageSize), more: answer.results.length > pageSize && page < lastPage, total: answer.total, took: answer.took_us };
}

/**
 * @param {Scope} scope
 * @param {Params} params
 */
function lacksVectors({ status }, { q, mode, ref = "main" }) {
  return !!q?.trim() && mode === "semantic" && ref === "main" && status?.exists && !status.embedder;
}

const noVectors = () => empty("No search by meaning here", "This scope has no embedder. Give it one with ", h("code", {}, "searchd reindex"), ".");

/**
 * @param {Scope} scope
 * @param {Params} params
 */
function nothing(scope, params) {
  if (scope.status?.exists === false) return empty("No such scope", "Choose another, or ", h("a", { href: link("scopes") }, "make it by dropping in files"), ".");
  if (pageOf(params) > 1) return empty("No more hits", h("a", { href: changed({ page: "" }) }, "Go to the first page"), ".");
  if (params.only) return empty("Nothing passes these filters", h("a", { href: changed({ only: "" }) }, "Remove the filters"), " to see more.");
  if (!params.q?.trim()) return empty("Nothing here yet", h("a", { href: link("scopes", { scope: scope.name }) }, "Add files to this scope"), ".");
  const typos = !params.typos && !scope.status?.key_id;
  return empty(`No hits for “${params.q}”`, "Try other words", typos && ", or ", typos && h("a", { href: changed({ typos: "1" }) }, "allow typos"), ".");
}

/**
 * @param {Params} params
 * @param {boolean} more
 */
function pager(params, more) {
  const page = pageOf(params);
  /** @type {(text: string, to: number, possible: boolean) => HTMLElement} */
  const step = (text, to, possible) => h("button", { type: "button", name: text, disabled: !possible, onclick: () => location.assign(changed({ page: to > 1 ? String(to) : "" })) }, text);
  return (page > 1 || more) && h("nav", { class: "row pager", "aria-label": "Pages" },
    step("Previous", page - 1, page > 1), h("span", { class: "muted" }, `Page ${page}`), step("Next", page + 1, more));
}

/**
 * @param {Scope} scope
 * @param {Params} params
 * @param {AbortSignal} signal
 */
async function single(scope, params, signal) {
  if (lacksVectors(scope, params)) return { summary: "", element: noVectors() };
  const { hits, more, total, took } = await fetchPage(scope, params, signal);
  const request = matching(scope, params);
  // Meaning adds no match, so counting needs no embedding.
  const counted = params.mode === "semantic" || !request.q ? { filter: request.filter ?? {} } : { ...request, mode: "lexical" };
  const side = await facets(scope.name, params, counted, hits, signal).catch(failure);
  const parts = [
    hits.length > 0 && `${request.q ? "Hits" : "Sources"} ${whole(hits[0].rank)}–${whole(hits[0].rank + hits.length - 1)}`,
    !request.q ? count(total, "section") : params.mode !== "semantic" && `${count(total, "section")} with these words`,
    `${(took / 1000).toFixed(1)} ms`,
  ];
  return {
    summary: parts.filter(Boolean).join(" · "),
    element: h("div", { class: side ? "with-facets" : "without-facets" },
      h("div", { class: "stack" }, picks(params),
        hits.length ? h("ol", { class: "hits" }, hits.map((hit) => hitItem(hit))) : nothing(scope, params), pager(params, more)),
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

/**
 * @param {Scope} scope
 * @param {Params} params
 * @param {[name: string, own: Params][]} columns
 * @param {AbortSignal} signal
 */
async function sideBySide(scope, params, columns, signal) {
  if (!params.q?.trim()) return { summary: "", element: empty("Type a query to compare", "Each column will show its own ranking of it.") };
  const pages = await Promise.all(columns.map(([, own]) =>
    lacksVectors(scope, { ...params, ...own }) ? noVectors() : fetchPage(scope, { ...params, ...own }, signal).catch(failure)));
  const base = pages[0] instanceof Element ? undefined : pages[0].hits;
  const sections = pages.map((page, i) => {
    const [name, own] = columns[i];
    const head = h("div", { class: "row spread" }, h("h2", {}, name), !(page instanceof Element) && h("span", { class: "muted small" }, `${(page.took / 1000).toFixed(1)} ms`));
    if (page instanceof Element) return h("section", { class: "stack" }, head, page);
    const items = page.hits.map((hit) => hitItem(hit, own.ref, base && i > 0 ? movement(hit, base, columns[0][0]) : ""));
    return h("section", { class: "stack" }, head, items.length ? h("ol", { class: "hits" }, items) : nothing(scope, params));
  });
  return {
    summary: `Comparing ${columns.map(([name]) => name).join(", ")}`,
    element: h("div", { class: "stack" }, picks(params), h("div", { class: "columns" }, sections),
      pager(params, pages.some((page) => !(page instanceof Element) && page.more))),
  };
}

/**
 * @param {Scope} scope
 * @param {Params} params
 * @param {AbortSignal} signal
 * @returns {Promise<{summary: string, element: HTMLElement}>}
 */
export function results(scope, params, signal) {
  const { compare = "", ref = "main" } = params;
  if (compare === "modes") {
    return sideBySide(scope, params, ["hybrid", "lexical", "semantic"].map((mode) => [mode, { mode }]), signal);
  }
  if (compare.startsWith("ref:")) {
    return sideBySide(scope, params, [ref, compare.slice("ref:".length)].map((name) => [name, { ref: name }]), signal);
  }
  return single(scope, params, signal);
}
