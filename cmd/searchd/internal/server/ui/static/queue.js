// The files that were dropped, which are indexed one after another.
// The queue outlives any view of it, so changing tabs loses nothing.

import { api, ApiError, checkSize, scoped, upload } from "./api.js";
import { isServed, isStored, namesakeFinder } from "./stored.js";

/**
 * @typedef {import("./stored.js").Target} Target
 * @typedef {{id_column?: string, title_column?: string, text_column?: string}} Columns
 * @typedef {{written: boolean, chunks: number, records?: number, deleted?: number, notes?: string[]}} Answer
 * @typedef {"waiting" | "sending" | "asking" | "new" | "replaced" | "unchanged" | "failed" | "stopped"} State
 *
 * @typedef {object} Drop is what the files of one drop share, so that it is asked for once.
 * @property {Target} target
 * @property {string[]} [served]
 * @property {(path: string) => string[]} [namesakesOf]
 *
 * @typedef {object} Item
 * @property {Drop} drop
 * @property {string} source
 * @property {File | Error} file an error if it could not be opened
 * @property {State} state
 * @property {number} sent how many of its bytes have left
 * @property {string[]} [namesakes] the stored files that it may be a new version of, once they have been looked for
 * @property {Columns} [columns]
 * @property {Answer} [answer]
 * @property {Error} [error]
 */

/** @type {Set<Item>} */
export const items = new Set();

/** Fires "change" with the items that changed or left as its detail, and "idle" when none is left to send. */
export const queue = new EventTarget();

/**
 * The last item that was sent under each name, whose columns the next one inherits.
 * @type {Map<string, Item>}
 */
const latest = new Map();
let running = false, foldersBeingListed = 0;

/** @param {Item} item */
export const isPending = ({ state }) => state === "waiting" || state === "sending";

/** @param {Item} item */
export const isIndexed = ({ state }) => state === "new" || state === "replaced" || state === "unchanged";

/** @param {Item} item */
export const goesToServedFile = ({ source, drop }) => isServed(source, drop.served);

/** @param {Item} item */
const keyOf = ({ drop: { target }, source }) => JSON.stringify([target.scope, target.ref ?? "main", source]);

/**
 * @param {Item[]} some
 * @param {Partial<Item>} [changes]
 */
function update(some, changes) {
  for (const item of some) Object.assign(item, changes);
  queue.dispatchEvent(new CustomEvent("change", { detail: some }));
}

/** @param {Item[]} some */
export function forget(some) {
  for (const item of some) items.delete(item);
  update(some);
}

/**
 * Lets an item take the place of the last one of its name.
 * @param {Item} item
 */
function supersede(item) {
  const key = keyOf(item), earlier = latest.get(key);
  latest.set(key, item);
  if (!earlier || earlier === item || keyOf(earlier) !== key) return;
  item.columns ??= earlier.columns;
  if (!isPending(earlier)) forget([earlier]);
}

/** @param {Item} item */
async function send(item) {
  const { drop, source, file } = item, { scope, ref } = drop.target;
  supersede(item);
  update([item], { state: "sending", sent: 0, answer: undefined, error: undefined });
  if (file instanceof Error) throw file;
  checkSize(file);
  drop.served ??= (await api(scoped(scope, "status"), { query: { ref } })).served ?? [];
  const stored = await isStored(drop.target, source);
  if (!stored && !item.namesakes) {
    drop.namesakesOf ??= await namesakeFinder(drop.target);
    item.namesakes = drop.namesakesOf(source);
    if (item.namesakes.length > 0) return update([item], { state: "asking" });
  }
  /** @type {Answer} */
  const answer = await upload(scoped(scope, "file"), { source, ref, embed: "later", ...item.columns }, file, (sent) => update([item], { sent }));
  update([item], { answer, state: !answer.written ? "unchanged" : stored ? "replaced" : "new" });
}

async function run() {
  if (running) return;
  running = true;
  for (let item; (item = [...items].find(({ state }) => state === "waiting")); ) {
    const { drop } = item;
    try {
      await send(item);
    } catch (thrown) {
      const error = /** @type {Error} */ (thrown);
      // Only these are about one file. Any other would refuse the rest of its drop too.
      if (!(error instanceof ApiError) || [400, 413, 422].includes(error.status)) update([item], { state: "failed", error });
      else update([...items].filter((other) => other.drop === drop && isPending(other)), { state: "stopped", error });
    }
  }
  running = false;
  queue.dispatchEvent(new Event("idle"));
}

/**
 * Has some items sent, for the first time or again.
 * @param {Item[]} some
 * @param {Partial<Item>} [changes]
 */
export function enqueue(some, changes) {
  for (const item of some) items.add(item);
  update(some, { ...changes, state: "waiting", sent: 0 });
  run();
}

/**
 * @param {Target} target
 * @param {Promise<[source: string, file: File | Error][]>} listing
 */
export async function addFiles(target, listing) {
  foldersBeingListed++;
  const files = await listing.finally(() => foldersBeingListed--), drop = { target };
  enqueue(files.map(([source, file]) => ({ drop, source, file, state: "waiting", sent: 0 })));
  return files.length;
}

/** Sends nothing after the file that is under way, which the server would finish anyway. */
export function stop() {
  update([...items].filter(({ state }) => state === "waiting"), { state: "stopped", error: undefined });
}

/** Leaves nothing for whoever signs in next. */
export function reset() {
  latest.clear();
  forget([...items]);
}

/** Reports whether leaving the page now would lose files that were dropped. */
export function hasUnsent() {
  return foldersBeingListed > 0 || [...items].some((item) => isPending(item) || item.state === "asking");
}
