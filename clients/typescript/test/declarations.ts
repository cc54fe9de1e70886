// Reads the built package's declarations, which are what a user's compiler sees.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import ts from "typescript";

const entry = fileURLToPath(new URL("../../dist/index.d.ts", import.meta.url));
const program = ts.createProgram([entry], { strict: true, target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.NodeNext, types: [] });

export const checker = program.getTypeChecker();

function readExports(): Map<string, ts.Symbol> {
  const file = program.getSourceFile(entry);
  const module = file && checker.getSymbolAtLocation(file);
  assert.ok(module, "the package is not built: run npm run build");
  const resolve = (symbol: ts.Symbol): ts.Symbol => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  return new Map(checker.getExportsOfModule(module).map((symbol) => [symbol.name, resolve(symbol)]));
}

export const exported = readExports();

export function exportedType(name: string): ts.Type {
  const symbol = exported.get(name);
  assert.ok(symbol, `${name} is not exported`);
  return checker.getDeclaredTypeOfSymbol(symbol);
}
