// What has become of each dropped file.

import { link } from "./address.js";
import { askColumns, mayHoldRecords } from "./columns.js";
import { failure, fill, h } from "./dom.js";
import { count, whole } from "./format.js";
import { enqueue, forget, goesToServedFile, isIndexed, isPending, items, queue, stop } from "./queue.js";
import { redrawIfChanged } from "./redraw.js";

/** @typedef {import("./queue.js").Item} Item */

/** @type {Record<import("./queue.js").State, string>} */
const stateNames = {
  waiting: "Waiting", sending: "Indexing", new: "New", replaced: "Replaced", unchanged: "Unchanged",
  asking: "Waiting for you", failed: "Failed", stopped: "Not sent",
};

/** A row offers to replace at most this many files. */
const mostOffers = 8;

const inState = (/** @type {string} */ state) => [...items].filter((item) => item.state === state);
const unambiguous = () => inState("asking").filter(({ namesakes }) => namesakes?.length === 1);

const state = h("p", { role: "status", tabindex: -1 });
const bar = h("progress", { "aria-label": "Indexing" });
const problem = h("div");
const list = h("ul", { class: "uploads small", tabindex: 0, "aria-label": "Files" });
const buttons = {
  replace: action("Replace all that match one file", () => unambiguous().forEach((item) => enqueue([item], { source: item.namesakes?.[0] }))),
  resume: action("Send the rest", () => enqueue(inState("stopped"))),
  stop: action("Stop", stop),
  clear: action("Clear", () => forget([...items])),
};

/** The report is one element, which each view of the Scopes tab takes in. */
export const report = h("section", { class: "card stack report", "aria-label": "Dropped files", hidden: true },
  h("div", { class: "row spread" }, state, h("div", { class: "row actions" }, Object.values(buttons))), bar, problem, list);

/** Tells the other tabs of files that are under way or have gone wrong. */
export const reminder = h("a", { class: "badge reminder", hidden: true });

/** @type {Map<Item, HTMLElement>} */
const rows = new Map();

/**
 * Makes a button that goes away once it is used, and so hands the focus on.
 * @param {string} text
 * @param {() => unknown} act
 */
function action(text, act) {
  const onclick = () => {
    state.focus({ preventScroll: true });
    act();
  };
  return h("button", { type: "button", onclick }, text);
}

/** @param {Item} item */
function outcome({ state, source, answer }) {
  if (!answer?.written) return stateNames[state];
  const { records, deleted, chunks } = answer;
  const parts = [
    records ? count(records, "record") : mayHoldRecords(source) && "one text and no records",
    chunks && count(chunks, "chunk"),
    deleted && `${count(deleted, "source")} removed`,
  ];
  return `${stateNames[state]}: ${parts.filter(Boolean).join(", ") || "no text"}`;
}

/** @param {Item} item */
function offer(item) {
  const { namesakes = [] } = item;
  return [
    h("p", {}, `The scope has ${namesakes.length === 1 ? "a file" : count(namesakes.length, "file")} of this name in another folder.`),
    h("div", { class: "row" },
      namesakes.slice(0, mostOffers).map((source) => action(`Replace ${source}`, () => enqueue([item], { source }))),
      action("Add as new", () => enqueue([item])), action("Leave out", () => forget([item]))),
  ];
}

/** @param {Item} item */
function details(item) {
  const { state, source, file, answer, error } = item;
  if (state === "asking") return offer(item);
  if (state !== "failed" && !isIndexed(item)) return [];
  const nameColumns = async () => {
    const columns = await askColumns(source, /** @type {File} */ (file), item.columns);
    if (!columns) return;
    list.focus({ preventScroll: true });
    enqueue([item], { columns });
  };
  return [
    error && h("p", { class: "danger" }, error.message),
    ...(answer?.notes ?? []).map((note) => h("p", { class: "note muted" }, note)),
    answer && goesToServedFile(item) && h("p", { class: "danger" }, "The server watches this name on its own disk, and will undo this upload. Change the file there."),
    file instanceof File && mayHoldRecords(source) && h("div", { class: "row" },
      h("button", { type: "button", "aria-label": `Name the columns of ${source}`, onclick: nameColumns }, "Name the columns")),
  ];
}

/** @param {Item} item */
function drawRow(item) {
  if (!items.has(item)) {
    rows.get(item)?.remove();
    rows.delete(item);
    return;
  }
  const row = rows.get(item) ?? list.appendChild(h("li"));
  rows.set(item, row);
  redrawIfChanged(row, h("div", { class: "row spread" }, h("code", {}, item.source), h("span", { class: "outcome muted" }, outcome(item))), details(item));
  if (item.state === "failed" || item.state === "asking") list.prepend(row);
}

/** @param {Item[]} all */
function conclusion(all) {
  const scopes = new Set(all.map(({ drop: { target } }) => target.scope));
  const tally = Object.entries(stateNames).flatMap(([state, name]) => {
    const { length } = inState(state);
    return length > 0 ? `${whole(length)} ${name.toLowerCase()}` : [];
  });
  return `Indexed ${whole(all.filter(isIndexed).length)} of ${count(all.length, "file")} into ${[...scopes].join(", ")}. ${tally.join(", ")}.`;
}

/** @param {Item[]} all */
function drawBar(all) {
  // A byte is added for each file, so that empty ones move the bar too.
  const share = (/** @type {Item} */ { file }) => 1 + (file instanceof File ? file.size : 0);
  bar.max = all.reduce((sum, item) => sum + share(item), 0);
  // The last half of a file's share stands for the server's work.
  bar.value = all.reduce((sum, item) => sum + (isPending(item) ? item.sent / 2 : share(item)), 0);
}

function drawSummary() {
  const all = [...items], pending = all.filter(isPending), stopped = inState("stopped");
  const busy = pending.length > 0, unindexed = all.filter((item) => !isIndexed(item));
  report.hidden = all.length === 0;
  bar.hidden = buttons.stop.hidden = !busy;
  buttons.clear.hidden = busy;
  buttons.resume.hidden = stopped.length === 0;
  buttons.replace.hidden = unambiguous().length < 2;
  reminder.hidden = unindexed.length === 0;
  if (report.hidden) return;

  const place = `Indexing ${whole(all.length - pending.length + 1)} of ${whole(all.length)}`;
  redrawIfChanged(state, busy ? `${place}: ${(inState("sending")[0] ?? pending[0]).source}` : conclusion(all));
  drawBar(all);
  const error = stopped.find((item) => item.error)?.error;
  redrawIfChanged(problem, error && failure(error)).hidden = !error;
  fill(reminder, busy ? place : `${count(unindexed.length, "file")} not indexed`).href = link("scopes", unindexed[0]?.drop.target);
}

queue.addEventListener("change", (event) => {
  /** @type {CustomEvent<Item[]>} */ (event).detail.forEach(drawRow);
  drawSummary();
});
