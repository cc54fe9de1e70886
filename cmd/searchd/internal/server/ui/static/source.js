// A whole source, in a panel over the tab.

import { address, changed, link, noSource } from "./address.js";
import { api, ApiError, scoped } from "./api.js";
import { article } from "./article.js";
import { failure, fill, h, modal } from "./dom.js";
import { count, places, plain } from "./format.js";
import { snippetPieces } from "./hit.js";
import { hasMarks } from "./markdown.js";

/** @typedef {import("./address.js").Params} Params */

/**
 * @typedef {object} Source
 * @property {string} [title]
 * @property {string} revision
 * @property {string} [at]
 * @property {Record<string, unknown>} [fields]
 * @property {{chunker: string, media_type?: string}} [cut_by]
 * @property {import("./article.js").Section[]} sections
 */

/** So many of a source's chunks are asked how they spell the query's words. */
const spellingChunks = 50;

/**
 * Returns the query's words as a source has them. Only the server knows their stems and stand-ins.
 * @param {Params} params
 * @returns {Promise<string[]>}
 */
async function spellings({ scope = "", source, ref, q, typos, chunk }) {
  if (!q?.trim() || !chunk) return [];
  const body = { q, mode: "lexical", syntax: "web", prefix: true, typos: !!typos, filter: { $source: source }, group: "chunk", include: ["highlights"], limit: spellingChunks };
  // The passage is worth showing even without its words marked.
  /** @type {{results: import("./hit.js").Hit[]}} */
  const { results } = await api(scoped(scope, "search"), { query: { ref }, body }).catch(() => ({ results: [] }));
  return results.flatMap((hit) => snippetPieces(hit).filter((piece, i) => piece && i % 2));
}

/**
 * @param {Source} source
 * @param {Parameters<typeof article>[1]} found
 * @param {string} like the address of what is like it
 */
function content({ revision, at, fields = {}, cut_by, sections }, found, like) {
  const facts = Object.entries(fields);
  const marked = /^(text\/(plain|markdown)|$)/.test(cut_by?.media_type ?? "") && sections.some(({ chunks }) => chunks.some(({ text }) => hasMarks(text)));
  // That chunker takes the marks out, so what looks like one in its text is most likely code.
  const formatted = marked && !cut_by?.chunker.startsWith("markdown@");
  const text = h("div", {}, article(sections, found, formatted));
  return [
    h("div", { class: "row spread small" },
      h("span", { class: "muted" }, [count(sections.length, "section"), at, `revision ${revision}`].filter(Boolean).join(" · ")),
      marked && h("label", { class: "check muted" },
        h("input", { type: "checkbox", name: "formatted", checked: formatted, onchange: (event) => fill(text, article(sections, found, event.target.checked)) }), "Format Markdown"),
      sections.length > 0 && h("a", { href: like }, "More like this")),
    facts.length > 0 && h("dl", { class: "fields" }, facts.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, plain(value))])),
    text,
  ];
}

/** @param {Params} params */
function open(params) {
  const { scope = "", source: id = "", section, chunk } = params, ref = params.in ?? params.ref;
  const title = h("h2", { dir: "auto" }, id);
  const place = h("span", { class: "badge", hidden: true });
  const body = h("div", { class: "stack", tabindex: 0, autofocus: true }, h("p", { class: "muted" }, "Loading…"));
  const close = h("button", { type: "button" }, "Close");
  const dialog = modal("source", id, h("header", {}, h("div", {}, title, h("code", { class: "muted" }, id), " ", place), close), body);
  close.onclick = () => dialog.close();
  async function load() {
    try {
      /** @type {[Source, string[]]} */
      const [source, words] = await Promise.all([api(scoped(scope, "source"), { query: { id, ref, vectors: "false" } }), spellings({ ...params, ref })]);
      const [where] = places(source.sections.find((other) => other.id === section)?.location);
      fill(title, source.title || id);
      fill(place, where).hidden = !where;
      fill(body, content(source, { section, chunk: Number(chunk), words }, link("search", { scope, ref, like: id })));
      const found = body.querySelector(".found");
      if (found && found.getBoundingClientRect().bottom > body.getBoundingClientRect().bottom) found.scrollIntoView();
      found?.querySelector("mark")?.scrollIntoView({ block: "nearest" });
    } catch (error) {
      const refused = error instanceof ApiError && [400, 403].includes(error.status);
      fill(body, failure(error, refused ? undefined : load));
    }
  }
  load();
  return dialog;
}

/**
 * Returns a function that opens or closes the panel as an address says.
 *
 * Opening it from the view beneath adds a step to the history, and closing it goes back over
 * that step. Merely changing the address would leave two equal steps, and Back would do nothing.
 * @param {AbortSignal} signal
 */
export function followSource(signal) {
  /** @type {HTMLDialogElement | undefined} */
  let dialog;
  let shown = "", previous = "";
  return (/** @type {Params} */ params) => {
    const wanted = params.source ? JSON.stringify([params.scope, params.ref, params.in, params.source, params.section, params.chunk]) : "";
    if (wanted && previous === changed(noSource)) history.replaceState({ overView: true }, "");
    previous = changed({});
    if (wanted === shown) return;
    shown = wanted;
    dialog?.close();
    const mine = (dialog = wanted ? open(params) : undefined);
    mine?.addEventListener("close", () => {
      if (dialog !== mine || !address().params.source) return;
      shown = "";
      previous = changed(noSource);
      if (history.state?.overView) history.back();
      else history.replaceState(null, "", previous);
    }, { signal });
  };
}
