// A scope's status, as a list of facts.

import { h } from "./dom.js";
import { count, size, whole } from "./format.js";

/**
 * @typedef {import("./progress.js").Work & Facts} Status
 *
 * @typedef {object} Facts
 * @property {boolean} exists
 * @property {number} sources
 * @property {number} chunks
 * @property {number} bytes
 * @property {number} segments
 * @property {number} version
 * @property {{model: string, dimensions: number} | null} space
 * @property {object | null} embedder
 * @property {Record<string, number>} [searchable]
 * @property {string} [key_id]
 * @property {{pending: boolean, due_at: string | null, held_by: string[] | null, warning?: string}} erasure
 * @property {{state: string, indexed_through: number, lag: number, reason: string | null}} [coverage]
 * @property {string[]} [served]
 */

/** @param {Status["erasure"]} erasure */
function erasureText({ pending, due_at, held_by, warning }) {
  const due = due_at ? `Due by ${new Date(due_at).toLocaleString()}` : "Pending";
  const parts = [pending && due, held_by?.length && `Held by ${held_by.join(", ")}`, warning && `Warning: ${warning}`];
  return parts.filter(Boolean).join(". ") || "Nothing to erase";
}

/**
 * @param {Status} status
 * @param {{name: string}[]} refs
 */
export function facts(status, refs) {
  const { exists, space, coverage, served, embedding } = status;
  /** @type {(name: string, value: import("./dom.js").Child) => HTMLElement[]} */
  const fact = (name, value) => [h("dt", {}, name), h("dd", {}, value)];
  const figures = exists && [["Sources", whole(status.sources)], ["Chunks", whole(status.chunks)], ["Size", size(status.bytes)]];
  return h("div", { class: "stack" },
    figures ? h("dl", { class: "figures" }, figures.map(([name, value]) => h("div", {}, fact(name, value)))) : h("p", { class: "muted" }, "This scope does not exist yet. Its first file creates it."),
    h("dl", { class: "fields" },
      exists && [
        ...fact("Space", space ? `${space.model}, ${count(space.dimensions, "dimension")}` : embedding ? `Awaits the model of ${embedding.embedder}` : "Words only"),
        ...fact("Refs", refs.slice(0, 4).map((ref) => ref.name).join(", ") + (refs.length > 4 ? ` and ${refs.length - 4} more` : "")),
        ...fact("Version", `${whole(status.version)}, in ${count(status.segments, "segment")}`),
        ...fact("Erasure", erasureText(status.erasure)),
      ],
      coverage && fact("Coverage", `${coverage.state}${coverage.reason ? ` (${coverage.reason})` : ""}, through ${whole(coverage.indexed_through ?? 0)}, ${count(coverage.lag ?? 0, "event")} behind`),
      served && fact("Watches", served.join(", "))));
}
