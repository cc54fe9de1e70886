// Drawing part of the page anew without undoing what the user did in it.

import { fill } from "./dom.js";

/**
 * Replaces an element's children. The keyboard stays on the control of the same name,
 * and a details element stays as open as the one with the same data-key was.
 * @param {HTMLElement} element
 * @param {import("./dom.js").Child} child
 */
export function redraw(element, child) {
  const folds = () => [...element.querySelectorAll("details")].filter((fold) => fold.dataset.key);
  const open = new Map(folds().map((fold) => [fold.dataset.key, fold.open]));
  const active = document.activeElement;
  const had = element.contains(active);
  const name = active?.getAttribute("name"), key = active?.matches("summary") && active.parentElement?.dataset.key;
  fill(element, child);
  for (const fold of folds()) fold.open = open.get(fold.dataset.key) ?? fold.open;
  if (!had) return;
  const same = key ? folds().find((fold) => fold.dataset.key === key)?.firstChild : name && element.querySelector(`[name="${CSS.escape(name)}"]:not(:disabled)`);
  (same instanceof HTMLElement ? same : element).focus({ preventScroll: true });
}
