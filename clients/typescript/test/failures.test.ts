// Puts faults between the client and the real server. Waits are recorded, and not waited for.
import assert from "node:assert/strict";
import { once } from "node:events";
import { after, test } from "node:test";
import { Client, ConnectionError, type ClientOptions, type ErrorCode } from "searchd-client";
import { startSearchd } from "../scripts/searchd.js";
import { collect, serve } from "./support.js";

const slowKey = "k".repeat(32);
const keys = '[[keys]]\ntoken = { env = "SLOW" }\nscopes = ["*"]\naccess = "read"\nrate = 0.001\nburst = 1';
const server = await startSearchd(keys, { SLOW: slowKey });
after(server.stop);

type Fault = (url: string, init: RequestInit) => Promise<Response>;

const loseAnswer: Fault = async (url, init) => {
  await (await fetch(url, init)).text();
  throw new TypeError("fetch failed");
};

function refuse(status: number, error: ErrorCode, wait = "1", reason?: string): Fault {
  return () => Promise.resolve(Response.json({ error, message: "injected", reason }, { status, headers: { "Retry-After": wait } }));
}

/** Gives a client whose first requests meet these faults, and whose later ones reach the server. */
function faulty(faults: Fault[], options: Partial<ClientOptions> = {}): { client: Client; waits: number[] } {
  const waits: number[] = [];
  const client = new Client({
    ...server,
    fetch: (url, init) => (faults.shift() ?? fetch)(url, init),
    sleep: (milliseconds) => Promise.resolve(void waits.push(milliseconds)),
    ...options,
  });
  return { client, waits };
}

const tea = { source: "tea", text: "Steep it." };

test("the server's own Retry-After is obeyed until the retries run out", async () => {
  const asked: number[] = [];
  const observe: Fault = async (url, init) => {
    const response = await fetch(url, init);
    if (response.status === 429) asked.push(1000 * Number(response.headers.get("Retry-After")));
    return response;
  };
  const { client, waits } = faulty([], { token: slowKey, fetch: observe, retries: 2, maxRetryWait: Infinity });
  await client.listScopes();
  await assert.rejects(client.listScopes(), { code: "busy", status: 429 });
  assert.equal(asked.length, 3);
  assert.deepEqual(waits, asked.slice(0, 2));
});

test("a write is sent again when nothing was written", async () => {
  const { client, waits } = faulty([refuse(429, "busy", "2"), refuse(503, "storage", "3"), refuse(503, "fenced", "0")]);
  assert.equal((await client.scope("unwritten").upsert(tea)).written, true);
  assert.deepEqual(waits, [2000, 3000, 0]);
});

test("a wait up to maxRetryWait is made, and a longer one is left to the caller", async () => {
  const { client, waits } = faulty([refuse(429, "busy", "30"), refuse(429, "busy", "31")]);
  await assert.rejects(client.health(), { code: "busy", retryAfter: 31 });
  assert.deepEqual(waits, [30_000]);
});

test("a write with no receipt is not sent again if it may have been applied", async () => {
  const { client, waits } = faulty([loseAnswer, refuse(503, "ambiguous"), loseAnswer]);
  const scope = client.scope("unsure");
  await assert.rejects(scope.upsert(tea), ConnectionError);
  await assert.rejects(scope.drop(), { code: "ambiguous" });
  await assert.rejects(scope.batch({ ops: [{ upsert: tea }] }), ConnectionError);
  assert.deepEqual(waits, []);
});

test("a batch whose answer is lost is applied once, and does not undo a later write", async () => {
  const direct = new Client(server).scope("once");
  const deleteMeanwhile: Fault = async (url, init) => {
    await direct.delete({ source: "tea" });
    return refuse(503, "ambiguous")(url, init);
  };
  const outcomes: string[] = [];
  const scope = faulty([loseAnswer, deleteMeanwhile]).client.scope("once");
  await scope.writeAll([{ upsert: tea }], { stream: "test", onBatch: ({ outcome }) => void outcomes.push(outcome) });
  assert.deepEqual(outcomes, ["reconciled"]);
  assert.equal((await direct.status()).sources, 0);
});

test("a batch is cut by its length too", async () => {
  const sizes: number[] = [];
  const count: Fault = (_, init) => {
    sizes.push((JSON.parse(init.body as string) as { ops: unknown[] }).ops.length);
    return Promise.resolve(Response.json({}));
  };
  const upsert = { source: "large", text: "x".repeat(2_000_000) };
  await faulty([], { fetch: count }).client.scope("large").writeAll([{ upsert }, { upsert }, { upsert }], { stream: "test" });
  assert.deepEqual(sizes, [2, 1]);
});

test("a read is sent again after lost answers, with growing waits", async () => {
  const { client, waits } = faulty([loseAnswer, loseAnswer]);
  assert.deepEqual((await client.scope("empty").search({ q: "tea" })).results, []);
  const [first = NaN, second = NaN] = waits;
  assert.ok(first >= 125 && first <= 250, `the first wait was ${first}`);
  assert.ok(second >= 250 && second <= 500, `the second wait was ${second}`);
});

test("a failure that waiting cannot mend is not retried", async () => {
  const { client, waits } = faulty([refuse(503, "unavailable", "1", "too_new"), refuse(500, "corrupt")]);
  await assert.rejects(client.scope("empty").status(), { code: "unavailable" });
  await assert.rejects(client.scope("empty").status(), { code: "corrupt" });
  await assert.rejects(client.scope("empty").search({}), { code: "invalid" });
  assert.deepEqual(waits, []);
});

test("a proxy's page is a ConnectionError, and its date in Retry-After is obeyed", async () => {
  const headers = { Date: "Sun, 01 Mar 2026 09:00:00 GMT", "Retry-After": "Sun, 01 Mar 2026 09:00:07 GMT" };
  const page = (status: number): Fault => () => Promise.resolve(new Response("<html>", { status, headers }));
  const { client, waits } = faulty([page(502), page(200)]);
  await assert.rejects(client.health(), { name: "ConnectionError", status: 200, message: /check the url/ });
  assert.deepEqual(waits, [7000]);
});

test("the real timer waits as long as it is asked to", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const settle = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));
  const faults = [refuse(429, "busy", "5"), refuse(400, "invalid")];
  const call = assert.rejects(faulty(faults, { sleep: undefined }).client.health(), { code: "invalid" });
  await settle();
  t.mock.timers.tick(4999);
  await settle();
  assert.equal(faults.length, 1);
  t.mock.timers.tick(1);
  await call;
});

test("a signal ends the wait before a retry", async (t) => {
  // The clock never moves, so only the signal can end the wait.
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const controller = new AbortController();
  const call = faulty([refuse(429, "busy", "30")], { sleep: undefined }).client.health(controller);
  await new Promise((resolve) => setImmediate(resolve));
  controller.abort(new Error("enough"));
  await assert.rejects(call, { message: "enough" });
});

test("a signal closes a request in flight, which is not retried", async (t) => {
  const controller = new AbortController();
  let closed: Promise<unknown> | undefined;
  const silent = await serve((_, response) => {
    closed = once(response, "close");
    controller.abort();
  });
  t.after(silent.stop);
  const { client, waits } = faulty([], { url: silent.url });
  await assert.rejects(client.scope("a").search({ q: "tea" }, controller), { name: "AbortError" });
  await closed;
  assert.deepEqual(waits, []);
});

test("a token is asked for before each attempt, with the call's signal", async () => {
  const { signal } = new AbortController();
  const signals: unknown[] = [];
  const token: ClientOptions["token"] = (options) => {
    signals.push(options.signal);
    return server.token;
  };
  await faulty([loseAnswer], { token }).client.listScopes({}, { signal });
  assert.equal(signals.length, 2);
  assert.equal(signals[1], signal);
});

test("a server that hangs up gives an error that names its address", async (t) => {
  const rude = await serve((request) => request.socket.destroy());
  t.after(rude.stop);
  await assert.rejects(new Client({ url: rude.url, retries: 0 }).health(), { name: "ConnectionError", message: new RegExp(rude.url) });
});

test("an export that fails midway throws", async () => {
  const exportOf = (text: string): Promise<unknown> => collect(faulty([() => Promise.resolve(new Response(text))]).client.scope("a").export());
  await assert.rejects(exportOf('{"source":"a"}\n{"error":"corrupt","message":"damaged"}\n'), { code: "corrupt" });
  await assert.rejects(exportOf('{"source":"a"}\n{"sou'), ConnectionError);
});

test("leaving an export early closes its connection", async (t) => {
  let closed: Promise<unknown> | undefined;
  const endless = await serve((_, response) => {
    closed = once(response, "close");
    response.write('{"source":"a"}\n');
  });
  t.after(endless.stop);
  const sources = new Client(endless).scope("a").export();
  assert.deepEqual((await sources.next()).value, { source: "a" });
  await sources.return();
  await closed;
});
