// Reading /metrics, and turning two readings into rates and quantiles.

/**
 * @typedef {object} Reading counters since the server started, and gauges
 * @property {number} requests
 * @property {number} failed those answered with 429 or 5xx
 * @property {Map<number, number>} searches how many took at most so many seconds
 * @property {number} resident bytes
 * @property {number} heap bytes
 */

/**
 * @param {string} text in Prometheus's text format
 * @returns {Reading}
 */
export function read(text) {
  /** @type {Reading} */
  const reading = { requests: 0, failed: 0, searches: new Map(), resident: NaN, heap: NaN };
  // Only a line feed ends a line. A label may hold the other characters that end one in JavaScript.
  for (const line of text.split("\n")) {
    const [, name, labels = "", written] = /^(\w+)(\{.*\})? (\S+)$/s.exec(line) ?? [];
    const pairs = [...labels.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/gs)];
    /** @param {string} key */
    const label = (key) => pairs.find((pair) => pair[1] === key)?.[2] ?? "";
    const value = Number(written);
    // Watching the server is not load on it.
    if (name === "searchd_requests_total" && !/\/(metrics|healthz|_cluster|_node)$/.test(label("route"))) {
      reading.requests += value;
      if (/^(429|5)/.test(label("status"))) reading.failed += value;
    } else if (name === "searchd_request_seconds_bucket" && label("route").endsWith("search")) {
      const bound = Number(label("le").replace("+Inf", "Infinity"));
      reading.searches.set(bound, (reading.searches.get(bound) ?? 0) + value);
    } else if (name === "process_resident_memory_bytes") {
      reading.resident = value;
    } else if (name === "go_memstats_heap_inuse_bytes") {
      reading.heap = value;
    }
  }
  return reading;
}

/**
 * Estimates a quantile, in seconds, of the searches between two readings, taking
 * those of a bucket to be spread evenly. It is NaN if there were none.
 * @param {number} q
 * @param {Reading} before
 * @param {Reading} after
 */
export function quantile(q, before, after) {
  /** @param {number} bound */
  const within = (bound) => (after.searches.get(bound) ?? 0) - (before.searches.get(bound) ?? 0);
  const wanted = q * within(Infinity);
  if (wanted <= 0) return NaN;
  let low = 0, below = 0;
  for (const bound of [...after.searches.keys()].sort((a, b) => a - b)) {
    if (bound === Infinity) break;
    if (within(bound) >= wanted) return low + ((bound - low) * (wanted - below)) / (within(bound) - below);
    [low, below] = [bound, within(bound)];
  }
  return low;
}
