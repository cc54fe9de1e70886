// Runs the built server for the generator and the tests. It does not import the client, which may not compile yet.
import { spawn, type SpawnOptions } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Description } from "./description.js";

export interface Listener {
  url: string;
  stop: () => Promise<void>;
}

export interface Searchd extends Listener {
  token: string;
  folder: string;
}

/** Starts a program, and waits until it prints "Listening on" and its address. */
export async function startListener(program: string, args: string[], options: SpawnOptions): Promise<Listener> {
  const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const kill = (): void => void child.kill("SIGKILL");
  process.once("exit", kill);
  const closed = once(child, "close");
  let output = "";
  const url = await new Promise<string>((listening, failed) => {
    child.stderr.on("data", (data: Buffer) => (output += data.toString()));
    child.stdout.on("data", (data: Buffer) => {
      output += data.toString();
      const address = /Listening on (http\S+)\s/.exec(output)?.[1];
      if (address) listening(address);
    });
    closed.then(() => {
      failed(new Error(`${program} ended before it listened:\n${output}`));
    }, failed);
  });
  return {
    url,
    async stop() {
      kill();
      await closed;
      process.off("exit", kill);
    },
  };
}

/** Starts a server with no model, in a folder of its own, with these further lines of configuration. */
export async function startSearchd(configuration = "", variables: Record<string, string> = {}): Promise<Searchd> {
  const binary = process.env.SEARCHD_BINARY;
  if (!binary) throw new Error("set SEARCHD_BINARY to the path of a built searchd");
  const folder = await mkdtemp(join(tmpdir(), "searchd-typescript-"));
  await writeFile(join(folder, "searchd.toml"), `[defaults]\nembedder = "none"\n${configuration}\n`);
  const token = randomBytes(32).toString("hex");
  // The developer's own SEARCH_ variables could name real storage, so none is passed on.
  const env = { HOME: folder, SEARCH_TOKEN: token, ...variables };
  const { url, stop } = await startListener(resolve(binary), ["serve", "--listen", "127.0.0.1:0"], { cwd: folder, env });
  return {
    url,
    token,
    folder,
    async stop() {
      await stop();
      await rm(folder, { recursive: true });
    },
  };
}

export async function readDescription(): Promise<Description> {
  const { url, token, stop } = await startSearchd();
  try {
    const response = await fetch(`${url}/openapi.json`, { headers: { Authorization: `Bearer ${token}` } });
    if (!response.ok) throw new Error(`/openapi.json: ${await response.text()}`);
    return (await response.json()) as Description;
  } finally {
    await stop();
  }
}
