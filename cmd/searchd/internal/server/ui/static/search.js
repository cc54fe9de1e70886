// The Search tab. The address holds its whole state: a control changes the
// address, and what is shown follows from that.

import { address, changed, link } from "./address.js";
import { api, ifForbidden, scoped } from "./api.js";
import { empty, failure, fill, h, menu } from "./dom.js";
import { results } from "./results.js";
import { followSource } from "./source.js";

/** @typedef {import("./address.js").Params} Params */

/**
 * What is known of a scope. A token with a filter may search one and learn no more.
 * @typedef {{name: string, refs: string[], status?: import("./facts.js").Status}} Scope
 */

/** Milliseconds between the last key and the search. */
const pause = 90;

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Promise<Scope>}
 */
async function describe(name, signal) {
  /** @param {string} route */
  const ifAllowed = (route) => api(scoped(name, route), { signal }).catch(ifForbidden);
  const [status, listed] = await Promise.all([ifAllowed("status"), ifAllowed("refs")]);
  return { name, status, refs: listed?.refs.map((/** @type {{name: string}} */ ref) => ref.name) ?? [] };
}

/**
 * @param {Scope} scope
 * @param {string[]} names of the scopes to offer
 * @param {Params} params
 * @param {(changes: Params) => void} go
 */
function controls(scope, names, { ref = "main", mode = "", compare = "", typos }, go) {
  const others = scope.refs.filter((name) => name !== ref);
  /** @type {[string, string][]} */
  const rivals = others.map((name) => [`ref:${name}`, `${ref} and ${name}`]);
  return [
    menu("Scope", [...new Set([...names, scope.name])], scope.name, (name) => go({ scope: name, ref: "", only: "", compare: compare === "modes" ? compare : "" })),
    others.length > 0 && menu("Ref", [...new Set([...scope.refs, ref])], ref, (name) => go({ ref: name, compare: compare === `ref:${name}` ? `ref:${ref}` : compare })),
    compare !== "modes" && menu("Mode", [["", "Hybrid"], ["lexical", "Lexical"], ["semantic", "Semantic"]], mode, (value) => go({ mode: value })),
    menu("Compare", [["", "Off"], ["modes", "The three modes"], ...rivals], compare, (value) => go({ compare: value })),
    !scope.status?.key_id && h("label", { class: "check small muted" },
      h("input", { type: "checkbox", name: "typos", checked: !!typos, onchange: (event) => go({ typos: event.target.checked ? "1" : "" }) }), "Allow typos"),
  ];
}

/**
 * Replaces an element's children, and keeps the keyboard's place among them.
 * @param {HTMLElement} element
 * @param {import("./dom.js").Child[]} children
 */
function refill(element, children) {
  const active = document.activeElement;
  const had = element.contains(active);
  fill(element, children);
  if (!had) return;
  const name = active?.getAttribute("name");
  const same = name && element.querySelector(`[name="${CSS.escape(name)}"]`);
  (same instanceof HTMLElement ? same : element).focus({ preventScroll: true });
}

/**
 * "/" goes to the box, and the arrows go from there through the hits.
 * @param {KeyboardEvent} event
 * @param {HTMLInputElement} box
 */
function shortcut(event, box) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog")) return;
  const stops = /** @type {HTMLElement[]} */ ([box, ...document.querySelectorAll(".hit h3 a")]);
  const at = stops.indexOf(/** @type {HTMLElement} */ (event.target));
  const next = { "/": at !== 0 && box, ArrowDown: at >= 0 && stops[at + 1], ArrowUp: at > 0 && stops[at - 1] }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
  if (event.key === "/") box.select();
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  /** @type {{scopes: string[]}} */
  const { scopes: names } = await api("/v1", { signal });
  if (names.length === 0 && !address().params.scope) {
    fill(root, empty("Nothing to search yet", "There is no scope that you can read. ",
      h("a", { href: link("scopes") }, "Drop in some files"), ", or run ", h("code", {}, "searchd index FOLDER"), "."));
    return;
  }
  const box = h("input", { type: "search", id: "q", placeholder: "Search", "aria-label": "Search", autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const options = h("div", { class: "row", tabindex: -1 });
  const summary = h("p", { class: "summary muted small", role: "status" });
  const output = h("div", { class: "output", tabindex: -1 });
  const form = h("form", { class: "box", role: "search" }, box, h("kbd", { "aria-hidden": "true" }, "/"));
  fill(root, h("div", { class: "stack" }, form, h("div", { class: "row spread" }, options, summary), output));

  /** @type {Scope | undefined} */
  let scope;
  let asked = "", drawn = "", timer = 0, running = new AbortController();
  const showSource = followSource(signal);

  /** @param {Params} changes */
  const go = (changes) => location.assign(changed({ ...changes, page: "" }));

  async function update() {
    const { tab, params } = address();
    if (signal.aborted || (tab && tab !== "search")) return;
    const name = (params.scope ??= names.includes("default") ? "default" : names[0]);
    history.replaceState(null, "", link("search", params));
    showSource(params);
    const question = link("search", { ...params, source: "", section: "", in: "" });
    if (question === asked) return;
    asked = question;
    running.abort();
    const mine = (running = new AbortController()).signal;
    if (!timer && box.value !== (params.q ?? "")) box.value = params.q ?? "";
    document.title = `${params.q || "Search"} · searchd`;
    output.ariaBusy = "true";
    let shown, known = scope?.name === name && scope.status?.exists !== false ? scope : undefined;
    try {
      scope = known ??= await describe(name, mine);
      shown = await results(known, params, mine);
    } catch (error) {
      shown = { summary: "", element: failure(error, again) };
    }
    if (mine.aborted) return;
    // Redrawing a menu would close it under the user's hand.
    const choices = JSON.stringify([name, known?.refs, params.ref, params.mode, params.compare, params.typos]);
    if (choices !== drawn) refill(options, controls(known ?? { name, refs: [] }, names, params, go));
    drawn = choices;
    refill(output, [shown.element]);
    fill(summary, shown.summary);
    output.ariaBusy = "false";
    scrollTo(0, 0);
  }

  function again() {
    asked = "";
    scope = undefined;
    update();
  }

  function typed() {
    clearTimeout(timer);
    timer = 0;
    if (!signal.aborted) history.replaceState(null, "", changed({ q: box.value, page: "" }));
  }

  box.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => (typed(), update()), pause);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    typed();
    again();
  };
  addEventListener("hashchange", update, { signal });
  addEventListener("keydown", (event) => shortcut(event, box), { signal });
  signal.addEventListener("abort", () => running.abort());
  if (!document.activeElement?.closest("#tabs")) box.focus();
  await update();
}
