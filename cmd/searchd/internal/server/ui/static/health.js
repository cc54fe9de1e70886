// The Health tab: live plots of /metrics. The server keeps no history, so they
// start when the tab opens.

import { api, ApiError, apiText } from "./api.js";
import { clusterView } from "./cluster.js";
import { empty, failure, fill, h } from "./dom.js";
import { size } from "./format.js";
import { plot } from "./plot.js";
import { quantile, read } from "./samples.js";

/** Milliseconds between two readings. */
const interval = 1000;

/** @param {number} n */
const brief = (n) => n.toLocaleString("en", { maximumFractionDigits: n < 1 ? 2 : n < 100 ? 1 : 0 });

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  const rate = plot("Requests", ["All", "Shed or failed"], (n) => `${brief(n)}/s`);
  const latency = plot("Search latency", ["Median", "99th percentile"], (seconds) => `${brief(1000 * seconds)} ms`);
  const memory = plot("Memory", ["Resident", "Go heap"], size);
  const state = h("span", { class: "badge", role: "status" });
  const problem = h("div", { hidden: true });
  const cluster = clusterView();
  const view = h("div", { class: "stack" }, h("div", { class: "row" }, h("h1", {}, "Health"), state), problem,
    h("div", { class: "columns" }, rate.element, latency.element, memory.element),
    h("p", { class: "muted small" }, "Read from ", h("code", {}, "/metrics"), " each second while this tab is open. Resident memory includes the mapped index, which the system can take back."),
    cluster.element);

  /** @type {{time: number, reading: import("./samples.js").Reading} | undefined} */
  let last;
  /** @param {string} text */
  const say = (text) => state.textContent === text || fill(state, text);

  async function sample() {
    const patient = { signal: AbortSignal.any([signal, AbortSignal.timeout(10 * interval)]) };
    const [text, { busy }] = await Promise.all([apiText("/metrics", patient), api("/healthz", patient)]);
    const time = performance.now(), reading = read(text);
    // Counters fall only when the server has started again.
    if (last && reading.requests >= last.reading.requests) {
      const seconds = (time - last.time) / 1000;
      rate.add(time, [(reading.requests - last.reading.requests) / seconds, (reading.failed - last.reading.failed) / seconds]);
      latency.add(time, [quantile(0.5, last.reading, reading), quantile(0.99, last.reading, reading)]);
    }
    memory.add(time, [reading.resident, reading.heap]);
    last = { time, reading };
    say(busy ? "Up, and tidying its storage" : "Up");
    await cluster.refresh(patient.signal);
  }

  while (!signal.aborted) {
    try {
      await sample();
      problem.hidden = true;
    } catch (error) {
      if (error instanceof ApiError && error.status === 403) {
        fill(root, empty("Health covers every scope", "Sign in with the server's token, or a key to all scopes, to see it."));
        return;
      }
      if (problem.hidden) fill(problem, failure(error instanceof ApiError ? error : new ApiError(0, ""))).hidden = false;
      say("No reading");
      last = undefined;
      for (const { add } of [rate, latency, memory]) add(performance.now(), [NaN, NaN]);
    }
    if (!view.parentNode) fill(root, view);
    await new Promise((resolve) => setTimeout(resolve, interval));
  }
}
