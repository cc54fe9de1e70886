// Which files a scope holds, going by the ids of its sources.

import { api, scoped } from "./api.js";

/** @typedef {{scope: string, ref?: string}} Target */

/** The most pages of 1,000 sources that are read to list a scope's files. */
const mostPages = 50;

/**
 * Returns the file that a source came from: "faq.csv" for "faq.csv#7".
 * A "#" marks a part only after an extension, since a name such as "C#/intro.md" may have one too.
 * @param {string} source
 */
export const fileOf = (source) => /^(.*?\.[^./#]+)#/s.exec(source)?.[1] ?? source;

/**
 * Reports whether the server keeps a source in step with its disk.
 * @param {string} source
 * @param {string[]} [served] as in a status
 */
export function isServed(source, served = []) {
  return served.some((id) => source === id || source.startsWith(id.endsWith("/") ? id : `${id}#`));
}

/**
 * @param {Target} target
 * @param {string} after
 * @param {number} limit
 * @returns {Promise<{sources: {source: string}[], next: string | null}>}
 */
const page = ({ scope, ref }, after, limit) => api(scoped(scope, "sources"), { query: { ref, after, limit } });

/**
 * Reports whether a file is stored, whole or as records.
 * @param {Target} target
 * @param {string} file
 */
export async function isStored(target, file) {
  // A listing starts after an id, so this one starts a letter short of the file's.
  const stem = [...file].slice(0, -1).join("");
  for (let after = stem, limit = 20; ; limit = 1000) {
    const { sources, next } = await page(target, after, limit);
    if (sources.some(({ source }) => source === file || source.startsWith(`${file}#`))) return true;
    if (!next?.startsWith(stem)) return false;
    after = next;
  }
}

/**
 * Lists a scope's files, and returns a function that finds those whose paths end in a given one.
 * @param {Target} target
 */
export async function namesakeFinder(target) {
  /** @type {Map<string, Set<string>>} */
  const byName = new Map();
  const nameOf = (/** @type {string} */ path) => path.slice(path.lastIndexOf("/") + 1).normalize();
  for (let after = "", read = 0; read < mostPages; read++) {
    const { sources, next } = await page(target, after, 1000);
    for (const file of sources.map(({ source }) => fileOf(source))) byName.set(nameOf(file), (byName.get(nameOf(file)) ?? new Set()).add(file));
    if (!next) break;
    // "$" follows "#", so this passes over the rest of a file's records.
    after = fileOf(next) === next ? next : `${fileOf(next)}$`;
  }
  return (/** @type {string} */ path) => [...byName.get(nameOf(path)) ?? []].filter((file) => file.normalize().endsWith(`/${path.normalize()}`));
}
