// A scope's searchable fields and synonyms.

import { api, scoped } from "./api.js";
import { failure, fill, h } from "./dom.js";
import { effectView } from "./effect.js";
import { loaded } from "./loaded.js";
import { redrawIfChanged } from "./redraw.js";
import { formatSynonyms, parseSynonyms } from "./synonyms.js";

/** @typedef {{searchable?: Record<string, number>, synonyms?: string[][]}} Settings */

/**
 * Makes a row for each field, with its weight.
 * @param {Record<string, number>} searchable
 * @param {boolean} namesFixed
 */
function fieldRows(searchable, namesFixed) {
  const list = h("div", { class: "stack weights" });
  /** @param {[string, number]} field */
  function addRow([name, weight]) {
    const input = h("input", { name: "field", value: name, readonly: namesFixed, "aria-label": "Field", placeholder: "Field", autocapitalize: "off" });
    const remove = () => {
      row.remove();
      add.focus();
    };
    const row = list.appendChild(h("div", {}, input,
      h("input", { name: "weight", type: "number", value: weight, min: 0, max: 100, step: "any", required: true, "aria-label": `Weight of ${name || "the field"}` }),
      !namesFixed && h("button", { type: "button", class: "quiet", "aria-label": `Remove ${name || "the field"}`, onclick: remove }, "Remove")));
    return input;
  }
  const add = h("button", { type: "button", hidden: namesFixed, onclick: () => addRow(["", 1]).focus() }, "Add a field");
  Object.entries(searchable).forEach(addRow);

  function read() {
    const fields = [...list.children].map((row) => row.querySelectorAll("input")).filter(([name]) => name.value.trim())
      .map(([name, weight]) => [name.value.trim(), weight.valueAsNumber]);
    const twice = fields.find(([name], i) => fields.findIndex(([other]) => other === name) < i);
    if (twice) throw new Error(`The field ${twice[0]} is named twice.`);
    return Object.fromEntries(fields);
  }
  const element = h("div", { class: "stack tight", role: "group", "aria-label": "Searchable fields" },
    h("h3", {}, "Searchable fields"),
    h("p", { class: "muted small" }, "Their strings count as words, times the weight. ", h("code", {}, "*"), " stands for every other field. Other names index the words again."),
    list, h("div", {}, add));
  return { element, read };
}

/**
 * @param {Settings} settings
 * @param {boolean} keyed the scope has keyed terms, which take no synonyms and no other names
 * @param {(change: Settings) => Promise<unknown>} save
 */
function editor({ searchable = {}, synonyms = [] }, keyed, save) {
  const fields = fieldRows(searchable, keyed);
  const groups = h("textarea", { name: "synonyms", rows: 4, "aria-label": "Synonyms", placeholder: "tv, flat screen", spellcheck: "false" }, formatSynonyms(synonyms));
  const outcome = h("p", { class: "muted small", role: "status" }), problem = h("div", { hidden: true });
  let saved = { searchable, synonyms };

  /** Returns only the keys that were edited, so that the others go on following the configuration. */
  function change() {
    const now = { searchable: fields.read(), synonyms: parseSynonyms(groups.value) };
    return Object.fromEntries(Object.entries(now).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(saved[/** @type {keyof Settings} */ (key)])));
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    problem.hidden = true;
    try {
      const edited = change();
      if (Object.keys(edited).length === 0) return fill(outcome, "Nothing has changed.");
      fill(outcome, "Saving…");
      await save(edited);
      saved = { ...saved, ...edited };
      fill(outcome, "Saved.");
    } catch (error) {
      fill(outcome);
      fill(problem, failure(error instanceof Error && !("title" in error) ? Object.assign(error, { title: "Not saved" }) : error)).hidden = false;
    }
  }
  return h("form", { class: "stack", onsubmit, oninput: () => fill(outcome) }, fields.element,
    h("div", { class: "stack tight", hidden: keyed }, h("h3", {}, "Synonyms"),
      h("p", { class: "muted small" }, "A group a line, with commas between the words or phrases that stand for each other."), groups),
    problem, h("div", { class: "row" }, h("button", { class: "primary" }, "Save"), outcome));
}

/** @param {Settings} settings */
function readOnly({ searchable = {}, synonyms = [] }) {
  return h("dl", { class: "fields" },
    h("dt", {}, "Searchable fields"), h("dd", {}, Object.entries(searchable).map(([name, weight]) => `${name} ×${weight}`).join(", ") || "None"),
    h("dt", {}, "Synonyms"), h("dd", {}, synonyms.length > 0 ? h("pre", { class: "groups", tabindex: 0 }, formatSynonyms(synonyms)) : "None"));
}

/**
 * Makes the card of a scope's settings. Its update takes each status that shows a change.
 * @param {import("./stored.js").Target} target
 * @param {AbortSignal} signal
 * @param {() => unknown} saved
 */
export function settingsView(target, signal, saved) {
  const path = scoped(target.scope, "settings");
  const effect = effectView(target, signal);
  const notice = h("p", { class: "muted small", role: "status" });
  let editable = false, keyed = false, touched = false, shown = "";

  /** @param {Settings} body */
  async function save(body) {
    await effect.remember();
    await api(path, { method: "PUT", body });
    saved();
  }
  const form = loaded(signal, async () => {
    const settings = await api(path, { query: { ref: target.ref }, signal });
    return [editable ? editor(settings, keyed, save) : readOnly(settings)];
  });
  // A form that the user has been in is never loaded again, which would lose their edits.
  form.element.addEventListener("focusin", () => (touched ||= !!form.element.querySelector("form")));

  /**
   * @param {import("./facts.js").Status} status
   * @param {boolean} mayEdit
   */
  function update(status, mayEdit) {
    editable = mayEdit;
    keyed = !!status.key_id;
    // A scope's first file gives it searchable fields.
    const now = JSON.stringify([status.searchable, editable]);
    if (now !== shown && !touched) form.load();
    shown = now;
    redrawIfChanged(notice, status.reindex?.state === "running" && "A reindex is running. Searches go by the old fields until it ends.");
    effect.refresh();
  }
  const element = h("section", { class: "card stack settings" }, h("h2", {}, "Fields and synonyms"),
    h("div", { class: "sides" }, form.element, h("div", { class: "stack tight" }, effect.element, notice)));
  return { element, update };
}
