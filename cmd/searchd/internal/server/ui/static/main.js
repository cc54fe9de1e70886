// The shell: signing in, the theme, and the tabs.

import { address, link, resume } from "./address.js";
import { ApiError, serverReturns, setToken, token } from "./api.js";
import { failure, fill, h } from "./dom.js";
import * as health from "./health.js";
import * as plugins from "./plugins.js";
import * as queue from "./queue.js";
import { reminder } from "./report.js";
import { rights } from "./rights.js";
import * as scopes from "./scopes.js";
import * as search from "./search.js";
import { tokenInLink } from "./token.js";

/**
 * A tab's mount fills root. The signal fires when the user leaves. While the tab stays, it hears "hashchange" for itself.
 * All are loaded with the page, since a browser never asks again for a module that it once failed to get.
 * @type {{name: string, title: string, mount: (root: HTMLElement, signal: AbortSignal) => unknown, needs?: keyof import("./rights.js").Rights}[]}
 */
const tabs = [
  { name: "search", title: "Search", mount: search.mount },
  { name: "scopes", title: "Scopes", mount: scopes.mount, needs: "read" },
  { name: "plugins", title: "Plugins", mount: plugins.mount, needs: "operate" },
  { name: "health", title: "Health", mount: health.mount, needs: "observe" },
];

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

let shown = "";
let leave = new AbortController();

/** @param {string} name of what is shown next */
function clear(name) {
  shown = name;
  leave.abort();
  leave = new AbortController();
  part("sign-out").hidden = !name;
  fill(part("tabs"), name && tabs.map((tab) => h("a", { href: resume(tab.name), "aria-current": tab.name === name && "page" }, tab.title)));
  const root = h("div", { class: name });
  fill(part("main"), root);
  return root;
}

/**
 * Hides the tabs that the token cannot use, but for the one that is open.
 * @param {AbortSignal} signal
 */
async function hideUnusableTabs(signal) {
  // Without an answer they all stay, and each says for itself what is wrong.
  const may = await rights().catch(() => undefined);
  if (!may || signal.aborted) return;
  part("tabs").querySelectorAll("a").forEach((a, i) => {
    const { name, needs } = tabs[i];
    a.hidden = !!needs && !may[needs] && name !== shown;
  });
}

/** @param {string} [fragment] the one that was gone to, which a tab may have replaced before the event came */
async function show(fragment = location.hash) {
  const linked = tokenInLink(fragment);
  if (linked !== undefined) {
    if (linked !== token()) queue.reset();
    setToken(linked);
    history.replaceState(null, "", link("search"));
    shown = "";
    if (!linked) return signIn(Object.assign(new ApiError(401, ""), { message: "The link is damaged: a token has only ASCII letters, digits and punctuation." }));
  }
  if (!token()) return signIn();
  const tab = tabs.find(({ name }) => name === address().tab) ?? tabs[0];
  if (tab.name === shown) return;
  const inTabs = part("tabs").contains(document.activeElement);
  const root = clear(tab.name);
  if (inTabs) part("tabs").querySelectorAll("a")[tabs.indexOf(tab)].focus();
  const { signal } = leave;
  document.title = `${tab.title} · searchd`;
  hideUnusableTabs(signal);
  try {
    await tab.mount(root, signal);
  } catch (error) {
    fill(root, failure(error, showAgain));
    if (await serverReturns(error, signal)) showAgain();
  }
}

function showAgain() {
  shown = "";
  show();
}

/** @param {Error} [error] why the last token was given up */
function signIn(error) {
  const input = h("input", {
    id: "token", type: "password", required: true, autocomplete: "current-password",
    pattern: "\\s*[ -~]+\\s*", title: "A token has only ASCII letters, digits and punctuation.",
  });
  const remember = h("input", { type: "checkbox" });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(input.value.trim(), remember.checked);
    show();
  };
  document.title = "Sign in · searchd";
  fill(clear(""), h("form", { class: "card sign-in", onsubmit },
    h("h1", {}, "Sign in"),
    h("p", { class: "muted" }, "Open the link that ", h("code", {}, "searchd serve"), " printed, or paste the server's token or a key."),
    error && failure(error),
    h("label", { for: "token" }, "Token or key"),
    input,
    h("label", { class: "check" }, remember, "Stay signed in on this device"),
    h("button", { class: "primary" }, "Sign in")));
  input.focus();
}

/** @param {string | null} chosen null follows the system */
function setTheme(chosen) {
  if (chosen) document.documentElement.dataset.theme = chosen;
  else delete document.documentElement.dataset.theme;
}

part("theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (document.documentElement.dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem("searchd.theme");
  else localStorage.setItem("searchd.theme", next);
  setTheme(localStorage.getItem("searchd.theme"));
};
part("sign-out").onclick = () => {
  if (queue.hasUnsent() && !confirm("Some dropped files have not been indexed yet. Sign out, and leave them?")) return;
  queue.reset();
  setToken("");
  signIn();
};
addEventListener("unauthorized", () => {
  setToken("");
  signIn(Object.assign(new ApiError(401, ""), { message: "It is wrong, has expired, or was withdrawn." }));
});
addEventListener("hashchange", (event) => show(new URL(event.newURL || location.href).hash));
addEventListener("beforeunload", (event) => queue.hasUnsent() && event.preventDefault());
part("theme").before(reminder);
// A file that misses its target would otherwise replace the page.
for (const type of /** @type {const} */ (["dragover", "drop"])) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}
setTheme(localStorage.getItem("searchd.theme"));
show();
