// Holds the client to the server's description, and to the names that it has released.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import * as library from "searchd-client";
import { component, routesOf, type Description, type Schema } from "../scripts/description.js";
import { generatedFolder, render } from "../scripts/render.js";
import { readDescription } from "../scripts/searchd.js";
import { checkRecord, publicNames } from "./frozen.js";
import { gaps, isScoped, sentOnly } from "./gaps.js";
import { collect } from "./support.js";

const description = await readDescription();

function changed(change: (copy: Description, keysOf: (schema: string) => Record<string, Schema>) => void): Description {
  const copy = structuredClone(description);
  change(copy, (name) => component(copy.components.schemas, name).properties ?? {});
  return copy;
}

test("the generated files are current", async () => {
  for (const [name, text] of Object.entries(await render(description))) {
    assert.ok(readFileSync(new URL(name, generatedFolder), "utf8") === text, `src/generated/${name} is stale: run npm run generate`);
  }
});

test("the client has every route and key of the description", () => {
  assert.deepEqual(gaps(description), []);
});

test("a route that the client lacks is noticed", () => {
  const grown = changed((copy) => (copy.paths["/v1/{scope}/suggest"] = { post: { operationId: "suggest", responses: {} } }));
  assert.deepEqual(gaps(grown), ["POST /v1/{scope}/suggest"]);
});

test("a parameter that the client lacks is noticed", () => {
  const grown = changed((copy) => {
    const operation = copy.paths["/v1/{scope}/sources"]?.get;
    assert.ok(operation && !Array.isArray(operation));
    operation.parameters?.push({ name: "prefix", in: "query", schema: { type: "string" } });
  });
  assert.deepEqual(gaps(grown), ["listSources parameters.prefix"]);
});

test("a request's key that the client lacks is noticed", () => {
  const grown = changed((_, keysOf) => (keysOf("Query").novel = { type: "string" }));
  assert.deepEqual(gaps(grown), ["search body.novel"]);
});

test("a key deep in an answer that the client lacks is noticed", () => {
  const grown = changed((_, keysOf) => (keysOf("Hit").novel = { type: "string" }));
  assert.deepEqual(gaps(grown), ["search answer.results[].novel", "searchScopes answer.results[].novel", "searches answer.answers[].results[].novel"]);
});

test("an error code that the client lacks is noticed", () => {
  const grown = changed((_, keysOf) => keysOf("Error").error?.enum?.push("novel"));
  assert.ok(gaps(grown).includes("error.error = novel"));
});

for (const route of routesOf(description)) {
  test(`${route.operationId} sends ${route.method} ${route.path} with every parameter and key`, async () => {
    const sent: Request[] = [];
    const client = new library.Client({
      url: "http://127.0.0.1",
      fetch(url, init) {
        sent.push(new Request(url, init));
        return Promise.resolve(new Response("{}\n"));
      },
    });
    // Each value is its own name, so a value in the wrong place shows.
    const named = (names: string[]): Record<string, string> => Object.fromEntries(names.map((name) => [name, name]));
    const inUrl = route.parameters.filter((parameter) => parameter.in !== "header");
    const schema = route.requestBody?.content?.["application/json"]?.schema;
    const body = schema && named(Object.keys((schema.$ref ? component(description.components.schemas, schema.$ref) : schema).properties ?? {}));
    const parameters = named(inUrl.map(({ name }) => name).filter((name) => name !== "scope" && name !== "ref"));
    const file = route.requestBody && !schema ? ["content"] : [];

    if (sentOnly.has(route.operationId)) {
      await client.send(route.operationId as library.Operation, { parameters, body });
    } else {
      const hasRef = inUrl.some(({ name }) => name === "ref");
      const owner = isScoped(route) ? client.scope("scope", hasRef ? { ref: "ref" } : {}) : client;
      const method = Reflect.get(owner, route.operationId) as (...args: unknown[]) => Promise<object> | AsyncIterable<unknown>;
      const result = method.call(owner, { ...parameters, ...body }, ...file);
      await (result instanceof Promise ? result : collect(result));
    }

    const [request] = sent;
    assert.ok(request);
    const url = new URL(request.url);
    assert.equal(request.method, route.method);
    assert.equal(url.pathname, route.path.replace(/[{}]/g, ""));
    const query = named(inUrl.filter((parameter) => parameter.in === "query").map(({ name }) => name));
    if (query.fields) query.fields = JSON.stringify(query.fields);
    assert.deepEqual(Object.fromEntries(url.searchParams), query);
    assert.equal(await request.text(), body ? JSON.stringify(body) : file.join());
    for (const { name, schema } of route.parameters.filter((parameter) => parameter.in === "header")) {
      assert.equal(request.headers.get(name), schema.enum?.[0]);
    }
  });
}

test("the public names are as promised", () => {
  const record = new URL("../../../../testdata/frozen/typescript.txt", import.meta.url);
  assert.deepEqual(checkRecord(record, publicNames(library), Boolean(process.env.SEARCHD_RECORD)), []);
});

test("a record grows only when asked to, and never shrinks", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "searchd-record-"));
  t.after(() => {
    rmSync(folder, { recursive: true });
  });
  const path = join(folder, "record.txt");
  writeFileSync(path, "b\n");
  assert.match(checkRecord(path, ["a", "b"], false).join(), /^a: this is new/);
  assert.equal(readFileSync(path, "utf8"), "b\n");
  assert.match(checkRecord(path, ["a"], true).join(), /^b: this was released/);
  assert.equal(readFileSync(path, "utf8"), "a\nb\n");
});
