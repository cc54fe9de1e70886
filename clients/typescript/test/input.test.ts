// Bad input is refused before anything is sent, with its cause.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, decodeVector, pieces } from "searchd-client";

const options = { url: "http://127.0.0.1", retries: 0, fetch: () => Promise.reject(new Error("a request was sent")) };
const client = new Client(options);
const scope = client.scope("notes");

const cycle: Record<string, unknown> = {};
cycle.self = cycle;

// The casts stand for callers in plain JavaScript.
const refusals: [string, () => unknown, RegExp][] = [
  ["an address with no scheme", () => new Client({ url: "localhost:8080" }), /such as http:/],
  ["an address with a password", () => new Client({ url: "http://me:secret@127.0.0.1" }), /^url must have no user/],
  ["a negative number of retries", () => new Client({ ...options, retries: -1 }), /^retries must/],
  ["a token with a line end", () => new Client({ ...options, token: "secret\n" }).health(), /^token must.*trim it$/],
  ["an unknown operation", () => client.send("toString" as never), /no operation toString/],
  ["NaN, which would remove a field", () => scope.patch({ source: "a", fields: { price: NaN } }), /^fields\.price is NaN/],
  ["a vector beyond float32", () => scope.search({ vector: new Float64Array([0, 1e39]) }), /^vector\[1\] is 1e\+39/],
  ["a Set", () => scope.search({ filter: { n: { $in: new Set([1]) as never } } }), /^filter\.n\.\$in is of type Set/],
  ["a bigint", () => scope.patch({ source: "a", fields: { n: 1n as never } }), /^fields\.n is of type bigint/],
  ["a cycle", () => scope.patch({ source: "a", fields: cycle as never }), /contains itself/],
  ["an undefined condition", () => scope.delete({ filter: { old: true, owner: undefined as never } }), /^filter\.owner is undefined/],
  [
    "an undefined condition in a batch",
    () => scope.writeAll([{ delete: { filter: { old: true, owner: undefined as never } } }], { stream: "test" }),
    /^operations\[0\]\.delete\.filter\.owner is undefined/,
  ],
  ["a token's undefined filter", () => client.mintToken({ scopes: ["a"], filter: undefined }), /would see everything/],
  ["half of a character in an id", () => scope.getSource({ id: "😀".slice(0, 1) }), /^id holds half/],
  ["null in a query string", () => scope.listSources({ after: null as never }), /^after must be/],
  ["a stream as a file", () => scope.putFile({ source: "a.md" }, new ReadableStream() as never), /read a stream into one/],
  ["batches with no stream", () => scope.writeAll([], { stream: "" }), /^stream must name/],
  ["batches of no operations", () => scope.writeAll([], { stream: "test", size: 0 }), /^size is 0/],
  ["batches of too many operations", () => scope.writeAll([], { stream: "test", size: 10_001 }), /^size is 10001/],
  ["base64 that is not of float32", () => decodeVector("AAAA"), /3 bytes/],
  ["a range within a character", () => pieces("é", [[0, 1]]), /does not fit/],
  ["a range past the end", () => pieces("tea", [[0, 4]]), /does not fit/],
  ["ranges that overlap", () => pieces("tea", [[0, 2], [1, 3]]), /does not fit/],
];

for (const [name, call, message] of refusals) {
  test(`${name} is refused`, () => assert.rejects(Promise.resolve().then(call), { message }));
}

test("the largest size of a batch is taken", async () => {
  assert.equal(await scope.writeAll([], { stream: "test", size: 10_000 }), 0);
});

test("pieces keep every character, and none is empty", () => {
  assert.deepEqual(pieces("\uFEFFtea", [[3, 6]]), [{ text: "\uFEFF", marked: false }, { text: "tea", marked: true }]);
  assert.deepEqual(pieces("tea"), [{ text: "tea", marked: false }]);
  assert.deepEqual(pieces(""), []);
});
