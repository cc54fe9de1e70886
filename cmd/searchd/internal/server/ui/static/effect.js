// A query's first hits, before and after a change of settings.

import { api, scoped } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { loaded } from "./loaded.js";

/** @typedef {{total: number, results: {source: string, title: string, heading: string | null, scores: {lexical?: number}}[]}} Answer */

const hitsShown = 5;
/** Milliseconds between the last key and the search. */
const pause = 200;

/**
 * @param {string} name
 * @param {Answer} answer
 */
function column(name, { total, results }) {
  return h("section", { "aria-label": name },
    h("h3", {}, `${name}: ${count(total, "section")}`),
    h("ol", {}, results.map(({ source, title, heading, scores }) => h("li", {},
      h("bdi", {}, heading || title || source), " ", h("span", { class: "muted" }, scores.lexical?.toFixed(2)), h("code", { class: "muted" }, source)))));
}

/**
 * Makes a box for a query, with its hits below. It searches by words, which are all that the settings change.
 * @param {import("./stored.js").Target} target
 * @param {AbortSignal} signal
 */
export function effectView({ scope, ref }, signal) {
  const box = h("input", { type: "search", name: "trial", placeholder: "Words that a change should affect", autocapitalize: "off" });
  /** @type {{q: string, answer: Answer} | undefined} */
  let before;
  let timer = 0;

  /** @type {(q: string) => Promise<Answer>} */
  const search = (q) => api(scoped(scope, "search"), { query: { ref }, body: { q, mode: "lexical", syntax: "web", limit: hitsShown, count: true, include: ["scores"] }, signal });
  const hits = loaded(signal, async () => {
    const q = box.value.trim();
    if (!q) return [h("p", { class: "muted small" }, "Its hits by words show here, before and after each change.")];
    const now = await search(q);
    return [h("div", { class: "sides small" }, before?.q === q && column("Before", before.answer), column("Now", now))];
  });
  hits.element.ariaLive = "polite";
  hits.load();
  box.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(hits.load, pause);
  };

  /** Keeps the present hits, to show beside those that follow a change. */
  async function remember() {
    const q = box.value.trim();
    // A search that fails must not hold up the change, which may be what mends it.
    before = q ? await search(q).then((answer) => ({ q, answer }), () => undefined) : undefined;
  }
  return { element: h("div", { class: "stack effect" }, h("label", { class: "field" }, "Try a query", box), hits.element), remember, refresh: hits.load };
}
