// A part of a view that comes from the server.

import { ApiError, serverReturns } from "./api.js";
import { failure, h } from "./dom.js";
import { redrawIfChanged } from "./redraw.js";

/**
 * Shows why a part is missing. A refusal by the key's rights is no failure.
 * @param {unknown} error
 * @param {() => unknown} retry
 */
export function notShown(error, retry) {
  return error instanceof ApiError && error.status === 403 ? h("p", { class: "muted" }, `Not shown: ${error.message}.`) : failure(error, retry);
}

/**
 * Makes an element that shows what build returns, or its error, each time that load is called.
 * If the server is away, it loads again once that is back.
 * @param {AbortSignal} signal
 * @param {() => Promise<import("./dom.js").Child[]>} build
 */
export function loaded(signal, build) {
  const element = h("div", { class: "stack", tabindex: -1 }, h("p", { class: "muted" }, "Loading…"));
  let latest = 0;
  async function load() {
    const mine = ++latest;
    try {
      const children = await build();
      if (mine === latest) redrawIfChanged(element, children);
    } catch (error) {
      if (mine === latest) redrawIfChanged(element, notShown(error, load));
      if ((await serverReturns(error, signal)) && mine === latest) load();
    }
  }
  return { element, load };
}
