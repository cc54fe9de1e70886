// What the token may do. No route says so, so this asks routes that change nothing.

import { api, ifForbidden, scoped, token } from "./api.js";

/**
 * @typedef {object} Rights
 * @property {boolean} read whole scopes, which a token with a filter may not
 * @property {boolean} write
 * @property {boolean} observe the server's metrics
 * @property {boolean} operate the server's plugins
 */

/**
 * Reports whether a list of plugins was given to an admin of all scopes, who alone sees their modules.
 * @param {{module: string}[]} plugins
 */
export const seenByOperator = (plugins) => plugins.some((plugin) => plugin.module);

async function mayRead() {
  const [scope] = (await api("/v1", { query: { limit: 1 } })).scopes;
  return !scope || !!(await api(scoped(scope, "refs")).catch(ifForbidden));
}

/** @returns {Promise<Rights>} */
async function ask() {
  // Exactly the keys that may write may list the plugins.
  const listed = await api("/v1/_plugins").catch(ifForbidden);
  const write = !!listed, operate = write && seenByOperator(listed.plugins);
  const observe = operate || !!(await api("/v1/_cluster").catch(ifForbidden));
  return { read: write || observe || (await mayRead()), write, observe, operate };
}

/** @type {{token: string, answer: Promise<Rights>} | undefined} */
let known;

/** Returns the token's rights. It asks once for each token, and again after a failure. */
export function rights() {
  if (known?.token !== token()) {
    const mine = (known = { token: token(), answer: ask() });
    mine.answer.catch(() => known === mine && (known = undefined));
  }
  return known.answer;
}
