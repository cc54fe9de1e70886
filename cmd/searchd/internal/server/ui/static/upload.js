// Indexing dropped or chosen files, one after another.

import { ApiError, checkSize, scoped, upload } from "./api.js";
import { failure, fill, h, onDrop } from "./dom.js";
import { count } from "./format.js";

/** @typedef {[source: string, file: File]} Named */
/** @typedef {{scope: string, ref?: string}} Target */

/**
 * Lists the files at or under an entry, but for the hidden ones in a folder.
 * @param {FileSystemEntry} entry
 * @returns {Promise<Named[]>}
 */
async function walk(entry) {
  if (entry.isFile) {
    return [[entry.fullPath.slice(1), await new Promise((ok, fail) => /** @type {FileSystemFileEntry} */ (entry).file(ok, fail))]];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((ok, fail) => reader.readEntries(ok, fail));
    if (batch.length === 0) return found.flat();
    for (const child of batch) if (!child.name.startsWith(".")) found.push(await walk(child));
  }
}

/** @type {(files: Iterable<File>) => Named[]} */
const named = (files) => [...files].map((file) => [file.name, file]);

/** @param {DataTransfer} dropped */
async function filesOf(dropped) {
  const entries = [...dropped.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.length ? (await Promise.all(entries.map(walk))).flat() : named(dropped.files);
}

/** @param {{written: boolean, chunks: number, records?: number}} answer */
function outcome({ written, chunks, records }) {
  if (!written) return "Unchanged";
  return (records ? `${count(records, "record")}, ` : "") + count(chunks, "chunk");
}

/**
 * @param {Target} target
 * @param {Named[]} files
 * @param {HTMLElement} report
 */
async function send({ scope, ref }, files, report) {
  // A byte is added for each file, so that empty ones move the bar too.
  const bar = h("progress", { max: files.reduce((sum, [, file]) => sum + file.size + 1, 0), value: 0, "aria-label": "Indexing" });
  const state = h("p", { role: "status" });
  const log = h("ul", { class: "uploads small", tabindex: 0, "aria-label": "Files" });
  fill(report, state, bar, log);
  let done = 0, indexed = 0;
  for (const [i, [source, file]] of files.entries()) {
    fill(state, `Indexing ${i + 1} of ${files.length}: ${source}`);
    try {
      checkSize(file);
      // The last half of a file's share stands for the server's work.
      const answer = await upload(scoped(scope, "file"), { source, ref }, file, (sent) => (bar.value = done + sent / 2));
      log.append(h("li", {}, h("code", {}, source), h("span", { class: "muted" }, outcome(answer))));
      indexed++;
    } catch (error) {
      // Only these are about one file. Any other would refuse the rest too.
      if (error instanceof ApiError && ![400, 413, 422].includes(error.status)) {
        report.append(failure(error));
        break;
      }
      log.prepend(h("li", {}, h("code", {}, source), h("span", { class: "danger" }, /** @type {Error} */ (error).message)));
    }
    bar.value = done += file.size + 1;
  }
  bar.remove();
  log.hidden = !log.firstChild;
  fill(state, `Indexed ${indexed} of ${count(files.length, "file")} into ${scope}.`);
}

/**
 * Makes the place to drop files.
 * @param {() => Target | undefined} target where they go now, if anywhere
 * @param {() => unknown} finished
 * @param {...import("./dom.js").Child} more controls to show in it
 */
export function dropZone(target, finished, ...more) {
  const report = h("div", { class: "stack report" });
  const picker = h("input", { type: "file", multiple: true, hidden: true });
  const zone = h("section", { class: "card stack add" },
    h("div", { class: "drop stack" },
      h("div", {}, h("h2", {}, "Drop files or folders here"), h("p", { class: "muted small" }, "Documents, spreadsheets, slides, books, mail, code, CSV, JSON or text. A file replaces the source of its name.")),
      h("div", { class: "row" }, more, h("button", { type: "button", class: "primary", onclick: () => picker.click() }, "Choose files"), picker)),
    report);
  /** @type {Promise<unknown>} */
  let queue = Promise.resolve();
  /** @param {Named[] | Promise<Named[]>} files */
  function take(files) {
    const to = target();
    if (to) queue = queue.then(async () => send(to, await files, report)).then(finished).catch((error) => fill(report, failure(error)));
  }
  picker.onchange = () => {
    take(named(picker.files ?? []));
    picker.value = "";
  };
  onDrop(zone, (dropped) => take(filesOf(dropped)));
  return zone;
}
