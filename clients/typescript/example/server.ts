// The example's backend. It alone holds the key, and gives the page a token that sees only published products.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Client } from "searchd-client";
import type { Grant } from "./page.js";
import { products } from "./products.js";

const url = process.env.SEARCH_URL ?? "http://127.0.0.1:8080";
const client = new Client({ url, token: process.env.SEARCH_TOKEN });
const scope = "example-shop";
const lifetime = 600;

async function grant(): Promise<Grant> {
  // A real backend would first learn who is asking, and would make the filter from that.
  const { token } = await client.mintToken({ scopes: [scope], filter: { published: true }, expires_in: lifetime });
  return { url, scope, token, lifetime };
}

/** Gives the media type and the content that belong to a path, if any do. */
async function content(path: string): Promise<[string, string] | undefined> {
  const read = (file: string): Promise<string> => readFile(new URL(file, import.meta.url), "utf8");
  if (path === "/token") return ["application/json", JSON.stringify(await grant())];
  if (path === "/") return ["text/html", await read("../../example/index.html")];
  if (path === "/page.js") return ["text/javascript", await read("page.js")];
  if (/^\/dist(\/\w+)+\.js$/.test(path)) return ["text/javascript", await read(`../..${path}`)];
  return undefined;
}

await client.scope(scope).batch({ ops: products.map((upsert) => ({ upsert })) });

const server = createServer((request, response) => {
  content(request.url?.split("?")[0] ?? "").then(
    (found) => {
      const [type, text] = found ?? ["text/plain", "Not found"];
      response.writeHead(found ? 200 : 404, { "Content-Type": `${type}; charset=utf-8`, "Cache-Control": "no-store" }).end(text);
    },
    (error: unknown) => {
      console.error(error);
      response.writeHead(500).end();
    },
  );
});
server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
