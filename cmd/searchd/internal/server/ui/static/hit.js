// One hit, and why it has its rank.

import { changed } from "./address.js";
import { h, table } from "./dom.js";

/**
 * @typedef {{word: string, term: string, score: number, idf: number, counts: Record<string, number>}} Word
 * @typedef {{rank?: number, score: number, share: number, words?: Word[]}} Leg
 * @typedef {object} Hit
 * @property {number} rank
 * @property {number} score
 * @property {string} source
 * @property {string} section
 * @property {string} title
 * @property {string | null} heading
 * @property {string[]} context
 * @property {string | null} at
 * @property {Record<string, unknown> | null} location
 * @property {string} snippet
 * @property {[number, number][]} [highlights]
 * @property {Record<string, unknown>} [fields]
 * @property {{fusion?: string, lexical?: Leg, semantic?: Leg}} [explain]
 */

const legs = /** @type {const} */ (["lexical", "semantic"]);

/**
 * @param {string} text
 * @param {[number, number][]} ranges of UTF-8 bytes, in order
 */
function highlighted(text, ranges) {
  const bytes = new TextEncoder().encode(text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let done = 0;
  /** @param {number} end */
  const upTo = (end) => decoder.decode(bytes.subarray(done, (done = Math.max(done, end))));
  return [...ranges.flatMap(([from, to]) => [upTo(from), h("mark", {}, upTo(to))]), upTo(bytes.length)];
}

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

/** @param {Hit} hit */
function explanation({ score, explain = {} }) {
  const { fusion, lexical } = explain;
  return h("div", { class: "stack why" },
    h("p", { class: "muted small" }, `Its score, ${score.toFixed(5)}, is the sum of the legs' shares, which come from their ${fusion === "rrf" ? "ranks" : "scaled scores"}.`),
    table(["Leg", "Rank", "Its own score", "Share"], legs.map((name) => {
      const leg = explain[name];
      return leg ? [name, leg.rank, `${name === "lexical" ? "BM25F" : "cosine"} ${leg.score.toFixed(3)}`, share(leg.share, score, 5)] : [name, "–", "not found", "–"];
    })),
    lexical?.words && table(["Word", "Found in", "Rarity (idf)", "Score"], lexical.words.map((word) => [
      [word.word, word.term !== word.word && h("span", { class: "muted" }, ` (${word.term})`)],
      Object.entries(word.counts).filter(([, n]) => n).map(([field, n]) => `${field} ×${n}`).join(", ") || "not found",
      word.idf.toFixed(2),
      share(word.score, lexical.score, 3),
    ])));
}

/**
 * @param {Hit} hit
 * @param {string} [ref] where it was found, if not in the address's ref
 * @param {string} [note]
 */
export function hitItem(hit, ref, note) {
  const trail = [hit.title, ...hit.context, hit.heading].filter((part, i, all) => part && part !== all[i - 1]);
  const name = trail.pop() ?? hit.source;
  const place = ["page", "line"].filter((key) => typeof hit.location?.[key] === "number").map((key) => `${key} ${hit.location?.[key]}`);
  return h("li", { class: "hit card" },
    h("span", { class: "rank" }, hit.rank),
    h("div", {},
      trail.length > 0 && h("p", { class: "trail muted small" }, trail.flatMap((part) => [h("bdi", {}, part), " › "])),
      h("h3", {}, h("a", { href: changed({ source: hit.source, section: hit.section, in: ref }), dir: "auto" }, name)),
      h("p", { class: "snippet", dir: "auto" }, highlighted(hit.snippet, hit.highlights ?? [])),
      h("p", { class: "row small muted" },
        h("code", {}, hit.source),
        [...place, hit.at].map((text) => text && h("span", {}, text)),
        legs.map((leg) => hit.explain?.[leg]?.rank && h("span", { class: `badge ${leg}` }, `${leg} #${hit.explain[leg].rank}`)),
        !!note && h("span", { class: "badge" }, note)),
      hit.explain?.fusion && h("details", {}, h("summary", {}, "Why this rank"), explanation(hit))));
}
