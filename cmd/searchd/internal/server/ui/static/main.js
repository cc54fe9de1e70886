// The shell: signing in, the theme, and the tabs.

import { address, link, resume } from "./address.js";
import { ApiError, setToken, token } from "./api.js";
import { failure, fill, h } from "./dom.js";

/**
 * A tab is a module that exports mount, which fills root. The signal fires when
 * the user leaves. While the tab stays, it hears "hashchange" for itself.
 * @typedef {{mount: (root: HTMLElement, signal: AbortSignal) => unknown}} Tab
 * @type {{name: string, title: string, load: () => Promise<Tab>}[]}
 */
const tabs = [
  { name: "search", title: "Search", load: () => import("./search.js") },
  { name: "scopes", title: "Scopes", load: () => import("./scopes.js") },
  { name: "plugins", title: "Plugins", load: () => import("./plugins.js") },
  { name: "health", title: "Health", load: () => import("./health.js") },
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

async function show() {
  if (location.hash.startsWith("#token=")) {
    setToken(new URLSearchParams(location.hash.slice(1)).get("token") ?? "");
    history.replaceState(null, "", link("search"));
    shown = "";
  }
  if (!token()) return signIn();
  const tab = tabs.find(({ name }) => name === address().tab) ?? tabs[0];
  if (tab.name === shown) return;
  const inTabs = part("tabs").contains(document.activeElement);
  const root = clear(tab.name);
  if (inTabs) part("tabs").querySelectorAll("a")[tabs.indexOf(tab)].focus();
  const { signal } = leave;
  document.title = `${tab.title} · searchd`;
  try {
    const { mount } = await tab.load();
    if (!signal.aborted) await mount(root, signal);
  } catch (error) {
    fill(root, failure(error, () => location.reload()));
  }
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
  setToken("");
  signIn();
};
addEventListener("unauthorized", () => {
  setToken("");
  signIn(Object.assign(new ApiError(401, ""), { message: "It is wrong, has expired, or was withdrawn." }));
});
addEventListener("hashchange", show);
// A file that misses its target would otherwise replace the page.
for (const type of /** @type {const} */ (["dragover", "drop"])) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}
setTheme(localStorage.getItem("searchd.theme"));
show();
