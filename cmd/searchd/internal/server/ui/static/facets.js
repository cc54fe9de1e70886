// The panel that narrows a search by its fields' values, by ranges and by date.

import { changed } from "./address.js";
import { h } from "./dom.js";
import { label, mostFields, usefulFields } from "./fields.js";
import { whole } from "./format.js";
import { stringify } from "./json.js";
import { ask, depth } from "./pages.js";
import { same, toggled, wantedText, withoutRange, withPicks } from "./picks.js";
import { isValue, lists } from "./query.js";

/** @typedef {import("./abilities.js").Scope} Scope */
/** @typedef {import("./fields.js").Field} Field */
/** @typedef {import("./fields.js").Counted} Counted */
/** @typedef {import("./pages.js").Page} Page */
/** @typedef {import("./query.js").Pick} Pick */

const usualFields = 6, firstValues = 6, mostValues = 100;

/**
 * Returns the keys that make a search count what the user sees, and a note on what that is.
 * @param {Scope} scope
 * @param {Page} page
 * @param {AbortSignal} signal
 */
async function counting(scope, { search, ran, total }, signal) {
  if (lists(search)) return { keys: {}, note: "" };
  if (!ran.semantic || (ran.lexical && total > 0)) return { keys: { mode: "lexical" }, note: "Counts are of sources with the words." };
  // Everything is near to some degree, and no one cosine suits all models. So the last of the nearest sets it.
  /** @type {{results: {scores: {semantic: number}}[]}} */
  const { results } = await ask(scope, search, { mode: "semantic", limit: depth, bare: true, include: ["scores"] }, signal);
  const least = Math.max(Math.min(1, ...results.map((hit) => hit.scores.semantic)) - 1e-6, -1);
  return { keys: { mode: "semantic", min_similarity: least }, note: `Counts are of sources among the ${depth} nearest hits.` };
}

/**
 * Counts each folder's sources in the folders above it too, as choosing one of those finds them.
 * @param {Counted[]} folders
 * @returns {Counted[]}
 */
function withParents(folders) {
  const sums = new Map();
  for (const { value, count } of folders) {
    String(value).split("/").forEach((_, i, parts) => {
      const folder = parts.slice(0, i + 1).join("/");
      sums.set(folder, (sums.get(folder) ?? 0) + count);
    });
  }
  return [...sums].map(([value, count]) => ({ value, count })).sort((a, b) => b.count - a.count || a.value.localeCompare(b.value));
}

/**
 * @param {Pick[]} picks
 * @param {Pick} pick
 * @param {number} count
 */
function choice(picks, pick, count) {
  const text = wantedText(pick);
  return h("a", { href: toggled(picks, pick), name: stringify(pick), title: text, "aria-current": picks.some((other) => same(other, pick)) && "true" },
    h("span", {}, text), h("span", { class: "muted" }, whole(count)));
}

/**
 * Makes the form for a range of the user's own.
 * @param {Pick[]} picks
 * @param {string} field
 * @param {"number" | "date"} type
 */
function rangeForm(picks, field, type) {
  const range = picks.flatMap(([other, wanted]) => (other === field && !isValue(wanted) && wanted.below === undefined ? [wanted] : []))[0];
  const inputs = /** @type {const} */ (["from", "to"]).map((end) => h("input", {
    type, name: `${field} ${end}`, value: range?.[end]?.toString(), step: type === "number" && "any", "aria-label": `${label(field)} ${end}`,
  }));
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const [from, to] = inputs.map((input) => (!input.value ? undefined : type === "number" ? input.valueAsNumber : input.value));
    const rest = withoutRange(picks, field);
    location.assign(withPicks(from === undefined && to === undefined ? rest : [...rest, [field, { from, to }]]));
  };
  return h("form", { class: `range ${type}`, onsubmit },
    h("label", {}, h("span", {}, "From"), inputs[0]), h("label", {}, h("span", {}, "To"), inputs[1]),
    h("button", { name: `${field} apply`, "aria-label": `Apply the range of ${label(field)}` }, "Apply"));
}

/**
 * Returns what a field offers, which is nothing if no match has it.
 * @param {Field} field
 * @param {Pick[]} picks
 * @param {{facets?: Record<string, Counted[]>, ranges?: Record<string, number[]>}} answer
 * @returns {HTMLElement[]}
 */
function offers({ name, kind, bounds }, picks, { facets, ranges }) {
  if (kind === "time") return [rangeForm(picks, name, "date")];
  if (kind === "number") {
    const links = (ranges?.[name] ?? []).flatMap((count, i) => (count ? choice(picks, [name, { from: bounds[i - 1], below: bounds[i] }], count) : []));
    return links.length > 0 || picks.some(([field]) => field === name) ? [...links, rangeForm(picks, name, "number")] : [];
  }
  const values = facets?.[name] ?? [];
  const links = (name === "file.folder" ? withParents(values) : values).slice(0, mostValues).map(({ value, count }) => choice(picks, [name, value], count));
  const rest = links.splice(firstValues);
  return rest.length > 0 ? [...links, h("details", { "data-key": `more ${name}` }, h("summary", {}, `${rest.length} more`), rest)] : links;
}

/**
 * @param {string[]} names of all known fields
 * @param {string[]} shown
 * @param {boolean} own the user has chosen them
 */
function chooser(names, shown, own) {
  /** @param {string} name */
  const toggle = (name) => location.assign(changed({ facets: stringify(shown.includes(name) ? shown.filter((other) => other !== name) : [...shown, name]) }));
  return h("details", { class: "chooser", "data-key": "chooser" }, h("summary", {}, "Choose fields"),
    names.toSorted().map((name) => h("label", { class: "check" },
      h("input", { type: "checkbox", name: `count ${name}`, checked: shown.includes(name), onchange: () => toggle(name) }), label(name))),
    own && h("button", { type: "button", class: "quiet", onclick: () => location.assign(changed({ facets: "" })) }, "Show the usual ones"));
}

/**
 * @param {Scope} scope whose fields have been learned
 * @param {Page} page
 * @param {AbortSignal} signal
 */
export async function facets(scope, page, signal) {
  const { search } = page, { picks } = search;
  const known = [...scope.fields?.keys() ?? []];
  if (known.length === 0 && !scope.dated) return undefined;
  const picked = picks.map(([field]) => field);
  const names = new Set(search.facets ?? [...usefulFields(scope).map(({ name }) => name), ...picked]);
  const fields = [...names].flatMap((name) => scope.fields?.get(name) ?? []).slice(0, mostFields);
  const { keys, note } = await counting(scope, page, signal);
  const answer = await ask(scope, search, {
    ...keys, limit: 1, bare: true,
    facets: fields.filter(({ kind }) => kind === "values").map(({ name }) => name),
    ranges: Object.fromEntries(fields.filter(({ kind }) => kind === "number").map(({ name, bounds }) => [name, bounds])),
  }, signal);
  const groups = fields.map((field) => ({ name: field.name, content: offers(field, picks, answer) }))
    .filter(({ content }) => content.length > 0)
    .filter(({ name }, i) => search.facets || i < usualFields || picked.includes(name));
  const shown = search.facets ?? groups.map(({ name }) => name);
  if (scope.dated) groups.push({ name: "$at", content: [rangeForm(picks, "$at", "date")] });
  return h("details", { class: "facets", "data-key": "filters", open: matchMedia("(min-width: 44.01rem)").matches }, h("summary", {}, "Filters"),
    groups.map(({ name, content }) => h("section", {}, h("h2", {}, label(name)), content)),
    known.length > 0 && [note && h("p", { class: "muted small" }, note), chooser(known, shown, !!search.facets)]);
}
