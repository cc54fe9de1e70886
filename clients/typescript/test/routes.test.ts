// Uses every route of the real server, as a program would.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { Client, decodeVector, fieldPieces, pieces, SearchdError, type BatchOperation, type Filter, type Scope } from "searchd-client";
import { startSearchd } from "../scripts/searchd.js";
import { collect } from "./support.js";

const server = await startSearchd();
after(server.stop);
const client = new Client(server);
const space = { model: "mine", dimensions: 2 };

async function filled(name: string, ids = ["a", "b", "c", "d", "e"]): Promise<Scope> {
  const scope = client.scope(name);
  await scope.batch({ ops: ids.map((source, n) => ({ upsert: { source, text: `tea number ${n}`, fields: { n } } })) });
  return scope;
}

const idsOf = (items: { source: string }[]): string[] => items.map(({ source }) => source);

test("a source is written, patched, read and deleted", async () => {
  const scope = client.scope("life");
  assert.equal((await scope.upsert({ source: "tea", text: "Steep it.", fields: { price: 1, sale: true } })).written, true);
  assert.equal((await scope.patch({ source: "tea", fields: { price: 4.5, sale: null } })).patched, true);
  assert.deepEqual((await scope.getSource({ id: "tea", vectors: false })).fields, { price: 4.5 });
  assert.equal((await scope.timeline()).commits.length, 2);
  assert.equal((await scope.delete({ source: "tea" })).deleted, true);
  assert.equal((await scope.status()).sources, 0);
});

test("filters nest, and one with an unknown operator neither compiles nor runs", async () => {
  const scope = await filled("filters");
  const filter: Filter = { n: { $lt: 4 }, $or: [{ n: 0 }, { n: { $gte: 2 } }], $not: { $source: "c" } };
  assert.deepEqual(idsOf((await scope.search({ filter })).results), ["a", "d"]);
  // @ts-expect-error There is no such operator.
  await assert.rejects(scope.search({ filter: { n: { $less: 4 } } }), { code: "invalid" });
});

test("an error has the server's code, status and details", async () => {
  const scope = client.scope("errors");
  await scope.upsert({ source: "tea", revision: "1", text: "Steep it." });
  const error: unknown = await scope.upsert({ source: "tea", text: "Boil it.", replaces: "0" }).catch((thrown: unknown) => thrown);
  assert.ok(error instanceof SearchdError);
  assert.equal(error.code, "conflict");
  assert.equal(error.status, 409);
  assert.equal(error.body.current, "1");
});

test("a file may be text, bytes or a Blob", async () => {
  const scope = client.scope("files");
  const text = "# Café\nWarm it.";
  for (const [i, file] of [text, Buffer.from(text), await new Blob([text]).arrayBuffer(), new Blob([text])].entries()) {
    await scope.putFile({ source: `${i}.md`, fields: { note: "a&b=c" } }, file);
    const stored = await scope.getSource({ id: `${i}.md` });
    assert.equal(stored.title, "Café");
    assert.equal(stored.fields?.note, "a&b=c");
  }
  assert.equal((await client.cut({ source: "milk.md" }, text)).documents[0]?.title, "Café");
});

test("ids and the names of refs stay text in paths and queries", async () => {
  const names = ["../../end", "..", "a&ref=gone", "a+b c", "100%2F", "é?#☕", "007"];
  const scope = await filled("odd", names);
  for (const id of names) assert.equal((await scope.getSource({ id })).source, id);
  assert.deepEqual(idsOf(await collect(scope.sources({ limit: 1 }))), names.toSorted());
  for (const name of names.filter((id) => id !== "..")) {
    assert.equal((await scope.createRef({ name })).name, name);
    assert.equal((await scope.getRef({ name })).name, name);
    assert.equal((await client.scope("odd", { ref: name }).status()).sources, names.length);
    assert.deepEqual(await scope.deleteRef({ name }), { name, deleted: true });
  }
});

test("a name that would lead to another route is refused, and the scope survives", async () => {
  const scope = await filled("survivor");
  for (const name of ["..", ".", ""]) await assert.rejects(scope.deleteRef({ name }), TypeError);
  for (const name of ["..", "_search", "survivor/refs/x", "Upper", "", "a".repeat(129)]) assert.throws(() => client.scope(name), /is no scope's name/);
  assert.equal((await client.scope("a".repeat(128)).status()).exists, false);
  assert.equal((await scope.status()).sources, 5);
});

test("a branch is written apart from main, and promoted", async () => {
  const scope = await filled("refs");
  await scope.createRef({ name: "trial", kind: "branch" });
  await client.scope("refs", { ref: "trial" }).delete({ source: "a" });
  assert.deepEqual((await scope.listRefs()).refs.map(({ sources }) => sources), [5, 4]);
  assert.equal((await scope.promote({ from: "trial" })).promoted, true);
  assert.equal((await scope.status()).sources, 4);
});

test("typed arrays are vectors, also as a view of a larger one", async () => {
  const scope = client.scope("vectors");
  const hash = "a".repeat(64);
  const matrix = new Float32Array([9, 9, 0, 2]);
  const north = { id: "north", chunks: [{ text: "Up", hash, vector: matrix.subarray(2) }] };
  await scope.upsert({ source: "compass", space, sections: [north, { id: "east", chunks: [{ text: "Right", vector: [1, 0] }] }] });
  const query = { mode: "semantic", space, vector: new Float64Array([0.1, 0.9]) } as const;
  assert.equal((await scope.search(query)).results[0]?.section, "north");
  const [answer] = (await client.searches({ searches: [{ scope: "vectors", ...query }] })).answers;
  assert.equal(answer && "results" in answer && answer.results[0]?.section, "north");
  const stored = (await scope.getSource({ id: "compass", section: "north" })).sections?.[0]?.chunks[0]?.vector;
  assert.deepEqual(decodeVector(stored ?? ""), new Float32Array([0, 1]));
  assert.deepEqual((await scope.known({ hashes: [hash, "b".repeat(64)] })).known, [hash]);
});

test("the iterators cross pages", async () => {
  const all = ["a", "b", "c", "d", "e"];
  const scope = await filled("pages");
  assert.deepEqual(idsOf(await collect(scope.sources({ limit: 2, after: "a" }))), all.slice(1));
  assert.deepEqual(idsOf(await collect(scope.hits({ q: "tea", limit: 2 }))), all);
  const pages = await collect(scope.changes({ limit: 2 }));
  assert.deepEqual(pages.map((page) => idsOf(page.sources)), [["a", "b"], ["c", "d"], ["e"]]);
  await scope.patch({ source: "c", fields: { n: 9 } });
  assert.deepEqual((await collect(scope.changes({ after: pages.at(-1)?.version }))).flatMap((page) => idsOf(page.sources)), ["c"]);
  await filled("pages-too");
  assert.deepEqual(await collect(client.scopes({ limit: 1 })), (await client.listScopes()).scopes);
});

test("an export of many network reads is copied whole to another scope", async () => {
  const [from, to] = [client.scope("original"), client.scope("copy")];
  const chunks = Array.from({ length: 10 }, (_, i) => ({ text: `${i} ${"thé ☕ ".repeat(2000)}` }));
  await from.writeAll(["a", "b", "c"].map((source) => ({ upsert: { source, sections: [{ id: "all", chunks }] } })), { stream: "test" });
  async function* operations(): AsyncGenerator<BatchOperation> {
    for await (const upsert of from.export()) yield { upsert };
  }
  assert.equal(await to.writeAll(operations(), { stream: "test", size: 2 }), 3);
  assert.deepEqual((await to.getSource({ id: "c" })).sections?.[0]?.chunks.map(({ text }) => ({ text })), chunks);
});

test("a run that is repeated under its sequence is not applied again", async () => {
  const scope = client.scope("receipts");
  const operations = ["a", "b", "c"].map((source) => ({ upsert: { source, text: "tea" } }));
  const run = async (sequence?: number): Promise<string[]> => {
    const outcomes: string[] = [];
    await scope.writeAll(operations, { stream: "test", sequence, size: 2, onBatch: ({ outcome }) => void outcomes.push(outcome) });
    return outcomes;
  };
  assert.deepEqual(await run(1), ["committed", "committed"]);
  await scope.delete({ source: "a" });
  assert.deepEqual(await run(1), ["reconciled", "reconciled"]);
  assert.equal((await scope.status()).sources, 2);
  assert.deepEqual(await run(), ["committed", "no_change"]);
});

test("a typed array may be filled again for the next operation", async () => {
  const scope = client.scope("reused");
  const vector = new Float32Array(2);
  function* operations(): Generator<BatchOperation> {
    for (const [source, numbers] of Object.entries({ east: [1, 0], north: [0, 1] })) {
      vector.set(numbers);
      yield { upsert: { source, space, sections: [{ id: "s", chunks: [{ text: source, vector }] }] } };
    }
  }
  await scope.writeAll(operations(), { stream: "test" });
  assert.deepEqual(decodeVector((await scope.getSource({ id: "east" })).sections?.[0]?.chunks[0]?.vector ?? ""), new Float32Array([1, 0]));
});

test("highlights and marks become pieces of text", async () => {
  const scope = client.scope("marks");
  assert.deepEqual((await scope.changeSettings({ searchable: { brand: 2, tags: 1 } })).searchable, (await scope.getSettings()).searchable);
  await scope.upsert({ source: "k", title: "Café 😀 kettle", text: "Ünï 日本 kettle!", fields: { brand: "É kettle", tags: ["thé", "é kettles"] } });
  const [hit] = (await scope.search({ q: "kettle", include: ["fields", "highlights", "marks"] })).results;
  assert.ok(hit);
  const shown = (parts: ReturnType<typeof pieces>): string => parts.map(({ text, marked }) => (marked ? `[${text}]` : text)).join("");
  assert.equal(shown(pieces(hit.title, hit.marks?.title)), "Café 😀 [kettle]");
  assert.equal(shown(pieces(hit.snippet, hit.highlights)), "Ünï 日本 [kettle]!");
  assert.deepEqual(fieldPieces(hit, "brand").map(shown), ["É [kettle]"]);
  assert.deepEqual(fieldPieces(hit, "tags").map(shown), ["thé", "é [kettles]"]);
  assert.deepEqual(fieldPieces(hit, "constructor"), []);
});

test("a token from a function searches several scopes through its filter, and cannot write", async () => {
  await Promise.all([filled("left"), filled("right")]);
  const scopes = ["left", "right"];
  const reader = new Client({ url: server.url, token: async () => (await client.mintToken({ scopes, filter: { n: 1 } })).token });
  assert.deepEqual(idsOf((await reader.searchScopes({ scopes, q: "tea" })).results), ["b", "b"]);
  await assert.rejects(reader.scope("left").drop(), { code: "forbidden" });
});

test("a scope is kept up, copied, dropped and ended", async () => {
  const scope = await filled("upkeep");
  assert.equal((await scope.compact()).segments, 1);
  assert.equal((await scope.check()).ok, true);
  assert.equal((await scope.repair()).lost_sources, 0);
  assert.equal((await scope.backup({ to: join(server.folder, "one") })).state, "live");
  assert.equal((await client.backupScopes({ to: join(server.folder, "some"), scopes: ["upkeep"] })).scopes[0]?.scope, "upkeep");
  assert.equal((await scope.startReindex({ language: "french", promote: false })).language, "french");
  assert.equal((await scope.getReindex()).promote, false);
  assert.equal((await scope.cancelReindex()).cancelled, true);
  assert.equal((await scope.drop()).dropped, true);
  assert.equal((await scope.end()).ended, true);
  await assert.rejects(scope.upsert({ source: "a", text: "tea" }), { code: "ended" });
});

test("the server tells of itself", async () => {
  assert.equal((await new Client({ url: `${server.url}/` }).health()).ok, true);
  assert.equal((await client.describe()).openapi, "3.1.0");
  assert.match(await client.metrics(), /^searchd_/m);
  assert.deepEqual((await client.profile({ name: "heap" })).subarray(0, 2), new Uint8Array([0x1f, 0x8b]));
  assert.ok(Array.isArray((await client.listPlugins()).plugins));
  assert.deepEqual((await client.reload()).changed, []);
  assert.deepEqual((await client.cluster({ scopes: "a,b" })).nodes, []);
});

test("send reaches the routes that have no method", async () => {
  const tools = await client.send("mcp", { body: { jsonrpc: "2.0", id: 1, method: "tools/list" } });
  assert.match(await tools.text(), /read_source/);
  assert.match(await (await client.send("toPage")).text(), /<!doctype html>/i);
  assert.match(await (await client.send("pageFile", { parameters: { name: "style.css" } })).text(), /body/);
  await assert.rejects(client.send("mcpStream"), { status: 405 });
});
