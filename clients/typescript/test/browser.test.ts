// Runs the example in Chromium, against the real server. A proxy before the server sees what really reaches the network.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { existsSync } from "node:fs";
import { request as forward, type ServerResponse } from "node:http";
import { delimiter, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { after, test, type TestContext } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium, type Page } from "playwright-core";
import { Client } from "searchd-client";
import type { Grant } from "../example/page.js";
import { startListener, startSearchd } from "../scripts/searchd.js";
import { serve } from "./support.js";

const executablePath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
assert.ok(executablePath, "these tests need chromium on PATH");

const key = "k".repeat(32);
const configuration = '[server]\nallow_origins = ["*"]\n[[keys]]\ntoken = { env = "SHOP" }\nscopes = ["example-shop"]\naccess = "write"';
const searchd = await startSearchd(configuration, { SHOP: key });

// A search for this word is never answered.
const slowWord = "charger";
const held = new EventEmitter<{ request: [ServerResponse] }>();
const proxy = await serve((request, response) => {
  void buffer(request).then((body) => {
    if (body.includes(`"q":"${slowWord}"`)) {
      held.emit("request", response);
      return;
    }
    const onward = forward(searchd.url + (request.url ?? ""), { method: request.method, headers: request.headers }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    onward.on("error", () => response.destroy()).end(body);
  });
});

const backend = await startListener(process.execPath, [fileURLToPath(new URL("../example/server.js", import.meta.url))], {
  env: { SEARCH_URL: proxy.url, SEARCH_TOKEN: key, PORT: "0" },
});
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(async () => {
  await browser.close();
  await backend.stop();
  await proxy.stop();
  await searchd.stop();
});

/** Opens the example. An uncaught error or a dialog fails the test. */
async function open(t: TestContext, prepare?: (page: Page) => unknown): Promise<Page> {
  const page = await browser.newPage();
  const surprises: string[] = [];
  page.on("pageerror", (error) => surprises.push(error.message));
  page.on("dialog", (dialog) => surprises.push(dialog.message()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(surprises, []);
  });
  await prepare?.(page);
  await page.goto(backend.url);
  await found(page, 5);
  return page;
}

function found(page: Page, count: number): Promise<void> {
  return page.getByText(`${count} found`, { exact: true }).waitFor();
}

async function search(page: Page, words: string, count: number): Promise<void> {
  await page.getByRole("searchbox").fill(words);
  await found(page, count);
}

async function texts(page: Page, selector: string): Promise<string[]> {
  return (await page.locator(selector).allTextContents()).map((text) => text.trim()).sort();
}

test("typing finds products, and ticking a facet narrows them", async (t) => {
  const page = await open(t);
  await search(page, "wirel", 3);
  await page.getByLabel("Tamsin").click();
  await found(page, 2);
  assert.deepEqual(await texts(page, "h2"), ["Pebble earbuds", "Wireless charger"]);
  assert.deepEqual(await texts(page, "label"), ["Audio (1)", "Larkwood (1)", "Power (1)", "Tamsin (2)"]);
  assert.equal(await page.evaluate(() => document.activeElement?.id), "brand:Tamsin");
  await search(page, "kettle", 0);
  await page.getByLabel("Tamsin (0)").click();
  await found(page, 1);
  assert.deepEqual(await texts(page, "mark"), ["kettle"]);
});

test("markup in a product is shown as text", async (t) => {
  const page = await open(t);
  await search(page, "mug", 1);
  assert.deepEqual(await texts(page, "h2"), ["<img src=x onerror=alert(1)> mug"]);
  assert.deepEqual(await texts(page, "li p"), ["A mug that says <b>hello</b>."]);
  assert.deepEqual(await texts(page, "label"), ["<i>Orrin</i> (1)", "Kitchen (1)"]);
  assert.equal(await page.locator("img, b, i").count(), 0);
});

test("a superseded search is aborted on the network", async (t) => {
  const page = await open(t);
  const arrived = once(held, "request");
  await page.getByRole("searchbox").fill(slowWord);
  const [response] = (await arrived) as [ServerResponse];
  const closed = once(response, "close", { signal: AbortSignal.timeout(20_000) });
  const failed = page.waitForEvent("requestfailed");
  await search(page, "kettle", 1);
  await closed;
  assert.equal((await failed).failure()?.errorText, "net::ERR_ABORTED");
  assert.deepEqual(await texts(page, "h2"), ["Café crème ☕ kettle"]);
});

test("the token's filter holds, whatever the page asks for", async (t) => {
  const hidden = await new Client({ url: searchd.url, token: key }).scope("example-shop").search({ q: "prototype" });
  assert.equal(hidden.results.length, 1);
  const page = await open(t);
  assert.equal(await page.getByText("Skunkworks").count(), 0);
  await search(page, "prototype", 0);
  const outcome = await page.evaluate(async () => {
    const library = await import("searchd-client");
    const grant = (await (await fetch("/token")).json()) as Grant;
    const shop = new library.Client(grant).scope(grant.scope);
    const codeOf = (error: unknown): unknown => error instanceof library.SearchdError && error.code;
    return {
      hits: (await shop.search({ filter: { published: false } })).results,
      read: await shop.getSource({ id: "prototype" }).catch(codeOf),
      write: await shop.patch({ source: "prototype", fields: { published: true } }).catch(codeOf),
    };
  });
  assert.deepEqual(outcome, { hits: [], read: "forbidden", write: "forbidden" });
});

test("the key never reaches the browser", async (t) => {
  const traffic: Promise<string>[] = [];
  await open(t, (page) =>
    page.on("response", (response) => {
      traffic.push(response.text(), response.request().allHeaders().then(JSON.stringify), response.allHeaders().then(JSON.stringify));
    }),
  );
  const seen = (await Promise.all(traffic)).join("\n");
  assert.match(seen, /Bearer eyJ/);
  assert.ok(!seen.includes(key));
});

test("the page keeps its token for half of its life, and then renews it", async (t) => {
  let tokens = 0;
  const page = await open(t, async (opened) => {
    await opened.clock.setFixedTime(0);
    opened.on("request", (request) => (tokens += Number(request.url().endsWith("/token"))));
  });
  await page.clock.setFixedTime(299_999);
  await search(page, "mug", 1);
  assert.equal(tokens, 1);
  await page.clock.setFixedTime(300_000);
  await search(page, "earbuds", 2);
  assert.equal(tokens, 2);
});
