// The Search tab. The address holds its whole state: a control changes the
// address, and what is shown follows from that.

import { describe, unknownScope } from "./abilities.js";
import { address, link, noSource, refined, remember } from "./address.js";
import { api, scoped } from "./api.js";
import { controls } from "./controls.js";
import { failure, fill, h } from "./dom.js";
import { progress } from "./progress.js";
import { DamagedAddress, readSearch } from "./query.js";
import { redraw, redrawIfChanged } from "./redraw.js";
import { results } from "./results.js";
import { followSource } from "./source.js";
import { firstScopes, nextReading, unsettled, worthSearching } from "./waiting.js";

/** Milliseconds between the last key and the search. */
const pause = 90;

/**
 * "/" goes to the box, and the arrows go from there through the hits.
 * @param {KeyboardEvent} event
 * @param {HTMLInputElement} box
 */
function shortcut(event, box) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog")) return;
  if (event.target instanceof HTMLInputElement && event.target.type === "date") return; // A date is typed with slashes.
  const stops = /** @type {HTMLElement[]} */ ([box, ...document.querySelectorAll(".hit .stop")]);
  const at = stops.indexOf(/** @type {HTMLElement} */ (event.target));
  const next = { "/": at !== 0 && box, ArrowDown: at >= 0 && stops[at + 1], ArrowUp: at > 0 && stops[at - 1] }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
  if (event.key === "/") box.select();
}

/**
 * Makes the search box, which puts what is typed in the address. A run of typing
 * is one step in the history, so that Back returns to what was there before it.
 * @param {(submitted: boolean) => void} changed
 * @param {AbortSignal} signal
 */
function searchBox(changed, signal) {
  const box = h("input", { type: "search", id: "q", placeholder: "Search", "aria-label": "Search", autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const form = h("form", { class: "box", role: "search" }, box, h("kbd", { "aria-hidden": "true" }, "/"));
  let timer = 0, beforeRun = "";

  /** @param {boolean} submitted */
  function typed(submitted) {
    clearTimeout(timer);
    timer = 0;
    if (signal.aborted) return;
    if (box.value !== (address().params.q ?? "")) {
      const next = refined({ q: box.value, like: "", like_section: "" });
      // A run that ends where it began would leave two equal steps in a row.
      if (beforeRun && next !== beforeRun) history.replaceState(null, "", next);
      else {
        beforeRun = location.hash;
        history.pushState(null, "", next);
      }
    }
    if (submitted) beforeRun = "";
    changed(submitted);
  }

  box.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(typed, pause, false);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    typed(true);
  };
  function follow() {
    beforeRun = "";
    if (!timer) box.value = address().params.q ?? "";
  }
  addEventListener("hashchange", follow, { signal });
  addEventListener("keydown", (event) => shortcut(event, box), { signal });
  follow();
  return { form, box };
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  /** @type {{scopes: string[]}} */
  let { scopes: names } = await api("/v1", { signal });
  if (names.length === 0 && !address().params.scope) names = await firstScopes(root, signal);
  if (signal.aborted) return;

  const { form, box } = searchBox((submitted) => (submitted ? again() : update()), signal);
  const options = h("div", { tabindex: -1 });
  const work = h("div", { class: "work", tabindex: -1 });
  const summary = h("p", { class: "summary muted small", role: "status" });
  const output = h("div", { class: "output", tabindex: -1 });
  fill(root, h("div", { class: "stack" }, form, options, work, summary, output));

  /** @type {import("./abilities.js").Scope | undefined} */
  let scope;
  let described = "", asked = "", place = "", running = new AbortController();
  const showSource = followSource(signal);

  async function update() {
    const { tab, params } = address();
    if (signal.aborted || (tab && tab !== "search")) return;
    const name = (params.scope ??= names.includes("default") ? "default" : names[0] ?? "default");
    history.replaceState(history.state, "", link("search", params));
    remember("search", { ...params, ...noSource });
    showSource(params);
    const question = link("search", { ...params, ...noSource });
    if (question === asked) return;
    asked = question;
    running.abort();
    const mine = (running = new AbortController()).signal;
    document.title = `${params.q || "Search"} · searchd`;
    output.ariaBusy = "true";
    const target = link("search", { scope: name, ref: params.ref });
    let shown, search = readSearch({ ref: params.ref }), known = described === target ? scope : undefined;
    try {
      known ??= await describe(name, mine);
      search = readSearch(params, known.keyed);
      shown = await results(known, search, mine);
    } catch (error) {
      shown = { summary: "", element: failure(error, error instanceof DamagedAddress ? undefined : again) };
      if (error instanceof DamagedAddress) shown.element.append(h("a", { href: target }, "Start afresh"));
    }
    if (mine.aborted) return;
    if (known !== scope) showWork(known?.status);
    scope = known;
    described = target;
    // Redrawing a menu would close it under the user's hand.
    redrawIfChanged(options, controls(known ?? unknownScope(name), names, search));
    redraw(output, shown.element);
    fill(summary, shown.summary);
    output.ariaBusy = "false";
    // A choice in the filters leaves them where they are, for the next one.
    const before = place;
    place = JSON.stringify([name, search.q, search.like, search.page]);
    if (place !== before) scrollTo(0, 0);
  }

  function again() {
    asked = described = "";
    return update();
  }

  /** @param {import("./facts.js").Status} [status] */
  function showWork(status) {
    const bars = status && progress(status);
    bars?.querySelector("details")?.setAttribute("data-key", "skipped");
    redraw(work, bars);
  }

  /** Keeps the bars and the hits up to date while the scope is being filled. */
  async function watch() {
    while (await nextReading(signal)) {
      const watched = scope;
      if (!watched?.status || !unsettled(watched.status)) continue;
      // A search reports a server that is gone, so a failed reading can just be skipped.
      const status = await api(scoped(watched.name, "status"), { signal }).catch(() => undefined);
      if (!status || watched !== scope) continue;
      showWork(status);
      const inUse = output.ariaBusy === "true" || !!output.querySelector("input:is([type=number], [type=date]):focus");
      if (!worthSearching(watched.status, status)) watched.status = status;
      else if (!inUse) await again();
    }
  }

  addEventListener("hashchange", update, { signal });
  signal.addEventListener("abort", () => running.abort());
  if (!document.activeElement?.closest("#tabs")) box.focus();
  watch();
  await update();
}
