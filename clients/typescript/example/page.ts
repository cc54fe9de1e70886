// A search box with facets. Text reaches the page only as text nodes, so no product can inject markup.
import { Client, pieces, type Answer, type Filter, type Hit, type Piece } from "searchd-client";

/** What the backend's /token answers with. The lifetime is in seconds. */
export interface Grant {
  url: string;
  scope: string;
  token: string;
  lifetime: number;
}

type FacetCount = NonNullable<Answer["facets"]>[string][number];

const box = document.getElementById("query") as HTMLInputElement;
const summary = document.getElementById("summary") as HTMLElement;
const sidebar = document.getElementById("facets") as HTMLElement;
const list = document.getElementById("hits") as HTMLElement;

const facets = ["brand", "category"].map((field) => ({ field, ticked: new Set<FacetCount["value"]>() }));
type Facet = (typeof facets)[number];

let connection: { client: Client; scope: string; renewAt: number } | undefined;
let latestSearch: AbortController | undefined;

async function connect(signal: AbortSignal): Promise<{ client: Client; scope: string }> {
  if (connection === undefined || Date.now() >= connection.renewAt) {
    const response = await fetch("/token", { signal });
    if (!response.ok) throw new Error(`the backend gave no token (status ${response.status})`);
    const { url, scope, token, lifetime } = (await response.json()) as Grant;
    // Renewing halfway through leaves time for a search and its retries.
    connection = { client: new Client({ url, token }), scope, renewAt: Date.now() + (lifetime * 1000) / 2 };
  }
  return connection;
}

function filterOf(chosen: Facet[]): Filter {
  return Object.fromEntries(chosen.filter(({ ticked }) => ticked.size > 0).map(({ field, ticked }) => [field, { $in: [...ticked] }]));
}

/** Gives the answer with the hits, and then one for each facet. */
async function search(signal: AbortSignal): Promise<Pick<Answer, "results" | "total" | "facets">[]> {
  const { client, scope } = await connect(signal);
  const words = { scope, q: box.value.trim() || null, mode: "lexical", match: "most", typos: true, prefix: true } as const;
  // A facet is counted without its own ticks, so that its other values stay on offer.
  const counts = facets.map((facet) => {
    const filter = filterOf(facets.filter((other) => other !== facet));
    return { ...words, filter, facets: [facet.field], limit: 1, bare: true };
  });
  const { answers } = await client.searches(
    { searches: [{ ...words, filter: filterOf(facets), count: true, include: ["highlights", "marks"] }, ...counts] },
    { signal },
  );
  return answers.map((answer) => {
    if ("error" in answer) throw new Error(answer.message);
    return answer;
  });
}

async function refresh(): Promise<void> {
  // Aborting also keeps a slow old answer from replacing a newer one.
  latestSearch?.abort();
  latestSearch = new AbortController();
  const { signal } = latestSearch;
  try {
    const [found, ...counted] = await search(signal);
    signal.throwIfAborted();
    summary.textContent = `${found?.total ?? 0} found`;
    list.replaceChildren(...(found?.results ?? []).map(showHit));
    const focused = document.activeElement?.id ?? "";
    sidebar.replaceChildren(...facets.map((facet, i) => showFacet(facet, counted[i]?.facets?.[facet.field] ?? [])));
    document.getElementById(focused)?.focus();
  } catch (error) {
    if (signal.aborted) return;
    summary.textContent = `The search failed: ${error instanceof Error ? error.message : String(error)}`;
    list.replaceChildren();
  }
}

function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, ...children: (Node | string)[]): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function showPiece({ text, marked }: Piece): Node | string {
  return marked ? element("mark", text) : text;
}

function showHit(hit: Hit): HTMLElement {
  const title = pieces(hit.title, hit.marks?.title).map(showPiece);
  const snippet = pieces(hit.snippet, hit.highlights).map(showPiece);
  return element("li", element("h2", ...title), element("p", ...snippet));
}

function showFacet({ field, ticked }: Facet, counts: FacetCount[]): HTMLElement {
  // A ticked value that matches nothing stays in view, or it could never be unticked.
  const unmatched = [...ticked].filter((value) => !counts.some((count) => count.value === value));
  const labels = [...counts, ...unmatched.map((value) => ({ value, count: 0 }))].map(({ value, count }) => {
    const tick = Object.assign(element("input"), { type: "checkbox", id: `${field}:${String(value)}`, checked: ticked.has(value) });
    tick.addEventListener("change", () => {
      if (tick.checked) ticked.add(value);
      else ticked.delete(value);
      void refresh();
    });
    return element("label", tick, ` ${String(value)} (${count})`);
  });
  return element("fieldset", element("legend", field), ...labels);
}

box.addEventListener("input", () => void refresh());
await refresh();
