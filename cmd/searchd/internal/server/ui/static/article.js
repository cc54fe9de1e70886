// A source's text, with the passage that a hit found.

import { h } from "./dom.js";
import { places } from "./format.js";
import { readMarkdown } from "./markdown.js";

/** @typedef {{id: string, heading?: string, context?: string[], location?: Record<string, unknown>, chunks: {text: string}[]}} Section */
/** @typedef {(text: string) => (string | HTMLElement)[]} Marker */

/**
 * Returns a function that marks some words wherever a text has them whole.
 * @param {string[]} words
 * @returns {Marker}
 */
function marker(words) {
  if (words.length === 0) return (text) => [text];
  const unspaced = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;
  const patterns = [...new Set(words)].sort((a, b) => b.length - a.length).map((word) => {
    const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return unspaced.test(word) ? literal : `(?<![\\p{L}\\p{N}])${literal}(?![\\p{L}\\p{N}])`;
  });
  const pattern = new RegExp(`(${patterns.join("|")})`, "iu");
  return (text) => text.split(pattern).map((piece, i) => (i % 2 ? h("mark", {}, piece) : piece));
}

/**
 * @param {import("./markdown.js").Tree[]} trees
 * @param {Marker} mark
 * @returns {(string | HTMLElement)[]}
 */
function elements(trees, mark) {
  return trees.flatMap((tree) => {
    if (typeof tree === "string") return mark(tree);
    const { tag, children, href, start } = tree;
    const element = h(tag, { href, start, target: href && "_blank", rel: href && "noopener noreferrer" }, elements(children, mark));
    return tag === "table" ? h("div", { class: "scroll" }, element) : element;
  });
}

/**
 * @param {Section[]} sections
 * @param {{section?: string, chunk: number, words: string[]}} found its chunk counts through the whole source
 * @param {boolean} formatted read the text as Markdown
 */
export function article(sections, found, formatted) {
  const element = h("article");
  const unmarked = marker([]);
  let first = 0, lastPage;
  for (const { id, heading, context = [], location, chunks } of sections) {
    const texts = chunks.map(({ text }) => text);
    // If the source has changed since the link was made, the chunk may be elsewhere, and only the section holds.
    const passage = id === found.section && texts[found.chunk - first] !== undefined ? found.chunk - first : undefined;
    const [page] = places({ page: location?.page });
    element.append(h("section", { class: id === found.section && passage === undefined && "found" },
      page !== lastPage && page && h("p", { class: "page muted small" }, page),
      context.length > 0 && h("p", { class: "muted small" }, context.join(" › ")),
      heading && h("h3", { dir: "auto" }, heading),
      (formatted ? readMarkdown(texts) : texts.map((text) => [text])).map((trees, i) => h("div", {
        class: ["text", formatted && "formatted", i === passage && "found"].filter(Boolean).join(" "), dir: "auto", "aria-current": i === passage && "location",
      }, elements(trees, i === passage ? marker(found.words) : unmarked)))));
    first += chunks.length;
    lastPage = page;
  }
  return element;
}
