// A scope's status, kept up to date.

import { api, ApiError, scoped } from "./api.js";
import { fill, h } from "./dom.js";
import { facts } from "./facts.js";
import { notShown } from "./loaded.js";
import { progress } from "./progress.js";
import { queue } from "./queue.js";
import { redrawIfChanged } from "./redraw.js";

/**
 * @typedef {import("./facts.js").Status} Status
 * @typedef {{name: string, kind: string, sources: number, version: number, behind: boolean, space: {model: string} | null}} Ref
 */

/** Milliseconds between two readings: while something is changing, and otherwise. */
const soon = 1000, later = 5000;

/**
 * Makes an element that shows a scope's facts and progress until the signal fires.
 * @param {import("./stored.js").Target} target
 * @param {AbortSignal} signal
 * @param {(status: Status, refs: Ref[]) => unknown} [seen] is given each reading
 */
export function statusView({ scope, ref }, signal, seen) {
  const summary = h("div", { tabindex: -1 }, h("p", { class: "muted" }, "Loading…"));
  const bars = h("div", { hidden: true }), skipped = h("div", { hidden: true });
  let timer = 0, latest = 0, skippedShown = "";

  /**
   * @param {Status} status
   * @param {Ref[]} refs
   */
  function draw(status, refs) {
    redrawIfChanged(summary, facts(status, refs));
    redrawIfChanged(bars, progress({ ...status, skipped: undefined })).hidden = !bars.firstChild;
    // The list is drawn apart from the bars, so that it stays open and scrolled while they move.
    const now = JSON.stringify(status.skipped ?? null);
    if (now === skippedShown) return;
    skippedShown = now;
    const open = !!skipped.querySelector("[open]");
    fill(skipped, progress({ skipped: status.skipped })).hidden = !status.skipped;
    skipped.querySelector("details")?.toggleAttribute("open", open);
  }

  /** @param {number} delay */
  function schedule(delay) {
    timer = setTimeout(() => (document.hidden ? schedule(soon) : refresh()), delay);
  }

  async function refresh() {
    clearTimeout(timer);
    const mine = ++latest;
    try {
      const [status, { refs }] = await Promise.all([api(scoped(scope, "status"), { query: { ref }, signal }), api(scoped(scope, "refs"), { signal })]);
      if (mine !== latest) return;
      draw(status, refs);
      seen?.(status, refs);
      schedule(bars.hidden ? later : soon);
    } catch (error) {
      if (mine !== latest || signal.aborted) return;
      redrawIfChanged(summary, notShown(error, refresh));
      bars.hidden = true;
      if (!(error instanceof ApiError && error.status === 403)) schedule(error instanceof ApiError && error.unreachable ? soon : later);
    }
  }

  queue.addEventListener("idle", refresh, { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
  refresh();
  return { element: h("div", { class: "stack" }, summary, bars, skipped), refresh };
}
