// What reading a file gave, before any chunker cut it.

import { h } from "./dom.js";
import { count, plain } from "./format.js";

/**
 * Makes the card that names the file's reader, and lists its notes and documents.
 * It returns nothing for a plain text, of which the chunkers' columns say all.
 * @param {import("./cuts.js").Answer} answer
 */
export function reading({ reader, notes = [], documents, more }) {
  if (!reader && notes.length === 0 && !documents.some((cut) => cut.as_read)) return undefined;
  return h("section", { class: "card stack tight reading" },
    h("div", {}, h("h2", {}, reader ? `Read by ${reader}` : "Read by searchd itself"),
      h("p", { class: "muted small" }, `${more ? "The first " : ""}${count(documents.length, "document")}, which each chunker below cuts`)),
    notes.map((note) => h("p", { class: "note small" }, note)),
    h("ol", { class: "small", tabindex: 0, "aria-label": "Documents" }, documents.map(({ source, media_type, as_read: { title, at, fields = {} } = {} }) => h("li", {},
      h("div", { class: "row" }, h("code", {}, source), h("span", { class: "badge" }, media_type)),
      h("dl", { class: "fields" }, [["title", title], ["at", at], ...Object.entries(fields)]
        .flatMap(([name, value]) => (value === undefined ? [] : [h("dt", {}, String(name)), h("dd", { dir: "auto" }, plain(value))])))))));
}
