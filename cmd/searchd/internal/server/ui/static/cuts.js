// One document as each chunker cuts it, side by side.

import { api, ApiError, checkSize } from "./api.js";
import { failure, h } from "./dom.js";
import { count, plain, whole } from "./format.js";
import { reading } from "./reading.js";

/**
 * @typedef {import("./article.js").Section & {tokens: number[]}} Section
 * @typedef {{title?: string, at?: string, fields?: Record<string, unknown>}} About
 * @typedef {About & {source: string, media_type: string, sections: Section[], as_read?: About}} Cut
 * @typedef {{max_tokens: number, documents: Cut[], more: boolean, reader?: string, notes?: string[]}} Answer
 */

/** A column shows this many chunks at a time. */
const step = 50;

/**
 * Yields an element for each chunk. A document's first bears its title and fields.
 * @param {Answer} answer
 */
function* chunkItems({ documents, max_tokens }) {
  for (const { title, fields = {}, sections } of documents) {
    let about = [title && `title: ${title}`, ...Object.entries(fields).map(([name, value]) => `${name}: ${plain(value)}`)].filter(Boolean);
    for (const { heading, context = [], chunks, tokens } of sections) {
      for (const [i, { text }] of chunks.entries()) {
        yield h("li", {},
          about.map((line) => h("p", { class: "muted", dir: "auto" }, line)),
          i === 0 && h("h3", { dir: "auto" }, [...context, heading].filter(Boolean).join(" › ") || "No heading"),
          h("div", { class: "chunk" }, h("pre", { dir: "auto" }, text),
            h("p", { class: tokens[i] > max_tokens ? "danger" : "muted" }, `${whole(tokens[i])} of ${count(max_tokens, "token")}`)));
        about = [];
      }
    }
  }
}

/**
 * @param {string} name
 * @param {Answer | Error} answer
 */
function column(name, answer) {
  if (answer instanceof Error) return h("section", { class: "card stack cut" }, h("h2", {}, name), failure(answer));
  const sections = answer.documents.flatMap((cut) => cut.sections);
  const total = sections.reduce((sum, section) => sum + section.chunks.length, 0);
  const items = chunkItems(answer);
  const list = h("ol");
  const more = h("button", { type: "button", onclick: extend }, "Show more");
  function extend() {
    const until = Math.min(list.childElementCount + step, total);
    while (list.childElementCount < until) list.append(items.next().value ?? "");
    more.hidden = until === total;
  }
  extend();
  return h("section", { class: "card stack cut" },
    h("div", {}, h("h2", {}, name), h("p", { class: "muted small" }, `${count(sections.length, "section")}, ${count(total, "chunk")}`,
      answer.more && `, of the first ${count(answer.documents.length, "document")}`)),
    h("div", { class: "chunks", tabindex: 0, role: "group", "aria-label": `Chunks of ${name}` }, list, more));
}

/**
 * @param {string[]} chunkers
 * @param {File} file
 * @param {import("./api.js").Query} options
 * @param {AbortSignal} signal
 */
export async function cuts(chunkers, file, options, signal) {
  /** @type {(Answer | Error)[]} */
  const answers = [];
  checkSize(file);
  // In turn, so that the server holds one copy of a large file.
  for (const chunker of chunkers) {
    const query = { ...options, source: file.name, chunker };
    answers.push(await api("/v1/_plugins/cut", { query, body: file, signal }).catch((error) => {
      if (error instanceof ApiError && error.status === 422) return error;
      throw error; // Any other is about the file or the server, and would repeat.
    }));
  }
  const read = answers.flatMap((answer) => (answer instanceof Error ? [] : [answer]))[0];
  return h("div", { class: "stack" }, read && reading(read), h("div", { class: "cuts" }, answers.map((answer, i) => column(chunkers[i], answer))));
}
