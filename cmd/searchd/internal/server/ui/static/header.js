// A guess at the columns of a file of records, from its first bytes.
// It only fills a list of suggestions: the server decides what a file holds.

/** The most names that are suggested. */
const most = 100;

/**
 * Returns the keys of the objects at some depth. The text may end anywhere.
 * @param {string} text
 * @param {number} wanted 1 for the outermost
 */
function keysAt(text, wanted) {
  const keys = [];
  let depth = 0;
  for (const [token, string, colon] of text.matchAll(/("(?:[^"\\]|\\.)*"?)(\s*:)?|[{}]/gs)) {
    if (token === "{") depth++;
    else if (token === "}") depth--;
    else if (colon && depth === wanted) {
      try {
        keys.push(JSON.parse(string));
      } catch {
        // The server will name the line of a damaged key.
      }
    }
  }
  return keys;
}

/**
 * Returns the first row of several cells, by the mark that gives the most, since a title may stand above the header.
 * @param {string} text
 */
function headerRow(text) {
  /** @type {string[]} */
  let widest = [];
  for (const line of text.split(/\r\n?|\n/, 20)) {
    for (const mark of ",\t;|") {
      const cells = [...line.matchAll(new RegExp(`"((?:[^"]|"")*)"|[^${mark}]+`, "g"))].map(([bare, quoted]) => quoted?.replaceAll('""', '"') ?? bare);
      if (cells.length > widest.length) widest = cells;
    }
    if (widest.length > 1) break;
  }
  return widest;
}

/**
 * @param {string} name of the file
 * @param {string} text its start
 * @returns {string[]}
 */
export function columnsOf(name, text) {
  const wrapped = /\.json$/i.test(name) && /^\s*\{[^[]*\[\s*\{/.test(text);
  const names = /\.[ct]sv$/i.test(name) ? headerRow(text) : /\.(json|jsonl|ndjson)$/i.test(name) ? keysAt(text, wrapped ? 2 : 1) : [];
  return [...new Set(names.map((column) => column.trim()).filter(Boolean))].slice(0, most);
}
