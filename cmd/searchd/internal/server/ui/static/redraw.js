// Drawing part of the page anew without undoing what the user did in it.

import { fill, h } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * Replaces an element's children. The keyboard stays on the control of the same name, or else
 * passes to the element. A details element stays as open as the one with the same data-key was.
 * @param {HTMLElement} element
 * @param {...(Child | Child[])} children
 */
export function redraw(element, ...children) {
  const folds = () => [...element.querySelectorAll("details")].filter((fold) => fold.dataset.key);
  const open = new Map(folds().map((fold) => [fold.dataset.key, fold.open]));
  const active = document.activeElement;
  const had = element.contains(active);
  const name = active?.getAttribute("name"), key = active?.matches("summary") && active.parentElement?.dataset.key;
  fill(element, ...children);
  for (const fold of folds()) fold.open = open.get(fold.dataset.key) ?? fold.open;
  if (!had) return;
  const same = key ? folds().find((fold) => fold.dataset.key === key)?.firstChild : name && element.querySelector(`[name="${CSS.escape(name)}"]:not(:disabled)`);
  (same instanceof HTMLElement ? same : element).focus({ preventScroll: true });
}

/**
 * Is redraw for a view that is drawn again and again. It leaves children that look the same alone,
 * and with them any selection or open menu.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {...(Child | Child[])} children
 */
export function redrawIfChanged(element, ...children) {
  const next = [...h("div", {}, ...children).childNodes], present = element.childNodes;
  if (next.length !== present.length || next.some((node, i) => !node.isEqualNode(present[i]))) redraw(element, ...next);
  return element;
}
