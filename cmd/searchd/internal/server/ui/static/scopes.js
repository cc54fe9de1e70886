// The Scopes tab: all the scopes, or one with its refs, settings and sources.

import { address, changed, link } from "./address.js";
import { api, scoped } from "./api.js";
import { confirmDelete } from "./delete.js";
import { empty, fill, h, table, wideTable } from "./dom.js";
import { count, whole } from "./format.js";
import { loaded } from "./loaded.js";
import { queue } from "./queue.js";
import { redrawIfChanged } from "./redraw.js";
import { report } from "./report.js";
import { rights } from "./rights.js";
import { settingsView } from "./settings.js";
import { followSource } from "./source.js";
import { statusView } from "./status.js";
import { fileOf, isServed } from "./stored.js";
import { dropZone } from "./upload.js";

/**
 * @typedef {import("./address.js").Params} Params
 * @typedef {import("./facts.js").Status} Status
 * @typedef {import("./status.js").Ref} Ref
 */

const scopesInPage = 12, sourcesInPage = 50;

const keyOnlyReads = "Your key only reads. Changing sources or settings takes one that writes.";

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
 * @param {AbortSignal} signal
 */
function scopeCard(scope, signal) {
  return h("section", { class: "card stack" },
    h("div", { class: "row spread" }, h("h2", {}, h("a", { href: link("scopes", { scope }) }, scope)),
      h("a", { class: "small", href: link("search", { scope }), "aria-label": `Search ${scope}` }, "Search")),
    statusView({ scope }, signal).element);
}

/**
 * @param {Params} params
 * @param {boolean} writer
 * @param {AbortSignal} signal
 */
function allScopes({ after }, writer, signal) {
  /**
   * A card keeps itself up to date, so it is made once.
   * @type {Map<string, HTMLElement>}
   */
  const cards = new Map();
  let timer = 0;
  const list = loaded(signal, async () => {
    clearTimeout(timer);
    /** @type {{scopes: string[], next: string | null}} */
    const { scopes, next } = await api("/v1", { query: { after, limit: scopesInPage }, signal });
    if (scopes.length === 0) {
      // A served folder makes its scope only with its first commit.
      timer = setTimeout(list.load, 2000);
      return [empty("No scopes yet", "A scope is an independent index. ", writer ? "Drop in files below to make the first." : "Your key covers none that exists.")];
    }
    for (const scope of scopes) if (!cards.has(scope)) cards.set(scope, scopeCard(scope, signal));
    return [h("div", { class: "grid" }, scopes.map((scope) => cards.get(scope))), pager(after, next)];
  });
  list.load();
  queue.addEventListener("idle", list.load, { signal });
  const name = h("input", {
    name: "into", value: "default", size: 14, required: true, autocapitalize: "off", pattern: "[a-z0-9][a-z0-9_\\-]{0,127}",
    title: "Up to 128 of a-z, 0-9, _ and -, starting with a letter or a digit.",
  });
  const target = () => (name.reportValidity() ? { scope: name.value } : undefined);
  return [h("h1", {}, "Scopes"), list.element,
    writer ? dropZone(target, h("label", { class: "menu" }, h("span", {}, "Into scope"), name)) : h("p", { class: "muted" }, keyOnlyReads), report];
}

/**
 * Says why nothing can be written here, or returns "".
 * @param {boolean} writer
 * @param {Status} status
 * @param {Ref} [ref]
 */
function whyReadOnly(writer, status, ref) {
  if (!writer) return keyOnlyReads;
  if (status.coverage) return "This scope follows a feed, which alone writes to it.";
  return ref?.kind === "tag" ? "A tag never changes. Open a branch to add or delete sources." : "";
}

/**
 * @param {string} scope
 * @param {string} shown the ref that is open
 * @param {Ref[]} refs
 */
function refsTable(scope, shown, refs) {
  if (refs.length === 0) return h("p", { class: "muted" }, "None yet.");
  return wideTable(["Name", "Kind", "Sources", "Version", "Space"], refs.map((r) => [
    r.name === shown ? h("strong", {}, r.name) : h("a", { href: link("scopes", { scope, ref: r.name }) }, r.name),
    r.kind + (r.behind ? ", behind" : ""), whole(r.sources), whole(r.version), r.space?.model ?? "Words only",
  ]));
}

/**
 * Makes the card that lists a page of sources. Its update takes each status that shows a change.
 * @param {import("./stored.js").Target} target
 * @param {string | undefined} after
 * @param {AbortSignal} signal
 * @param {() => unknown} deleted
 */
function sourcesView(target, after, signal, deleted) {
  const outcome = h("span", { class: "muted small", role: "status" });
  /** @type {{sources: {source: string, chunks: number}[], next: string | null}} */
  let page = { sources: [], next: null };
  /** @type {string[] | undefined} */
  let served;
  let writable = false;

  /** @param {string} source */
  function ask(source) {
    const hasParts = page.sources.some((other) => other.source.startsWith(`${fileOf(source)}#`));
    confirmDelete(target, source, { hasParts, served: isServed(source, served) }, (n) => {
      fill(outcome, `Deleted ${count(n, "source")}.`);
      list.element.focus({ preventScroll: true });
      deleted();
    });
  }
  const list = loaded(signal, async () => {
    page = await api(scoped(target.scope, "sources"), { query: { ref: target.ref, after, limit: sourcesInPage }, signal });
    const rows = page.sources.map(({ source, chunks }) => [
      h("a", { href: changed({ source }) }, source),
      whole(chunks),
      writable && h("button", { type: "button", class: "quiet danger", "aria-label": `Delete ${source}`, onclick: () => ask(source) }, "Delete"),
    ]);
    return [rows.length ? table(["Source", "Chunks", ""], rows) : empty("No sources here", writable && "Drop in files above to add some."), pager(after, page.next)];
  });

  /** @type {(status: Status, mayWrite: boolean) => void} */
  const update = (status, mayWrite) => {
    served = status.served;
    writable = mayWrite;
    list.load();
  };
  return { element: h("section", { class: "card stack sources" }, h("div", { class: "row spread" }, h("h2", {}, "Sources"), outcome), list.element), update };
}

/**
 * @param {string} scope
 * @param {Params} params
 * @param {boolean} writer
 * @param {AbortSignal} signal
 */
function oneScope(scope, { ref, after }, writer, signal) {
  const target = { scope, ref }, refName = ref ?? "main";
  const summary = statusView(target, signal, seen);
  const settings = settingsView(target, signal, summary.refresh);
  const sources = sourcesView(target, after, signal, summary.refresh);
  const zone = dropZone(() => target), refusal = h("p", { class: "muted" });
  const refList = h("div", { tabindex: -1 }), refsCard = h("section", { class: "card stack refs", hidden: true }, h("h2", {}, "Refs"), refList);
  // Which controls can be used is known only with the first status.
  const rest = h("div", { class: "stack", hidden: true }, writer && zone, refusal, report, settings.element, sources.element);
  let last = "";

  /**
   * @param {Status} status
   * @param {Ref[]} refs
   */
  function seen(status, refs) {
    const why = whyReadOnly(writer, status, refs.find(({ name }) => name === refName));
    redrawIfChanged(refList, refsTable(scope, refName, refs));
    redrawIfChanged(refusal, why).hidden = !why;
    zone.hidden = !!why;
    rest.hidden = refsCard.hidden = false;
    const now = JSON.stringify([status.version, status.chunks, status.searchable, status.reindex?.state, status.served, why]);
    if (now === last) return;
    last = now;
    sources.update(status, !why);
    // Settings are stored for the whole scope, and are changed through main.
    settings.update(status, !why && refName === "main");
  }
  return [
    h("div", { class: "row spread" },
      h("h1", {}, h("a", { href: link("scopes") }, "Scopes"), h("span", { class: "muted" }, " / "), scope, ref && h("span", { class: "muted" }, ` at ${ref}`)),
      h("a", { class: "button", href: link("search", { scope, ref }) }, "Search this scope")),
    h("div", { class: "columns" }, h("section", { class: "card" }, summary.element), refsCard),
    rest,
  ];
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  const { write } = await rights();
  if (signal.aborted) return;
  const showSource = followSource(signal);
  let shown = "", view = new AbortController();
  function update() {
    const { tab, params } = address();
    if (tab !== "scopes") return;
    const wanted = link("scopes", { scope: params.scope, ref: params.ref, after: params.after });
    if (wanted !== shown) {
      shown = wanted;
      view.abort();
      view = new AbortController();
      fill(root, h("div", { class: "stack" }, params.scope ? oneScope(params.scope, params, write, view.signal) : allScopes(params, write, view.signal)));
    }
    showSource(params);
  }
  addEventListener("hashchange", update, { signal });
  signal.addEventListener("abort", () => view.abort());
  update();
}
