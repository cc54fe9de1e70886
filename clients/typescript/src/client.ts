import { Scope } from "./scope.js";
import { Transport, type ClientOptions, type RequestParts } from "./transport.js";
import type { AnswerOf, BodyOf, CallOptions, FileContent, Operation, ParametersOf } from "./types.js";

/** A searchd server. It has a method for each route that belongs to no scope, named by its `operationId`. */
export class Client {
  readonly #transport: Transport;

  constructor(options: ClientOptions) {
    this.#transport = new Transport(options);
  }

  /** Names a scope, and perhaps one of its branches or tags. It sends no request. */
  scope(name: string, { ref }: { ref?: string | undefined } = {}): Scope {
    return new Scope(this.#transport, name, ref);
  }

  /** Lists one page of scopes. */
  listScopes(parameters: ParametersOf<"listScopes"> = {}, options?: CallOptions): Promise<AnswerOf<"listScopes">> {
    return this.#transport.json("listScopes", { parameters }, options);
  }

  /** Yields the name of every scope in byte order, with `limit` as the size of a page. */
  async *scopes(parameters: ParametersOf<"listScopes"> = {}, options?: CallOptions): AsyncGenerator<string, void> {
    for (let next = parameters; ; ) {
      const page = await this.listScopes(next, options);
      yield* page.scopes;
      if (page.next === null) return;
      next = { ...parameters, after: page.next };
    }
  }

  /** Searches several scopes as one. */
  searchScopes(body: BodyOf<"searchScopes">, options?: CallOptions): Promise<AnswerOf<"searchScopes">> {
    return this.#transport.json("searchScopes", { body }, options);
  }

  /** Makes several searches in one request. One that fails has an error in its place, which is neither thrown nor retried. */
  searches(body: BodyOf<"searches">, options?: CallOptions): Promise<AnswerOf<"searches">> {
    return this.#transport.json("searches", { body }, options);
  }

  /** Signs a short-lived token for a browser. */
  async mintToken(body: BodyOf<"mintToken">, options?: CallOptions): Promise<AnswerOf<"mintToken">> {
    // The server refuses a null filter, so that an unset variable cannot reveal everything. It would never see this one.
    if (Object.hasOwn(body, "filter") && body.filter === undefined) {
      throw new TypeError("filter is undefined, so the token would see everything: give a filter, or leave the key out");
    }
    return this.#transport.json("mintToken", { body }, options);
  }

  /** Copies several scopes, or all, to other storage. */
  backupScopes(body: BodyOf<"backupScopes">, options?: CallOptions): Promise<AnswerOf<"backupScopes">> {
    return this.#transport.json("backupScopes", { body }, options);
  }

  /** Lists the plugins. */
  listPlugins(options?: CallOptions): Promise<AnswerOf<"listPlugins">> {
    return this.#transport.json("listPlugins", {}, options);
  }

  /** Shows how a chunker cuts a file, and stores nothing. */
  cut(parameters: ParametersOf<"cut">, file: FileContent, options?: CallOptions): Promise<AnswerOf<"cut">> {
    return this.#transport.json("cut", { parameters, file }, options);
  }

  /** Has the server read its configuration again. */
  reload(options?: CallOptions): Promise<AnswerOf<"reload">> {
    return this.#transport.json("reload", {}, options);
  }

  /** Shows the nodes of the cluster, and which hold some scopes. */
  cluster(parameters: ParametersOf<"cluster"> = {}, options?: CallOptions): Promise<AnswerOf<"cluster">> {
    return this.#transport.json("cluster", { parameters }, options);
  }

  /** Asks whether the server is alive. It needs no token. */
  health(options?: CallOptions): Promise<AnswerOf<"health">> {
    return this.#transport.json("health", {}, options);
  }

  /** Reads the server's OpenAPI description. */
  describe(options?: CallOptions): Promise<AnswerOf<"describe">> {
    return this.#transport.json("describe", {}, options);
  }

  /** Reads the metrics, in Prometheus's text format. */
  metrics(options?: CallOptions): Promise<string> {
    return this.#transport.send("metrics", {}, options, (response) => response.text());
  }

  /** Takes a profile for `go tool pprof`. */
  profile(parameters: { name: string } & ParametersOf<"profile">, options?: CallOptions): Promise<Uint8Array> {
    return this.#transport.send("profile", { parameters }, options, async (response) => new Uint8Array(await response.arrayBuffer()));
  }

  /** Calls any route, and leaves its answer unread. It is the way to those for nodes, assistants and the web page. */
  send(operation: Operation, parts: RequestParts = {}, options?: CallOptions): Promise<Response> {
    return this.#transport.send(operation, parts, options, (response) => Promise.resolve(response));
  }
}
