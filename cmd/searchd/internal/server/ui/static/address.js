// The page's state lives in the fragment, as in #/search?q=tea, so that an
// address can be shared and the words in it reach no log.

import { queryString } from "./api.js";

/** @typedef {Record<string, string | undefined>} Params */

/** @returns {{tab: string, params: Params}} */
export function address() {
  const [, tab = "", query = ""] = /^#\/([^?]*)\??(.*)/.exec(location.hash) ?? [];
  return { tab, params: Object.fromEntries(new URLSearchParams(query)) };
}

/**
 * @param {string} tab
 * @param {Params} [params]
 */
export function link(tab, params = {}) {
  return `#/${tab}${queryString(params)}`;
}

/**
 * Returns the present address with some parameters changed.
 * @param {Params} changes
 */
export function changed(changes) {
  const { tab, params } = address();
  return link(tab || "search", { ...params, ...changes });
}

/** The changes that close the source panel. */
export const noSource = { source: "", section: "", chunk: "", in: "" };

/**
 * Returns the address of a changed search, which starts at its first page with no source open.
 * @param {Params} changes
 */
export function refined(changes) {
  return changed({ page: "", ...noSource, ...changes });
}

/** @type {Map<string, string>} */
const remembered = new Map();

/**
 * Makes a tab's link lead to where the user now is in it.
 * @param {string} tab
 * @param {Params} params
 */
export function remember(tab, params) {
  remembered.set(tab, link(tab, params));
  document.querySelector("#tabs [aria-current]")?.setAttribute("href", resume(tab));
}

/**
 * Returns the address at which the user left a tab.
 * @param {string} tab
 */
export function resume(tab) {
  return remembered.get(tab) ?? link(tab);
}
