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
