// The menus under the search box. Each appears only where it can be used, or
// where the address has set it, so that it can be unset.

import { hasMeaning } from "./abilities.js";
import { address, refined } from "./address.js";
import { h, menu } from "./dom.js";
import { label, usefulFields } from "./fields.js";
import { parse, stringify } from "./json.js";
import { boostText, withBoosts } from "./picks.js";
import { readSearch } from "./query.js";

/** @typedef {import("./abilities.js").Scope} Scope */
/** @typedef {import("./query.js").Search} Search */
/** @typedef {[value: string, text: string]} Option */

const halfLife = "30d";

/** @param {import("./address.js").Params} changes */
const go = (changes) => location.assign(refined(changes));

/** @type {(options: Option[], chosen: string) => Option[]} */
const including = (options, chosen) => (options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]]);

/** @type {(name: string, text: string, checked: boolean) => HTMLElement} */
const checkbox = (name, text, checked) => h("label", { class: "check small muted" },
  h("input", { type: "checkbox", name, checked, onchange: (event) => go({ [name]: event.target.checked ? "1" : "" }) }), text);

/**
 * @param {Scope} scope
 * @param {Search} search
 */
function sortMenu(scope, { sort }) {
  /** @type {Option[]} */
  const options = [["", "Relevance"]];
  if (scope.dated) options.push(["$at:desc", "Newest"], ["$at:asc", "Oldest"]);
  if (!scope.keyed) options.push(["$title:asc", "Title"]);
  for (const { name } of usefulFields(scope).filter(({ ordered }) => ordered)) {
    options.push([`${name}:asc`, `${label(name)}, rising`], [`${name}:desc`, `${label(name)}, falling`]);
  }
  const chosen = sort ? `${sort.field}:${sort.order}` : "";
  const all = including(options, chosen);
  return all.length > 1 && menu("Sort", all, chosen, (value) => go({ sort: value }));
}

/**
 * @param {Scope} scope
 * @param {Search} search
 */
function boostMenu(scope, { boosts }) {
  /** @type {import("./query.js").Boost[]} */
  const possible = scope.dated ? [{ field: "$at", half_life: halfLife }] : [];
  for (const { name, kind, ordered, common } of usefulFields(scope)) {
    if (ordered) possible.push({ field: name, half_life: kind === "time" ? halfLife : undefined });
    else if (common.length > 1) possible.push(...common.map(({ value }) => ({ filter: { [name]: value }, factor: 2 })));
  }
  const used = boosts.map(boostText);
  /** @type {Option[]} */
  const options = possible.filter((boost) => !used.includes(boostText(boost))).map((boost) => [stringify(boost), boostText(boost)]);
  // The menu outlives a change of a boost's strength, so it reads the address afresh.
  return options.length > 0 && menu("Boost", [["", "Add…"], ...options], "",
    (value) => location.assign(withBoosts([...readSearch(address().params).boosts, parse(value)])));
}

/**
 * @param {Scope} scope
 * @param {Search} search
 * @param {boolean} reranks
 */
function compareMenu(scope, search, reranks) {
  const { ref, compare, boosts, sort } = search;
  /** @type {Option[]} */
  const options = [["", "Off"]];
  if (hasMeaning(scope, search) || compare === "modes") options.push(["modes", "The three modes"]);
  if (reranks || compare === "rerank") options.push(["rerank", "Reranking"]);
  if ((boosts.length > 0 && !sort) || compare === "boost") options.push(["boost", "Boosts"]);
  for (const { name } of scope.refs) if (name !== ref) options.push([`ref:${name}`, `${ref} and ${name}`]);
  const all = including(options, compare);
  return all.length > 1 && menu("Compare", all, compare, (value) => go({ compare: value }));
}

/**
 * @param {Scope} scope
 * @param {string[]} names of the scopes to offer
 * @param {Search} search
 */
export function controls(scope, names, search) {
  const { ref, mode, compare, sort, like } = search;
  const refs = [...new Set(["main", ...scope.refs.map(({ name }) => name), ref])];
  const reranks = !scope.keyed && !sort && !like;
  return h("div", { class: "row" },
    menu("Scope", [...new Set([...names, scope.name])], scope.name, (name) => go({
      scope: name, ref: "", only: "", facets: "", sort: "", boost: "", like: "", like_section: "", compare: ["modes", "rerank"].includes(compare) ? compare : "",
    })),
    refs.length > 1 && menu("Ref", refs, ref, (name) => go({ ref: name, compare: compare === `ref:${name}` ? `ref:${ref}` : compare })),
    compare !== "modes" && (hasMeaning(scope, search) || mode !== "hybrid") &&
      menu("Mode", [["", "Hybrid"], ["lexical", "Lexical"], ["semantic", "Semantic"]], mode === "hybrid" ? "" : mode, (value) => go({ mode: value })),
    sortMenu(scope, search),
    !sort && boostMenu(scope, search),
    compareMenu(scope, search, reranks),
    !scope.keyed && !like && checkbox("typos", "Allow typos", search.typos),
    reranks && compare !== "rerank" && checkbox("rerank", "Rerank", !!address().params.rerank));
}
