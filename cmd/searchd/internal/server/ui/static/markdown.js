// Reading the common marks of Markdown into a tree. Nothing here touches the page.
//
// A tree has only the tags named in this file, a link leads only to the web or to
// mail, a picture is its description, and HTML stays text. Every pattern that may
// fail is bounded, and so is nesting, so that no text can stall the page.

/** @typedef {string | {tag: keyof HTMLElementTagNameMap, children: Tree[], href?: string, start?: number}} Tree */

const deepest = 8;

const span = new RegExp([
  /\\(?<escaped>[!-/:-@[-`{-~])/,
  /(?<!`)(?<ticks>`{1,3})(?!`)(?<code>[^]{1,500}?)(?<!`)\k<ticks>(?!`)/,
  /(?<picture>!?)\[(?<label>(?:[^[\]]|\[[^[\]]{0,200}\]){0,300})\]\((?<target>(?:[^\s()]|\([^\s()]{0,200}\)){0,1000})(?: "[^"]{0,200}")?\)/,
  /<(?<url>https?:\/\/[^\s<>]{1,1000})>/,
  /~~(?<struck>[^\s~][^~]{0,500})~~/,
  /(?<![\w*])(?<mark>(?<sign>[*_])\k<sign>{0,2})(?!\s|\k<sign>)(?<inner>[^]{1,500}?)(?<!\s|\k<sign>)\k<mark>(?![^\W_]|\k<sign>)/,
].map((pattern) => pattern.source).join("|"), "g");

const fenceLine = /^ {0,3}(`{3,}(?!.*`)|~{3,})/;
const headingLine = /^ {0,3}(#{1,6}) +(?=\S)/;
const ruleLine = /^ {0,3}([-*_])(?: ?\1){2,200} ?$/;
const quoteLine = /^ {0,3}> ?/;
const itemLine = /^ {0,3}(?:[-*+]|(\d{1,9})[.)]) {1,4}(?=\S)/;

/** @param {string} [line] */
const isTableRule = (line = "") => /^[-|: ]+$/.test(line) && line.includes("|") && line.includes("-");

/**
 * @param {string} text
 * @param {number} depth
 * @param {boolean} [linked] it is a link's text, which can hold no other link
 * @returns {Tree[]}
 */
function spans(text, depth, linked = false) {
  if (depth > deepest) return [text];
  /** @type {(inner: string, link?: boolean) => Tree[]} */
  const within = (inner, link = linked) => spans(inner, depth + 1, link);
  /** @type {(groups: Record<string, string>) => Tree[]} */
  const read = ({ escaped, code, picture, label, target, url, struck, mark, inner }) => {
    if (escaped) return [escaped];
    if (code) return [{ tag: "code", children: [code] }];
    if (url) return [linked ? url : { tag: "a", href: url, children: [url] }];
    if (struck) return [{ tag: "del", children: within(struck) }];
    if (mark) return [{ tag: mark.length === 1 ? "em" : "strong", children: mark.length === 3 ? [{ tag: "em", children: within(inner) }] : within(inner) }];
    if (picture || linked || !/^(https?:\/\/|mailto:)/i.test(target)) return within(label);
    return [{ tag: "a", href: target, children: label.trim() ? within(label, true) : [target] }];
  };
  const trees = [];
  let done = 0;
  for (const match of text.matchAll(span)) {
    trees.push(text.slice(done, match.index), ...read(match.groups ?? {}));
    done = match.index + match[0].length;
  }
  return [...trees, text.slice(done)].filter(Boolean);
}

/**
 * @param {string} line
 * @param {"th" | "td"} tag
 * @param {number} depth
 * @returns {Tree}
 */
function tableRow(line, tag, depth) {
  const cells = line.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/);
  return { tag: "tr", children: cells.map((cell) => ({ tag, children: spans(cell.trim(), depth) })) };
}

/**
 * @param {string[]} lines
 * @param {number} depth
 * @param {string} [fence] that of the block of code which the lines start inside
 * @returns {{trees: Tree[], fence: string}} with the fence of a block that is left open
 */
function blocks(lines, depth, fence = "") {
  if (depth > deepest) return { trees: [lines.join("\n")], fence };
  /** @type {Tree[]} */
  const trees = [];
  let at = 0;
  /** @param {(line: string) => boolean} test */
  const takeWhile = (test) => {
    const from = at;
    while (at < lines.length && test(lines[at])) at++;
    return lines.slice(from, at);
  };
  const startsTable = () => lines[at].includes("|") && isTableRule(lines[at + 1]);
  const startsBlock = () => startsTable() || [fenceLine, headingLine, ruleLine, quoteLine, itemLine].some((pattern) => pattern.test(lines[at]));

  /** @type {() => Tree} */
  function code() {
    const text = takeWhile((line) => !(line.trim().startsWith(fence) && /^(`+|~+)$/.test(line.trim()))).join("\n");
    if (at++ < lines.length) fence = "";
    return { tag: "pre", children: [text] };
  }

  /** @type {(number: string | undefined) => Tree} */
  function list(number) {
    /** @type {Tree[]} */
    const children = [];
    for (let item; (item = itemLine.exec(lines[at] ?? "")) && !item[1] === !number;) {
      const indent = new RegExp(`^ {2,${item[0].length}}`);
      const first = lines[at++].slice(item[0].length);
      const rest = takeWhile((line) => !line.trim() || indent.test(line)).map((line) => line.replace(indent, ""));
      children.push({ tag: "li", children: blocks([first, ...rest], depth + 1).trees });
    }
    return number ? { tag: "ol", start: Number(number), children } : { tag: "ul", children };
  }

  /** @type {() => Tree} */
  function block() {
    const line = lines[at], heading = headingLine.exec(line), item = itemLine.exec(line);
    if (quoteLine.test(line)) return { tag: "blockquote", children: blocks(takeWhile((next) => quoteLine.test(next)).map((next) => next.replace(quoteLine, "")), depth + 1).trees };
    if (item && !ruleLine.test(line)) return list(item[1]);
    const table = startsTable();
    at++;
    if ((fence = fenceLine.exec(line)?.[1] ?? "")) return code();
    // The panel's own headings are of the levels above these.
    if (heading) return { tag: heading[1].length <= 2 ? "h4" : "h5", children: spans(line.slice(heading[0].length), depth) };
    if (ruleLine.test(line)) return { tag: "hr", children: [] };
    if (!table) return { tag: "p", children: spans([line, ...takeWhile((next) => !!next.trim() && !startsBlock())].join("\n"), depth) };
    at++;
    return { tag: "table", children: [tableRow(line, "th", depth), ...takeWhile((next) => next.includes("|")).map((next) => tableRow(next, "td", depth))] };
  }

  if (fence) trees.push(code());
  for (takeWhile((line) => !line.trim()); at < lines.length; takeWhile((line) => !line.trim())) trees.push(block());
  return { trees, fence };
}

/**
 * Reads the chunks of one section. A block of code may run on from one to the next.
 * @param {string[]} chunks
 * @returns {Tree[][]}
 */
export function readMarkdown(chunks) {
  let open = "";
  return chunks.map((text) => {
    const { trees, fence } = blocks(text.split(/\r?\n/), 0, open);
    open = fence;
    return trees;
  });
}

/**
 * Says whether a text has marks that plain text seldom has.
 * @param {string} text
 */
export function hasMarks(text) {
  return /^```|^#{1,6} \S.{0,200}\n\n|\| ?:?---|\*\*\w[^*\n]{0,200}\*\*|\]\([^\s()]{1,1000}\)|`\w[^`\n]{0,200}`/m.test(text);
}
