// The rules of internal/testkit/frozen: a record only grows, and grows only when asked to.
import { readFileSync, writeFileSync } from "node:fs";
import ts from "typescript";
import { checker, exported } from "./declarations.js";

/** Lists the exports, and the members of classes and interfaces. The keys of JSON are in the record of the HTTP API. */
export function publicNames(values: object): string[] {
  return [...exported].flatMap(([name, symbol]) => {
    const lines = [`${name in values ? "value" : "type"} ${name}`];
    if (!(symbol.flags & (ts.SymbolFlags.Class | ts.SymbolFlags.Interface))) return lines;
    for (const member of checker.getDeclaredTypeOfSymbol(symbol).getProperties()) {
      const inherited = member.declarations?.every((declaration) => declaration.getSourceFile().fileName.includes("/typescript/lib/"));
      if (member.name.startsWith("#") || inherited) continue;
      const kind = member.flags & ts.SymbolFlags.Method ? "method" : "property";
      lines.push(`${kind} ${name}.${member.name}${member.flags & ts.SymbolFlags.Optional ? "?" : ""}`);
    }
    return lines;
  });
}

/** Gives what is wrong with a record. If asked to record, it adds the new lines instead of reporting them. */
export function checkRecord(path: string | URL, offered: string[], record: boolean): string[] {
  const promised = readFileSync(path, "utf8").split(/[\r\n]+/).filter(Boolean);
  const gone = promised.filter((line) => !offered.includes(line));
  const added = [...new Set(offered)].filter((line) => !promised.includes(line));
  if (record && added.length > 0) writeFileSync(path, [...promised, ...added].sort().join("\n") + "\n");
  return [
    ...gone.map((line) => `${line}: this was released, and must keep working`),
    ...(record ? [] : added.map((line) => `${line}: this is new; to promise it for ever, run this test with SEARCHD_RECORD=1`)),
  ];
}
