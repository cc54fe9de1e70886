// Making elements. A string given to these is always text, never markup.

/** @typedef {Node | string | number | null | undefined | false} Child */

/** @param {(Child | Child[])[]} children */
function nodes(children) {
  return children.flat().flatMap((c) => (c === null || c === undefined || c === false ? [] : c instanceof Node ? c : String(c)));
}

/**
 * Makes an element. A function among the attributes is a listener, as in {onclick}.
 * The policy forbids a "style" attribute: use a class, or set element.style.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} attributes
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
  return element;
}

/**
 * Says that there is nothing to show, and what to do about it.
 * @param {string} title
 * @param {...Child} advice
 */
export function empty(title, ...advice) {
  return h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, advice));
}

/**
 * Shows an error, and a way to try again if there is one.
 * @param {unknown} error
 * @param {() => unknown} [retry]
 */
export function failure(error, retry) {
  const title = error instanceof Error && "title" in error ? String(error.title) : "Something went wrong";
  return h("div", { class: "failure", role: "alert" },
    h("strong", {}, title),
    h("p", {}, error instanceof Error ? error.message : String(error)),
    retry && h("button", { type: "button", onclick: retry }, "Try again"));
}

/**
 * Makes a labelled menu.
 * @param {string} label
 * @param {(string | [value: string, text: string])[]} options
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
export function menu(label, options, chosen, choose) {
  const select = h("select", { name: label.toLowerCase(), onchange: (event) => choose(event.target.value) }, options.map((option) => {
    const [value, text] = typeof option === "string" ? [option, option] : option;
    return h("option", { value, selected: value === chosen }, text);
  }));
  return h("label", { class: "menu" }, h("span", {}, label), select);
}

/**
 * Makes a table that scrolls sideways on a narrow screen.
 * @param {string[]} headings
 * @param {(Child | Child[])[][]} rows
 */
export function table(headings, rows) {
  return h("div", { class: "scroll" }, h("table", {},
    h("thead", {}, h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, row.map((cell) => h("td", {}, cell)))))));
}

/**
 * Makes a table whose rows wrap where room is short, with each cell's heading before it.
 * @param {string[]} headings
 * @param {(Child | Child[])[][]} rows
 */
export function wideTable(headings, rows) {
  const element = table(headings, rows);
  element.classList.add("wide");
  for (const cell of element.querySelectorAll("td")) cell.dataset.heading = headings[cell.cellIndex];
  return element;
}

/**
 * Opens a modal dialog, which Escape or a click outside closes.
 * @param {string} kind its class
 * @param {string} label
 * @param {...Child} children
 */
export function modal(kind, label, ...children) {
  const dialog = h("dialog", { class: kind, "aria-label": label }, h("div", {}, children));
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
  document.getElementById("main")?.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Hands over the files that are dropped on an element.
 * @param {HTMLElement} element
 * @param {(dropped: DataTransfer) => unknown} take
 */
export function onDrop(element, take) {
  element.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    element.classList.add("dragging");
  });
  element.addEventListener("dragleave", () => element.classList.remove("dragging"));
  element.addEventListener("drop", (event) => {
    element.classList.remove("dragging");
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    take(event.dataTransfer);
  });
}
