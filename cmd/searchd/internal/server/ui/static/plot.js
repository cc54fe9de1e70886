// A small plot of the last minutes.

import { fill, h } from "./dom.js";

/** A plot spans these milliseconds at first, and grows to the longest. */
const shortest = 10_000, longest = 120_000;
const width = 300, height = 100;

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * Makes a plot from zero of two series, and a way to add their values at a time.
 * NaN leaves a gap.
 * @param {string} title
 * @param {[string, string]} names
 * @param {(value: number) => string} format
 */
export function plot(title, names, format) {
  /** @type {{time: number, values: number[]}[]} */
  let points = [];
  const figures = names.map(() => h("dd", {}, "–"));
  const lines = names.map((_, i) => svg("path", { class: `series-${i}` }));
  const scale = h("p", { class: "muted small" }, "No data yet");
  const start = h("span");
  const element = h("section", { class: "card stack plot" }, h("h2", {}, title),
    h("dl", { class: "figures" }, names.map((name, i) => h("div", {}, h("dt", { class: `series-${i}` }, name), figures[i]))),
    h("div", {}, scale,
      fill(svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" }), lines),
      h("p", { class: "row spread muted small" }, start, h("span", {}, "now"))));

  /**
   * @param {number} now
   * @param {[number, number]} values
   */
  function add(now, values) {
    points = [...points.filter(({ time }) => time >= now - longest), { time: now, values }];
    const span = Math.max(shortest, Math.ceil((now - points[0].time) / shortest) * shortest);
    fill(start, `${span / 1000} seconds ago`);
    const known = points.flatMap((point) => point.values).filter(Number.isFinite);
    const top = 1.15 * Math.max(0, ...known) || 1;
    fill(scale, known.length ? format(top) : "No data yet");
    for (const [i, line] of lines.entries()) {
      fill(figures[i], Number.isFinite(values[i]) ? format(values[i]) : "–");
      line.setAttribute("d", points.map((point, at) => {
        if (!Number.isFinite(point.values[i])) return "";
        const place = `${(width * (1 - (now - point.time) / span)).toFixed(1)} ${(height * (1 - point.values[i] / top)).toFixed(1)}`;
        // A line of no length shows a lone value as a dot.
        return Number.isFinite(points[at - 1]?.values[i]) ? `L${place}` : `M${place}h0`;
      }).join(""));
    }
  }
  return { element, add };
}
