// The place where files are dropped or chosen.

import { h, onDrop } from "./dom.js";
import { addFiles } from "./queue.js";
import { report } from "./report.js";

/** @typedef {[source: string, file: File | Error]} Named */

/**
 * Lists the files at or under an entry, but for the hidden ones in a folder.
 * What cannot be opened is listed with its error, and costs no other file.
 * @param {FileSystemEntry} entry
 * @returns {Promise<Named[]>}
 */
async function walk(entry) {
  const path = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [[path, await new Promise((ok, fail) => /** @type {FileSystemFileEntry} */ (entry).file(ok, fail))]];
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    const found = [];
    for (;;) {
      /** @type {FileSystemEntry[]} */
      const batch = await new Promise((ok, fail) => reader.readEntries(ok, fail));
      if (batch.length === 0) return found.flat();
      for (const child of batch) if (!child.name.startsWith(".")) found.push(await walk(child));
    }
  } catch (error) {
    return [[path, /** @type {Error} */ (error)]];
  }
}

/** @type {(files: Iterable<File>) => Promise<Named[]>} */
const named = async (files) => [...files].map((file) => [file.name, file]);

/** @param {DataTransfer} dropped */
async function filesOf(dropped) {
  const entries = [...dropped.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.length ? (await Promise.all(entries.map(walk))).flat() : named(dropped.files);
}

/**
 * Makes the place to drop files.
 * @param {() => import("./stored.js").Target | undefined} target where they go now, if anywhere
 * @param {...import("./dom.js").Child} more controls to show in it
 */
export function dropZone(target, ...more) {
  const picker = h("input", { type: "file", multiple: true, hidden: true });
  const nothing = h("p", { class: "danger small", role: "alert", hidden: true }, "That holds no files, or only hidden ones.");
  const zone = h("section", { class: "card add" },
    h("div", { class: "drop stack" },
      h("div", {}, h("h2", {}, "Drop files or folders here"), h("p", { class: "muted small" }, "Documents, spreadsheets, slides, books, mail, code, CSV, JSON or text. A file replaces the source of its name.")),
      h("div", { class: "row" }, more, h("button", { type: "button", class: "primary", onclick: () => picker.click() }, "Choose files"), picker),
      nothing));
  /** @param {Promise<Named[]>} listing */
  async function take(listing) {
    const to = target();
    if (!to) return;
    const added = await addFiles(to, listing);
    nothing.hidden = added > 0;
    report.scrollIntoView({ block: "nearest" });
  }
  picker.onchange = () => {
    take(named(picker.files ?? []));
    picker.value = "";
  };
  onDrop(zone, (dropped) => take(filesOf(dropped)));
  return zone;
}
