// Asking before a source, or a whole file of them, is deleted.

import { api, scoped } from "./api.js";
import { failure, fill, h, modal } from "./dom.js";
import { fileOf } from "./stored.js";

/**
 * @param {import("./stored.js").Target} target
 * @param {string} source
 * @param {{hasParts: boolean, served: boolean}} file whether the source's file has records or attachments, and whether the server watches it
 * @param {(count: number) => unknown} deleted
 */
export function confirmDelete({ scope, ref }, source, { hasParts, served }, deleted) {
  const file = fileOf(source);
  const wholeFile = h("input", { type: "checkbox", name: "whole" });
  const everywhere = h("input", { type: "checkbox", name: "everywhere" });
  const problem = h("div", { hidden: true });
  const cancel = h("button", { type: "button", autofocus: true }, "Cancel");
  const confirm = h("button", { type: "button", class: "primary danger" }, "Delete");
  const title = h("h2"), subject = h("span");
  function describe() {
    fill(title, wholeFile.checked ? "Delete this file?" : "Delete this source?");
    fill(subject, wholeFile.checked && "Every source of ", h("code", {}, wholeFile.checked ? file : source));
  }
  describe();
  const dialog = modal("confirm", "Delete a source", title,
    h("p", {}, subject, ` will be removed from ${ref ?? "main"} of ${scope}.`, !served && " This cannot be undone."),
    served && h("div", { class: "failure" }, h("strong", {}, "It will return"),
      h("p", {}, "The server watches this file, and will index it again. To be rid of it, remove it from the server's disk, or leave it out with ", h("code", {}, "--exclude"), ".")),
    hasParts && h("label", { class: "check" }, wholeFile, h("span", {}, "All of ", h("code", {}, file), ", with every record or attachment")),
    h("label", { class: "check" }, everywhere, "Also from every other branch and tag"),
    problem, h("div", { class: "row actions" }, cancel, confirm));
  wholeFile.onchange = describe;
  cancel.onclick = () => dialog.close();
  confirm.onclick = async () => {
    const which = wholeFile.checked ? { filter: { $or: [{ $source: file }, { $source: { $prefix: `${file}#` } }] } } : { source };
    try {
      const answer = await api(scoped(scope, "delete"), { query: { ref }, body: { ...which, everywhere: everywhere.checked || undefined } });
      dialog.close();
      deleted(answer.count ?? Number(answer.deleted));
    } catch (error) {
      fill(problem, failure(error)).hidden = false;
    }
  };
}
