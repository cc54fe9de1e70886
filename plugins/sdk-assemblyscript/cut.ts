// Where to cut a text into chunks.

import { isSpace } from "./text";

/** The kinds of place to cut, worst first. */
enum Break {
  Character,
  Word,
  Line,
  Sentence,
  Paragraph,
}

/**
 * Returns where to end a chunk of at most limit code units, of the text between from and to: at the
 * last of the best kind of break in its second half. It keeps at least one character.
 */
export function cut(text: string, from: i32, to: i32, limit: i32): i32 {
  if (to - from <= limit) return to;
  if (to - from < limit + limit / 4) limit = (to - from) / 2; // No tiny last chunk.
  let best = Break.Character;
  let end = from + limit;
  for (let at = end; at > from + limit / 2; at--) {
    const kind = breakAt(text, at);
    if (kind > best) {
      best = kind;
      end = at;
    }
  }
  if (splitsPair(text, end)) end--;
  return max(end, splitsPair(text, from + 1) ? from + 2 : from + 1);
}

function breakAt(text: string, at: i32): Break {
  const last = text.charCodeAt(at - 1);
  if (isSpace(last) || !isSpace(text.charCodeAt(at))) return Break.Character;
  let lines = 0;
  for (let i = at; i < at + 8 && isSpace(text.charCodeAt(i)); i++) {
    if (text.charCodeAt(i) == 0x0a) lines++;
  }
  if (lines > 1) return Break.Paragraph;
  if (".!?".includes(text.charAt(at - 1))) return Break.Sentence;
  return lines > 0 ? Break.Line : Break.Word;
}

function splitsPair(text: string, at: i32): bool {
  return at < text.length && (text.charCodeAt(at) & 0xfc00) == 0xdc00;
}
