// Asking which columns give a file's records their id, title and text.

import { h, modal } from "./dom.js";
import { columnsOf } from "./header.js";

/** @typedef {import("./queue.js").Columns} Columns */

/** @type {[key: keyof Columns, label: string][]} */
const roles = [["id_column", "Id"], ["title_column", "Title"], ["text_column", "Text"]];

/** @param {string} name of a file */
export const mayHoldRecords = (name) => /\.(json|jsonl|ndjson|csv|tsv|xlsx|xlsm|xltx|ods|ots)(\.gz)?$/i.test(name);

/**
 * Returns the columns that the user names, or undefined if they cancel.
 * @param {string} source
 * @param {File} file
 * @param {Columns} [before]
 * @returns {Promise<Columns | undefined>}
 */
export async function askColumns(source, file, before = {}) {
  // A file that has changed on disk cannot be read any more, which sending it will say.
  const found = columnsOf(source, await file.slice(0, 64 << 10).text().catch(() => ""));
  const inputs = roles.map(([key]) => h("input", { name: key, value: before[key], list: "columns", placeholder: "By its usual names", autocapitalize: "off" }));
  const form = h("form", { class: "stack" },
    h("h2", {}, "Name the columns"),
    h("p", {}, "Each record of ", h("code", {}, source), " becomes a source, and its other columns become fields."),
    found.length > 0 && h("p", { class: "found muted small" }, `It seems to have: ${found.join(", ")}`),
    h("datalist", { id: "columns" }, found.map((value) => h("option", { value }))),
    roles.map(([, label], i) => h("label", { class: "field" }, label, inputs[i])),
    h("div", { class: "row actions" },
      h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
      h("button", { class: "primary" }, "Index again")));
  const dialog = modal("confirm", "Name the columns", form);
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(undefined));
    form.onsubmit = (event) => {
      event.preventDefault();
      dialog.close();
      resolve(Object.fromEntries(inputs.map((input) => [input.name, input.value.trim()])));
    };
  });
}
