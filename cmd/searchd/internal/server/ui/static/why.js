// Why a hit has its rank.

import { h, table } from "./dom.js";
import { depth } from "./pages.js";
import { boostText } from "./picks.js";

/** @typedef {import("./hit.js").Hit} Hit */
/** @typedef {import("./pages.js").Page} Page */

/**
 * @typedef {{word: string, term: string, score: number, idf: number, counts: {fields?: Record<string, number>}}} Word
 * @typedef {{rank?: number, score: number, share: number, boost?: number, in_lieu?: number, whole_section?: number, words?: Word[]}} Leg
 * @typedef {{fusion?: string, lexical?: Leg, semantic?: Leg, boost?: number[], rerank?: {score: number, fused_rank: number}}} Explanation
 */

export const legs = /** @type {const} */ (["lexical", "semantic"]);

/**
 * @param {number} value
 * @param {number} total
 * @param {number} digits
 */
function share(value, total, digits) {
  const bar = h("i");
  bar.style.width = `${total > 0 ? (100 * value) / total : 0}%`;
  return h("span", { class: "share" }, value.toFixed(digits), h("span", {}, bar));
}

/**
 * Says why a leg adds nothing to a hit.
 * @param {typeof legs[number]} name
 * @param {Hit} hit
 * @param {Page} page
 */
function absence(name, hit, { ran, total }) {
  if (!ran[name]) return "Did not run";
  if (name === "semantic") return hit.explain?.lexical?.in_lieu ? "Its vector is pending" : `Beyond its first ${depth}`;
  return total > depth ? `Beyond its first ${depth}, or without the words` : "Has none of the words";
}

/** @param {Hit} hit */
function overview({ score, unfused, explain = {} }) {
  if (unfused) return `Neither leg has it among its first ${depth}, so it follows the fused hits, in the lexical leg's order.`;
  if (!explain.fusion) return "With nothing to search for, the boosts alone give the order.";
  const sum = `Its score, ${score.toFixed(5)}, is the sum of the legs' shares, which come from their ${explain.fusion === "rrf" ? "ranks" : "scaled scores"}.`;
  return explain.lexical?.in_lieu ? `${sum} Of the lexical share, ${explain.lexical.in_lieu.toFixed(5)} makes up for the pending vector.` : sum;
}

/**
 * @param {Hit} hit
 * @param {Page} page
 */
function legTable(hit, page) {
  return table(["Leg", "Rank", "Its own score", "Share"], legs.map((name) => {
    const leg = hit.explain?.[name];
    if (!leg) return [name, "–", absence(name, hit, page), "–"];
    const boost = leg.boost ? ` × ${leg.boost.toFixed(2)}` : "";
    return [name, leg.rank, `${name === "lexical" ? "BM25F" : "cosine"} ${leg.score.toFixed(3)}${boost}`, hit.unfused ? "–" : share(leg.share, hit.score, 5)];
  }));
}

/**
 * @param {Leg} leg
 * @param {boolean} keyed its terms are hashes, which tell a reader nothing
 */
function wordTable({ words = [], whole_section, score }, keyed) {
  const rows = words.map(({ word, term, idf, counts: { fields = {}, ...parts }, score: own }) => [
    [word, !keyed && term !== word && h("span", { class: "muted" }, ` (${term})`)],
    [...Object.entries(parts), ...Object.entries(fields)].filter(([, n]) => n).map(([field, n]) => `${field === "*" ? "other fields" : field} ×${n}`).join(", ") || "nowhere",
    idf.toFixed(2),
    share(own, score, 3),
  ]);
  if (whole_section) rows.push(["All of them", "the whole section", "–", share(whole_section, score, 3)]);
  return table(["Word", "Found in", "Rarity (idf)", "Score"], rows);
}

/**
 * @param {Hit} hit
 * @param {Page} page
 * @param {boolean} keyed
 */
export function explanation(hit, page, keyed) {
  const { fusion, lexical, boost, rerank } = hit.explain ?? {};
  const reranked = rerank
    ? `The reranker scored it ${rerank.score.toFixed(3)}, which gives its rank. Before that it was #${rerank.fused_rank}.`
    : page.search.rerank && "It lies beyond the hits that the reranker read.";
  return h("div", { class: "stack why" },
    reranked && h("p", { class: "small" }, reranked),
    h("p", { class: "muted small" }, overview(hit)),
    fusion && legTable(hit, page),
    boost && table(["Boost", "Factor"], page.search.boosts.map((item, i) => [boostText(item), `× ${boost[i].toFixed(2)}`])),
    lexical?.words && wordTable(lexical, keyed));
}
