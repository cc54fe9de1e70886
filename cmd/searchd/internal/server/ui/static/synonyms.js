// Groups of synonyms as text: a group a line, with commas between its phrases.
// A phrase that could not be told apart otherwise is written as a JSON string.

/** @param {string[][]} groups */
export function formatSynonyms(groups) {
  const written = (/** @type {string} */ phrase) => (/^$|^["\s]|\s$|[,\p{Cc}]/u.test(phrase) ? JSON.stringify(phrase) : phrase);
  return groups.map((group) => group.map(written).join(", ")).join("\n");
}

/**
 * @param {string} line
 * @param {number} number
 * @returns {string[]}
 */
function phrasesOf(line, number) {
  return [...line.matchAll(/\s*(?:("(?:[^"\\]|\\.)*")\s*|([^,]*))(?:,|$)/gsy)].flatMap(([, quoted, bare = ""]) => {
    if (!quoted && !bare.startsWith('"')) return bare.trim() || [];
    try {
      return JSON.parse(quoted ?? bare);
    } catch {
      throw new SyntaxError(`Line ${number} has a phrase whose quotes or backslashes do not pair up.`);
    }
  });
}

/**
 * Reads what formatSynonyms writes, or throws a SyntaxError that names a line.
 * @param {string} text
 */
export function parseSynonyms(text) {
  return text.split("\n").flatMap((line, i) => {
    const group = phrasesOf(line, i + 1);
    if (group.length === 1) throw new SyntaxError(`Line ${i + 1} has only one phrase. Put a comma between those that stand for each other.`);
    return group.length > 0 ? [group] : [];
  });
}
