// One hit.

import { opensSources } from "./abilities.js";
import { changed, refined } from "./address.js";
import { h } from "./dom.js";
import { places, plain } from "./format.js";
import { lists } from "./query.js";
import { explanation, legs } from "./why.js";

/**
 * @typedef {object} Hit
 * @property {number} rank
 * @property {number} score
 * @property {string} source
 * @property {string} section
 * @property {number} [chunk]
 * @property {string} title
 * @property {string | null} heading
 * @property {string[]} context
 * @property {string | null} at
 * @property {Record<string, unknown> | null} location
 * @property {string} snippet
 * @property {string} [text]
 * @property {[number, number][]} [highlights]
 * @property {Record<string, unknown>} [fields]
 * @property {import("./why.js").Explanation} [explain]
 * @property {boolean} [unfused] it follows a hybrid search's fused hits. The page sets this, not the API
 */

/**
 * Cuts a snippet so that the pieces at odd places are the query's words.
 * @param {Hit} hit whose highlights count UTF-8 bytes
 */
export function snippetPieces({ snippet, highlights = [] }) {
  const bytes = new TextEncoder().encode(snippet);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let done = 0;
  return [...highlights.flat(), bytes.length].map((end) => decoder.decode(bytes.subarray(done, (done = Math.max(done, end)))));
}

/**
 * @param {import("./abilities.js").Scope} scope
 * @param {import("./pages.js").Page} page
 * @param {Hit} hit
 * @param {string} [note]
 */
export function hitItem(scope, page, hit, note) {
  const { search } = page, { source, section, explain } = hit;
  const trail = [hit.title, ...hit.context, hit.heading].filter((part, i, all) => part && part !== all[i - 1]);
  const name = trail.pop() ?? source;
  const ownRef = search.compare.startsWith("ref:") ? search.ref : undefined;
  const like = { q: "", like: source, like_section: lists(search) ? "" : section, ...(ownRef && { ref: ownRef, compare: "" }) };
  const sorted = Object.entries(hit.fields ?? {}).find(([field]) => field === search.sort?.field);
  const key = JSON.stringify([search.ref, search.mode, search.rerank, search.boosts.length, source, section]);
  return h("li", { class: "hit card" },
    h("span", { class: "rank" }, hit.rank),
    h("div", {},
      trail.length > 0 && h("p", { class: "trail muted small" }, trail.flatMap((part) => [h("bdi", {}, part), " › "])),
      h("h3", {}, opensSources(scope)
        ? h("a", { class: "stop", href: changed({ source, section, chunk: hit.chunk?.toString(), in: ownRef }), name: key, dir: "auto" }, name)
        : h("span", { class: "stop", tabindex: -1, dir: "auto" }, name)),
      h("p", { class: "snippet", dir: "auto" }, snippetPieces(hit).map((piece, i) => (i % 2 ? h("mark", {}, piece) : piece))),
      h("p", { class: "row small muted" },
        h("code", {}, source),
        [scope.keyed && `section ${section}`, ...places(hit.location), hit.at, sorted && `${sorted[0]}: ${plain(sorted[1])}`].map((text) => text && h("span", {}, text)),
        legs.map((leg) => explain?.[leg]?.rank && h("span", { class: `badge ${leg}` }, `${leg} #${explain[leg].rank}`)),
        explain?.rerank && h("span", { class: "badge" }, `#${explain.rerank.fused_rank} before reranking`),
        !!note && h("span", { class: "badge" }, note)),
      !!hit.text && hit.text !== hit.snippet &&
        h("details", { "data-key": `text ${key}` }, h("summary", {}, "Whole passage"), h("p", { class: "text", dir: "auto" }, hit.text)),
      h("div", { class: "foot" },
        (explain?.fusion || explain?.boost) && h("details", { "data-key": `why ${key}` }, h("summary", {}, "Why this rank"), explanation(hit, page, scope.keyed)),
        !scope.keyed && h("a", { class: "like small", href: refined(like), "aria-label": `More like this: ${name}` }, "More like this"))));
}
