// The Scopes tab: all the scopes, or one with its refs and sources.

import { address, changed, link } from "./address.js";
import { api, ApiError, ifForbidden, scoped } from "./api.js";
import { empty, failure, fill, h, modal, table } from "./dom.js";
import { facts } from "./facts.js";
import { whole } from "./format.js";
import { followSource } from "./source.js";
import { dropZone } from "./upload.js";

/** @typedef {import("./address.js").Params} Params */
/** @typedef {{name: string, kind: string, sources: number, version: number, behind: boolean, space: {model: string} | null}} Ref */

const scopesInPage = 12, sourcesInPage = 50;
/** Milliseconds between two readings of an open scope's status. */
const refresh = 5000;

const readOnly = () => h("p", { class: "muted" }, "Your key only reads. Adding or deleting sources takes one that writes.");

/**
 * Makes an element that shows what build returns, or its error, and a way to load it again.
 * @param {() => Promise<import("./dom.js").Child[]>} build
 */
function loaded(build) {
  const element = h("div", { class: "stack", tabindex: -1 }, h("p", { class: "muted" }, "Loading…"));
  let latest = 0;
  async function load() {
    const mine = ++latest;
    const children = await build().catch((error) => [
      error instanceof ApiError && error.status === 403 ? h("p", { class: "muted" }, `Not shown: ${error.message}.`) : failure(error, load)]);
    if (mine === latest) fill(element, children);
  }
  load();
  return { element, load };
}

/**
 * @param {string | undefined} after
 * @param {string | null} next
 */
function pager(after, next) {
  return !!(after || next) && h("nav", { class: "row pager", "aria-label": "Pages" },
    after && h("a", { class: "button", href: changed({ after: "" }) }, "First page"),
    next && h("a", { class: "button", href: changed({ after: next }) }, "Next"));
}

/**
 * @param {string} scope
 * @param {string | undefined} ref
 * @param {AbortSignal} signal
 */
function summary(scope, ref, signal) {
  return loaded(async () => {
    const [status, { refs }] = await Promise.all([api(scoped(scope, "status"), { query: { ref }, signal }), api(scoped(scope, "refs"), { signal })]);
    return [facts(status, refs)];
  });
}

/**
 * @param {Params} params
 * @param {boolean} writer
 * @param {AbortSignal} signal
 */
function allScopes({ after }, writer, signal) {
  const list = loaded(async () => {
    /** @type {{scopes: string[], next: string | null}} */
    const { scopes, next } = await api("/v1", { query: { after, limit: scopesInPage }, signal });
    if (scopes.length === 0) return [empty("No scopes yet", "A scope is an independent index. ", writer ? "Drop in files below to make the first." : "Your key covers none that exists.")];
    return [
      h("div", { class: "grid" }, scopes.map((scope) => h("section", { class: "card stack" },
        h("div", { class: "row spread" }, h("h2", {}, h("a", { href: link("scopes", { scope }) }, scope)),
          h("a", { class: "small", href: link("search", { scope }), "aria-label": `Search ${scope}` }, "Search")),
        summary(scope, undefined, signal).element))),
      pager(after, next),
    ];
  });
  const name = h("input", {
    name: "into", value: "default", size: 14, required: true, autocapitalize: "off", pattern: "[a-z0-9][a-z0-9_\\-]{0,127}",
    title: "Up to 128 of a-z, 0-9, _ and -, starting with a letter or a digit.",
  });
  const target = () => (name.reportValidity() ? { scope: name.value } : undefined);
  return [h("h1", {}, "Scopes"), list.element,
    writer ? dropZone(target, list.load, h("label", { class: "menu" }, h("span", {}, "Into scope"), name)) : readOnly()];
}

/**
 * @param {string} scope
 * @param {string} ref
 * @param {string} source
 * @param {() => unknown} deleted
 */
function confirmDelete(scope, ref, source, deleted) {
  const everywhere = h("input", { type: "checkbox" });
  const problem = h("div", { hidden: true });
  const cancel = h("button", { type: "button", autofocus: true }, "Cancel");
  const confirm = h("button", { type: "button", class: "primary danger" }, "Delete");
  const dialog = modal("confirm", "Delete a source",
    h("h2", {}, "Delete this source?"),
    h("p", {}, h("code", {}, source), ` will be removed from ${ref} of ${scope}. This cannot be undone.`),
    h("label", { class: "check" }, everywhere, "Also from every other branch and tag"),
    problem, h("div", { class: "row actions" }, cancel, confirm));
  cancel.onclick = () => dialog.close();
  confirm.onclick = async () => {
    try {
      await api(scoped(scope, "delete"), { query: { ref }, body: { source, everywhere: everywhere.checked || undefined } });
      dialog.close();
      deleted();
    } catch (error) {
      fill(problem, failure(error)).hidden = false;
    }
  };
}

/**
 * @param {string} scope
 * @param {Params} params
 * @param {boolean} writer
 * @param {AbortSignal} signal
 */
function oneScope(scope, { ref, after }, writer, signal) {
  const status = summary(scope, ref, signal);
  const refs = loaded(async () => {
    /** @type {Ref[]} */
    const all = (await api(scoped(scope, "refs"), { signal })).refs;
    return [table(["Name", "Kind", "Sources", "Version", "Space"], all.map((r) => [
      r.name === (ref ?? "main") ? h("strong", {}, r.name) : h("a", { href: link("scopes", { scope, ref: r.name }) }, r.name),
      r.kind + (r.behind ? ", behind" : ""), whole(r.sources), whole(r.version), r.space?.model ?? "Words only",
    ]))];
  });
  const sources = loaded(async () => {
    /** @type {{sources: {source: string, chunks: number}[], next: string | null}} */
    const page = await api(scoped(scope, "sources"), { query: { ref, after, limit: sourcesInPage }, signal });
    const rows = page.sources.map(({ source, chunks }) => [
      h("a", { href: changed({ source }) }, source),
      whole(chunks),
      writer && h("button", { type: "button", class: "quiet danger", "aria-label": `Delete ${source}`, onclick: () => confirmDelete(scope, ref ?? "main", source, deleted) }, "Delete"),
    ]);
    return [rows.length ? table(["Source", "Chunks", ""], rows) : empty("No sources here", writer && "Drop in files above to add some."), pager(after, page.next)];
  });
  const reload = () => Promise.all([status.load(), refs.load(), sources.load()]);
  function deleted() {
    sources.element.focus({ preventScroll: true });
    reload();
  }
  const timer = setInterval(() => document.hidden || status.load(), refresh);
  signal.addEventListener("abort", () => clearInterval(timer));
  return [
    h("div", { class: "row spread" },
      h("h1", {}, h("a", { href: link("scopes") }, "Scopes"), h("span", { class: "muted" }, " / "), scope, ref && h("span", { class: "muted" }, ` at ${ref}`)),
      h("a", { class: "button", href: link("search", { scope, ref }) }, "Search this scope")),
    h("div", { class: "columns" }, h("section", { class: "card" }, status.element), h("section", { class: "card stack" }, h("h2", {}, "Refs"), refs.element)),
    writer ? dropZone(() => ({ scope, ref }), reload) : readOnly(),
    h("section", { class: "card stack sources" }, h("h2", {}, "Sources"), sources.element),
  ];
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  // Exactly the keys that may write may list the plugins, and asking changes nothing.
  const writer = !!(await api("/v1/_plugins", { signal }).catch(ifForbidden));
  const showSource = followSource(signal);
  let shown = "", view = new AbortController();
  function update() {
    const { tab, params } = address();
    if (tab !== "scopes") return;
    const wanted = link("scopes", { ...params, source: "" });
    if (wanted !== shown) {
      shown = wanted;
      view.abort();
      view = new AbortController();
      fill(root, h("div", { class: "stack" }, params.scope ? oneScope(params.scope, params, writer, view.signal) : allScopes(params, writer, view.signal)));
    }
    showSource(params);
  }
  addEventListener("hashchange", update, { signal });
  signal.addEventListener("abort", () => view.abort());
  update();
}
