// The Plugins tab: a document to try the readers and chunkers on, and what is loaded.

import { api, ifForbidden, serverReturns } from "./api.js";
import { cuts } from "./cuts.js";
import { empty, failure, fill, h, menu, onDrop, wideTable } from "./dom.js";
import { size } from "./format.js";
import { seenByOperator } from "./rights.js";

/** @typedef {{name: string, kind: string, module: string, sha256: string, trusted: boolean, allow_hosts: string[], folder?: string, secrets: string[], files?: string[], media_types?: string[]}} Plugin */

/** Milliseconds between the last key and the cut. */
const pause = 250;

/** @type {[extension: string, name: string][]} */
const formats = [["md", "Markdown"], ["html", "HTML"], ["txt", "Plain text"], ["rst", "reStructuredText"], ["go", "Go"], ["py", "Python"], ["js", "JavaScript"], ["csv", "CSV"], ["json", "JSON"], ["eml", "Mail"]];

const example = `# Brewing tea

Good tea needs fresh water, and little else.

## Green tea

Let the water cool to 80 °C. Steep for two minutes: any longer turns it bitter.

## Black tea

Use water at a full boil, and steep for four minutes.

### With milk

Add the milk last, so that you can judge the colour.
`;

/** @param {Plugin} plugin */
function grants({ trusted, allow_hosts, folder, secrets }) {
  return [trusted && "trusted", ...allow_hosts, folder, ...secrets.map((name) => `secret ${name}`)].filter(Boolean).join(", ") || "none";
}

/** @type {[kind: string, heading: string][]} */
const kinds = [["reader", "Readers"], ["chunker", "Chunkers"]];

/**
 * Makes a card that lists some plugins, if there are any.
 * @param {string} heading
 * @param {Plugin[]} plugins
 * @param {[heading: string, cell: (plugin: Plugin) => string]} column what tells them apart
 */
function listing(heading, plugins, [name, cell]) {
  return plugins.length > 0 && h("section", { class: "card stack listing", "aria-label": heading }, h("h2", {}, heading),
    wideTable(["Name", name, "Module", "SHA-256", "Grants"], plugins.map((plugin) => [
      plugin.name, cell(plugin), h("code", {}, plugin.module), h("code", { title: plugin.sha256 }, plugin.sha256.slice(0, 12)), grants(plugin),
    ])));
}

/** @param {Plugin} plugin */
const patterns = ({ files = [], media_types = [] }) => [...files, ...media_types].join(", ");

/**
 * Makes the form that takes a document, and shows its cuts below.
 * @param {Plugin[]} plugins
 * @param {AbortSignal} signal
 */
function trial(plugins, signal) {
  /** @param {string} kind */
  const named = (kind) => plugins.filter((plugin) => plugin.kind === kind).map((plugin) => plugin.name);
  const text = h("textarea", { rows: 9, "aria-label": "Document", placeholder: "Paste a document, or drop a file here", spellcheck: "false" });
  const room = h("input", { type: "number", name: "room", min: 1, max: 1 << 20, placeholder: "default" });
  const picker = h("input", { type: "file", hidden: true });
  const held = h("div", { class: "drop stack", hidden: true });
  const output = h("div", { class: "output" });
  const format = menu("Format", formats, "md", (value) => ((extension = value), update()));
  /** @type {File | undefined} */
  let file;
  let extension = "md", embedder = "", timer = 0, running = new AbortController();

  async function update() {
    clearTimeout(timer);
    running.abort();
    const mine = AbortSignal.any([signal, (running = new AbortController()).signal]);
    if (!room.reportValidity()) return;
    output.ariaBusy = "true";
    // A reader's first file waits for it to be compiled.
    if (file) fill(output, h("p", { class: "muted", role: "status" }, `Reading ${file.name}…`));
    const shown = file || text.value.trim()
      ? await cuts(named("chunker"), file ?? new File([text.value], `pasted.${extension}`), { embedder, max_tokens: room.valueAsNumber }, mine).catch((error) => {
        serverReturns(error, mine).then((back) => (back ? update() : undefined));
        return failure(error, update);
      })
      : empty("See how a file is read, and how each chunker cuts it", "Nothing is stored. ", h("button", { type: "button", name: "example", onclick: tryExample }, "Try an example"));
    if (mine.aborted) return;
    fill(output, shown).ariaBusy = "false";
  }

  function tryExample() {
    text.value = example;
    text.focus();
    update();
  }

  /** @param {File} [chosen] none goes back to the pasted text */
  function hold(chosen) {
    file = chosen;
    text.hidden = format.hidden = !!file;
    held.hidden = !file;
    if (!file) text.focus();
    else fill(held, h("p", {}, h("code", {}, file.name), `, ${size(file.size)}`), h("p", {}, h("button", { type: "button", onclick: () => hold() }, "Paste text instead")));
    update();
  }

  text.oninput = room.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(update, pause);
  };
  picker.onchange = () => {
    hold(picker.files?.[0]);
    picker.value = "";
  };
  const form = h("section", { class: "card stack trial" }, text, held,
    h("div", { class: "row" },
      h("button", { type: "button", onclick: () => picker.click() }, "Choose a file"), picker, format,
      menu("Tokens", [["", "Estimated"], ...named("embedder")], "", (value) => ((embedder = value), update())),
      h("label", { class: "menu" }, h("span", {}, "Tokens a chunk"), room)));
  onDrop(form, (dropped) => hold(dropped.files[0]));
  update();
  return [form, output];
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  /** @type {Plugin[] | undefined} */
  const plugins = (await api("/v1/_plugins", { signal }).catch(ifForbidden))?.plugins;
  if (!plugins || !seenByOperator(plugins)) {
    fill(root, empty("Plugins are for admins", "Sign in with the server's token, or an admin's key to all scopes, to try the readers and chunkers."));
    return;
  }
  fill(root, h("div", { class: "stack" }, h("h1", {}, "Plugins"), ...trial(plugins, signal),
    kinds.map(([kind, heading]) => listing(heading, plugins.filter((plugin) => plugin.kind === kind), ["Files", patterns])),
    listing("Other plugins", plugins.filter((plugin) => !kinds.some(([kind]) => kind === plugin.kind)), ["Kind", (plugin) => plugin.kind])));
}
