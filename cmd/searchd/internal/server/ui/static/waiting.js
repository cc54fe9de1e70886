// Waiting on the Search tab for files that are still being indexed.

import { link } from "./address.js";
import { api, ifForbidden, scoped } from "./api.js";
import { empty, fill, h } from "./dom.js";
import { progress } from "./progress.js";
import { rights } from "./rights.js";

/** @typedef {import("./facts.js").Status} Status */

/** Milliseconds between two readings of a status. */
const interval = 1000;

/**
 * Waits for the next reading, and says whether it is still wanted.
 * @param {AbortSignal} signal
 */
export async function nextReading(signal) {
  do await new Promise((resolve) => setTimeout(resolve, interval));
  while (document.hidden && !signal.aborted);
  return !signal.aborted;
}

/**
 * Says whether a scope's hits may soon change by themselves.
 * @param {import("./progress.js").Work} status
 */
export const unsettled = ({ sources, indexing, pending_vectors, reindex }) => !sources || !!indexing || !!pending_vectors || reindex?.state === "running";

/**
 * Says whether two readings differ enough to search again. Each new vector is not.
 * @param {Status} a
 * @param {Status} b
 */
export function worthSearching(a, b) {
  /** @param {Status} status */
  const stage = (status) => [status.version, !!status.indexing, !!status.pending_vectors, status.pending_vectors === status.chunks].join();
  return stage(a) !== stage(b);
}

/**
 * Shows that there is nothing to search, or how soon there will be, until a scope exists.
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @returns {Promise<string[]>} the scopes' names, or none if the user has left
 */
export async function firstScopes(root, signal) {
  const advice = (await rights()).write ? [h("a", { href: link("scopes") }, "Drop in some files"), ", or run ", h("code", {}, "searchd index FOLDER"), "."] : [];
  const idle = empty("Nothing to search yet", "There is no scope that you can read. ", ...advice);
  const bars = h("div");
  const busy = h("div", { class: "stack waiting" }, empty("Indexing the first files", "Hits will appear here as soon as there are any."), bars);
  do {
    try {
      // A scope is listed only after its first commit, but a served folder's usual one has a status before.
      const [{ scopes }, status] = await Promise.all([api("/v1", { signal }), api(scoped("default", "status"), { signal }).catch(ifForbidden)]);
      if (scopes.length > 0) return scopes;
      fill(bars, status && progress(status));
      const view = bars.firstChild ? busy : idle;
      if (root.firstChild !== view) fill(root, view);
    } catch {
      // The server may be restarting, and the next reading will tell.
      if (!root.firstChild) fill(root, idle);
    }
  } while (await nextReading(signal));
  return [];
}
