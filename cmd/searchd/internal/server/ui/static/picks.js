// The choices that narrow or tilt a search, as words and as links that undo them.

import { refined } from "./address.js";
import { h } from "./dom.js";
import { label } from "./fields.js";
import { plain } from "./format.js";
import { stringify } from "./json.js";
import { isValue } from "./query.js";

/** @typedef {import("./query.js").Pick} Pick */
/** @typedef {import("./query.js").Boost} Boost */

/** @type {(a: unknown, b: unknown) => boolean} */
export const same = (a, b) => stringify(a) === stringify(b);

/** @param {Pick[]} picks */
export const withPicks = (picks) => refined({ only: picks.length ? stringify(picks) : "" });

/** @param {Boost[]} boosts */
export const withBoosts = (boosts) => refined({ boost: boosts.length ? stringify(boosts) : "" });

/** @type {(picks: Pick[], field: string) => Pick[]} */
export const withoutRange = (picks, field) => picks.filter(([other, wanted]) => other !== field || isValue(wanted));

/**
 * Returns the address with a pick added, or removed if it is there. A field has one range at most.
 * @param {Pick[]} picks
 * @param {Pick} pick
 */
export function toggled(picks, pick) {
  const rest = picks.filter((other) => !same(other, pick));
  if (rest.length < picks.length) return withPicks(rest);
  return withPicks([...(isValue(pick[1]) ? picks : withoutRange(picks, pick[0])), pick]);
}

/** @param {Pick} pick */
export function wantedText([field, wanted]) {
  if (isValue(wanted)) return field === "file.folder" && wanted === "" ? "(top)" : plain(wanted);
  const { from, to, below } = wanted;
  const end = below !== undefined ? `under ${below}` : to;
  if (from === undefined) return below !== undefined ? `${end}` : `up to ${end}`;
  return end === undefined ? `from ${from}` : `${from} to ${end}`;
}

/** @param {Boost} boost */
export function boostText(boost) {
  if ("filter" in boost) return Object.entries(boost.filter).map((pick) => `${label(pick[0])}: ${wantedText(pick)}`).join(", ");
  return `${boost.half_life ? "Recent" : "High"} ${boost.field === "$at" ? "date" : boost.field}`;
}

/**
 * @param {Boost[]} boosts
 * @param {number} i
 */
function boostChip(boosts, i) {
  const boost = boosts[i], text = boostText(boost);
  const [key, value, min, max] = "filter" in boost ? ["factor", boost.factor, 0.001, 1000] : ["weight", boost.weight ?? 1, 0, 100];
  const input = h("input", { type: "number", name: `boost ${i}`, value, min, max, step: "any", required: true, "aria-label": `The ${key} of the boost ${text}` });
  input.onchange = () => input.reportValidity() && location.assign(withBoosts(boosts.with(i, { ...boost, [key]: input.valueAsNumber })));
  return h("span", { class: "boost" }, `Boost ${text}, ${key}`, input,
    h("a", { href: withBoosts(boosts.toSpliced(i, 1)), "aria-label": `Remove the boost ${text}` }, "×"));
}

/**
 * Shows the choices in force.
 * @param {import("./query.js").Search} search
 */
export function chips({ like, picks, boosts, sort }) {
  const example = like && [like.source, like.section].filter(Boolean).join(" › ");
  const all = [
    example && h("a", { href: refined({ like: "", like_section: "" }), "aria-label": `Stop looking for more like ${example}` }, `Like ${example} ×`),
    ...picks.map((pick) => {
      const text = `${label(pick[0])}: ${wantedText(pick)}`;
      return h("a", { href: toggled(picks, pick), "aria-label": `Remove the filter ${text}` }, text, " ×");
    }),
    ...(sort ? [] : boosts.map((_, i) => boostChip(boosts, i))),
  ].filter(Boolean);
  return all.length > 0 && h("div", { class: "row picks" }, all);
}
