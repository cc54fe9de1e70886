// How far a scope's words and vectors have come, and which files were left out.

import { h } from "./dom.js";
import { count, whole } from "./format.js";

/**
 * The keys of a scope's status that tell of work under way.
 * @typedef {object} Work
 * @property {number} [sources]
 * @property {number} [chunks]
 * @property {object | null} [space]
 * @property {{files: number, files_done: number}} [indexing]
 * @property {number} [pending_vectors]
 * @property {{embedder: string, seconds_left?: number, error?: string, idle?: boolean}} [embedding]
 * @property {{state: string, chunks: number, chunks_done: number, error?: string}} [reindex]
 * @property {{count: number, files: {source: string, reason: string}[]}} [skipped]
 */

/**
 * @param {string} name
 * @param {number} done
 * @param {number} total 0 while it is unknown
 * @param {string} text
 * @param {string} [error]
 */
function bar(name, done, total, text, error) {
  return h("div", { class: "bar" },
    h("div", { class: "row spread small" }, h("strong", {}, name), h("span", { class: "muted" }, text)),
    h("progress", { max: total || 1, value: total > 0 && done, "aria-label": name, "aria-valuetext": text }),
    error && h("p", { class: "danger small" }, error));
}

/** @param {number} seconds */
function timeLeft(seconds) {
  if (seconds < 90) return count(seconds, "second");
  return seconds < 90 * 60 ? count(Math.round(seconds / 60), "minute") : count(Math.round(seconds / 3600), "hour");
}

/** @param {Work} status */
function words({ indexing, sources = 0 }) {
  if (!indexing) return bar("Words", 1, 1, `Done: ${count(sources, "source")}`);
  const { files, files_done } = indexing;
  return bar("Words", files_done, files, files ? `${whole(files_done)} of ${count(files, "file")}` : "Looking for files");
}

/** @param {Work} status */
function vectors({ chunks = 0, pending_vectors = 0, embedding }) {
  const done = Math.max(chunks - pending_vectors, 0);
  const pace = embedding?.idle ? ", paused" : embedding?.seconds_left ? `, about ${timeLeft(embedding.seconds_left)} left` : "";
  return bar("Vectors", done, chunks, `${whole(done)} of ${count(chunks, "chunk")}${pace}`, embedding?.error);
}

/** @param {NonNullable<Work["skipped"]>} skipped */
function skippedFiles({ count: total, files }) {
  return h("details", { class: "skipped small" },
    h("summary", {}, `${count(total, "file")} skipped`),
    h("ul", { tabindex: 0, "aria-label": "Skipped files" },
      files.map(({ source, reason }) => h("li", {}, h("code", {}, source), h("span", { class: "muted" }, reason))),
      total > files.length && h("li", { class: "muted" }, `And ${whole(total - files.length)} more`)));
}

/**
 * Returns the bars and the skipped files, or null if there is nothing to show.
 * A scope of words only has no bar for vectors.
 * @param {Work} status
 */
export function progress(status) {
  const { indexing, pending_vectors, embedding, space, reindex, skipped } = status;
  const parts = [
    ...(indexing || pending_vectors ? [words(status), (embedding || space) && vectors(status)] : []),
    reindex?.state === "running" && bar("Reindex", reindex.chunks_done, reindex.chunks, `${whole(reindex.chunks_done)} of ${count(reindex.chunks, "chunk")}`, reindex.error),
    skipped && skippedFiles(skipped),
  ].flatMap((part) => part || []);
  return parts.length > 0 ? h("div", { class: "progress" }, parts) : null;
}
