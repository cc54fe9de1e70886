// The nodes of a cluster, and which of them holds each scope.

import { api } from "./api.js";
import { fill, h, wideTable } from "./dom.js";

/**
 * @typedef {object} Cluster
 * @property {{name: string, url: string, self: boolean, state: string, differs: string[]}[]} nodes
 * @property {{scope: string, owner: string, replicas: string[]}[]} scopes
 * @property {string} [trouble]
 */

/** The most scopes that one request may place. */
const shown = 100;

/** Milliseconds between two listings of the scopes, which ask the bucket. */
const listEvery = 30_000;

/**
 * @param {Cluster} cluster
 * @param {boolean} more there are other scopes
 */
function describe({ nodes, scopes, trouble }, more) {
  return [
    h("h2", {}, "Cluster"),
    trouble && h("p", { class: "failure", role: "alert" }, `This node is not registered: ${trouble}.`),
    wideTable(["Node", "Address", "State", "Differs from this node in"],
      nodes.map((n) => [n.self ? `${n.name} (this one)` : n.name, n.url, n.state, n.differs.join(", ") || "Nothing"])),
    scopes.length > 0 && wideTable(["Scope", "Owner", "Read replicas"], scopes.map((p) => [p.scope, p.owner, p.replicas.join(", ") || "None"])),
    more && h("p", { class: "muted small" }, `These are the first ${shown} scopes. For another, run `, h("code", {}, "searchd status --cluster --scope NAME"), "."),
  ];
}

/** Makes a section that stays hidden outside a cluster. */
export function clusterView() {
  const element = h("section", { class: "stack cluster", hidden: true });
  /** @type {{scopes: string[], next?: string | null}} */
  let page = { scopes: [] };
  let listed = -Infinity, last = "", alone = false;

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    if (alone) return;
    /** @type {Cluster} */
    const cluster = await api("/v1/_cluster", { query: { scopes: page.scopes.join(",") }, signal });
    element.hidden = alone = cluster.nodes.length === 0;
    if (!alone && performance.now() - listed > listEvery) {
      listed = performance.now();
      // The nodes matter most while the bucket is out of reach, so this is not waited for.
      api("/v1", { query: { limit: shown } }).then((answer) => (page = answer), () => undefined);
    }
    // Drawing the same again would undo a selection.
    const now = JSON.stringify([cluster.nodes, cluster.scopes, cluster.trouble]);
    if (now !== last) fill(element, describe(cluster, Boolean(page.next)));
    last = now;
  }
  return { element, refresh };
}
