import { api } from "./api.js";
import { fill, table } from "./dom.js";

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  /** @type {{scopes: string[]}} */
  const { scopes } = await api("/v1", { signal });
  fill(root, table(["Scope"], scopes.map((name) => [name])));
}
