// A whole source, in a panel over the tab.

import { changed } from "./address.js";
import { api, scoped } from "./api.js";
import { failure, fill, h, modal } from "./dom.js";
import { count, plain } from "./format.js";

/**
 * @typedef {{id: string, heading?: string, context?: string[], chunks: {text: string}[]}} Section
 * @typedef {{title?: string, revision: string, at?: string, fields?: Record<string, unknown>, sections: Section[]}} Source
 */

/**
 * @param {Source} source
 * @param {string | undefined} found the id of the section to point out
 */
function content({ revision, at, fields = {}, sections }, found) {
  const facts = Object.entries(fields);
  const article = h("article");
  for (const { id, heading, context = [], chunks } of sections) {
    article.append(h("section", { class: id === found && "found" },
      context.length > 0 && h("p", { class: "muted small" }, context.join(" › ")),
      heading && h("h3", { dir: "auto" }, heading),
      chunks.map(({ text }) => h("p", { class: "text", dir: "auto" }, text))));
  }
  return [
    h("p", { class: "muted small" }, [count(sections.length, "section"), at, `revision ${revision}`].filter(Boolean).join(" · ")),
    facts.length > 0 && h("dl", { class: "fields" }, facts.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, plain(value))])),
    article,
  ];
}

/** @param {import("./address.js").Params} params */
function open({ scope = "", source: id = "", section, ref, in: foundIn }) {
  const title = h("h2", { dir: "auto" }, id);
  const body = h("div", { class: "stack", tabindex: 0, autofocus: true }, h("p", { class: "muted" }, "Loading…"));
  const close = h("button", { type: "button" }, "Close");
  const dialog = modal("source", id, h("header", {}, h("div", {}, title, h("code", { class: "muted" }, id)), close), body);
  close.onclick = () => dialog.close();
  async function load() {
    try {
      /** @type {Source} */
      const source = await api(scoped(scope, "source"), { query: { id, ref: foundIn ?? ref } });
      fill(title, source.title || id);
      fill(body, content(source, section));
      body.querySelector(".found:not(:first-child)")?.scrollIntoView();
    } catch (error) {
      fill(body, failure(error, load));
    }
  }
  load();
  return dialog;
}

/**
 * Returns a function that opens or closes the panel as an address says.
 * @param {AbortSignal} signal
 */
export function followSource(signal) {
  /** @type {HTMLDialogElement | undefined} */
  let dialog;
  let shown = "";
  return (/** @type {import("./address.js").Params} */ params) => {
    const wanted = params.source ? JSON.stringify([params.scope, params.ref, params.in, params.source, params.section]) : "";
    if (wanted === shown) return;
    shown = wanted;
    dialog?.close();
    const mine = (dialog = wanted ? open(params) : undefined);
    mine?.addEventListener("close", () => {
      if (dialog !== mine) return;
      shown = "";
      history.replaceState(null, "", changed({ source: "", section: "", in: "" }));
    }, { signal });
  };
}
