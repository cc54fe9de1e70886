import { writeInBatches, type WriteAllOptions } from "./batches.js";
import { toJSON } from "./json.js";
import { jsonLines } from "./lines.js";
import type { RequestParts, Transport } from "./transport.js";
import type { AnswerOf, BatchOperation, BodyOf, CallOptions, Fields, FileContent, Hit, Operation, ParametersOf, Query, Upsert } from "./types.js";
import { checkScopeName } from "./url.js";

/** One index, at one branch or tag. It has a method for each route under `/v1/{scope}`, named by its `operationId`. */
export class Scope {
  readonly #transport: Transport;

  constructor(
    transport: Transport,
    readonly name: string,
    /** The branch or tag, or undefined for `main`. */
    readonly ref: string | undefined,
  ) {
    checkScopeName(name);
    this.#transport = transport;
  }

  /** Finds sections. */
  search(body: BodyOf<"search">, options?: CallOptions): Promise<AnswerOf<"search">> {
    return this.#json("search", { body }, options);
  }

  /** Yields a search's hits page by page, with `limit` as the size of a page. The server refuses to go past the 10,000th. */
  async *hits(query: Query, options?: CallOptions): AsyncGenerator<Hit, void> {
    const limit = query.limit ?? 100;
    for (let offset = query.offset ?? 0; ; offset += limit) {
      const { results } = await this.search({ ...query, limit, offset }, options);
      yield* results;
      if (results.length < limit) return;
    }
  }

  /** Writes one whole source. */
  upsert(body: BodyOf<"upsert">, options?: CallOptions): Promise<AnswerOf<"upsert">> {
    return this.#json("upsert", { body }, options);
  }

  /** Writes a file of any format. The extension of `source` says which. */
  async putFile(
    { fields, ...others }: Omit<ParametersOf<"putFile">, "fields"> & { fields?: Fields },
    file: FileContent,
    options?: CallOptions,
  ): Promise<AnswerOf<"putFile">> {
    const parameters = { ...others, fields: fields ? toJSON(fields, "fields") : undefined };
    return this.#json("putFile", { parameters, file }, options);
  }

  /** Changes fields of one source, or of all that pass a filter. */
  patch(body: BodyOf<"patch">, options?: CallOptions): Promise<AnswerOf<"patch">> {
    return this.#json("patch", { body }, options);
  }

  /** Removes one source, or all that pass a filter. */
  delete(body: BodyOf<"delete">, options?: CallOptions): Promise<AnswerOf<"delete">> {
    return this.#json("delete", { body }, options);
  }

  /** Upserts, patches and deletes in one commit. With `stream` and `sequence` it is sent again even if its answer is lost. */
  batch(body: BodyOf<"batch">, options?: CallOptions): Promise<AnswerOf<"batch">> {
    return this.#json("batch", { body }, options);
  }

  /** Writes any number of operations, in batches with receipts, and returns how many there were. Each batch is a commit. */
  writeAll(operations: Iterable<BatchOperation> | AsyncIterable<BatchOperation>, options: WriteAllOptions): Promise<number> {
    return writeInBatches(operations, options, (batch) => this.batch(batch, options));
  }

  /** Asks which of these chunks' vectors are stored. */
  known(body: BodyOf<"known">, options?: CallOptions): Promise<AnswerOf<"known">> {
    return this.#json("known", { body }, options);
  }

  /** Lists one page of sources. */
  listSources(parameters: ParametersOf<"listSources"> = {}, options?: CallOptions): Promise<AnswerOf<"listSources">> {
    return this.#json("listSources", { parameters }, options);
  }

  /** Yields every source in byte order, with `limit` as the size of a page. */
  async *sources(parameters: ParametersOf<"listSources"> = {}, options?: CallOptions): AsyncGenerator<AnswerOf<"listSources">["sources"][number], void> {
    for (let next = parameters; ; ) {
      const page = await this.listSources(next, options);
      yield* page.sources;
      if (page.next === null) return;
      next = { ...parameters, after: page.next };
    }
  }

  /** Reads one source, or one of its sections, as the upsert that reproduces it. */
  getSource(parameters: ParametersOf<"getSource">, options?: CallOptions): Promise<AnswerOf<"getSource">> {
    return this.#json("getSource", { parameters }, options);
  }

  /** Yields every source, from one snapshot. Once it has begun, a failure is thrown and not retried. */
  async *export(options?: CallOptions): AsyncGenerator<Upsert, void> {
    const response = await this.#transport.send("export", this.#addressed({}), options, (begun) => Promise.resolve(begun));
    yield* jsonLines(response, options?.signal) as AsyncGenerator<Upsert, void>;
  }

  /** Lists one page of the sources that were written after a version. */
  listChanges(parameters: ParametersOf<"listChanges"> = {}, options?: CallOptions): Promise<AnswerOf<"listChanges">> {
    return this.#json("listChanges", { parameters }, options);
  }

  /** Yields the pages of what was written after a version. The last one's `version` is the `after` of the next poll. */
  async *changes(parameters: ParametersOf<"listChanges"> = {}, options?: CallOptions): AsyncGenerator<AnswerOf<"listChanges">, void> {
    for (let next = parameters; ; ) {
      const page = await this.listChanges(next, options);
      yield page;
      if (page.next === null) return;
      next = { ...parameters, cursor: page.next };
    }
  }

  /** Lists recent commits. */
  timeline(options?: CallOptions): Promise<AnswerOf<"timeline">> {
    return this.#json("timeline", {}, options);
  }

  /** Reads counts, space and version. */
  status(options?: CallOptions): Promise<AnswerOf<"status">> {
    return this.#json("status", {}, options);
  }

  /** Reads the settings that are in effect. */
  getSettings(options?: CallOptions): Promise<AnswerOf<"getSettings">> {
    return this.#json("getSettings", {}, options);
  }

  /** Stores settings. `null` unsets one. */
  changeSettings(body: BodyOf<"changeSettings">, options?: CallOptions): Promise<AnswerOf<"changeSettings">> {
    return this.#json("changeSettings", { body }, options);
  }

  /** Lists branches and tags. */
  listRefs(options?: CallOptions): Promise<AnswerOf<"listRefs">> {
    return this.#json("listRefs", {}, options);
  }

  /** Makes a branch or a tag. */
  createRef({ name, ...body }: { name: string } & BodyOf<"createRef">, options?: CallOptions): Promise<AnswerOf<"createRef">> {
    return this.#json("createRef", { parameters: { name }, body }, options);
  }

  /** Reads a branch or a tag. */
  getRef({ name }: { name: string }, options?: CallOptions): Promise<AnswerOf<"getRef">> {
    return this.#json("getRef", { parameters: { name } }, options);
  }

  /** Deletes a branch or a tag. */
  deleteRef({ name }: { name: string }, options?: CallOptions): Promise<AnswerOf<"deleteRef">> {
    return this.#json("deleteRef", { parameters: { name } }, options);
  }

  /** Gives `main` another ref's content. */
  promote(body: BodyOf<"promote">, options?: CallOptions): Promise<AnswerOf<"promote">> {
    return this.#json("promote", { body }, options);
  }

  /** Changes the embedder or the language in the background. */
  startReindex(body: BodyOf<"startReindex"> = {}, options?: CallOptions): Promise<AnswerOf<"startReindex">> {
    return this.#json("startReindex", { body }, options);
  }

  /** Reads the progress of a reindex. */
  getReindex(options?: CallOptions): Promise<AnswerOf<"getReindex">> {
    return this.#json("getReindex", {}, options);
  }

  /** Cancels a reindex, and deletes its branch. */
  cancelReindex(options?: CallOptions): Promise<AnswerOf<"cancelReindex">> {
    return this.#json("cancelReindex", {}, options);
  }

  /** Merges and erases now. */
  compact(options?: CallOptions): Promise<AnswerOf<"compact">> {
    return this.#json("compact", {}, options);
  }

  /** Verifies the scope's files, and looks for a word in them. */
  check(body: BodyOf<"check"> = {}, options?: CallOptions): Promise<AnswerOf<"check">> {
    return this.#json("check", { body }, options);
  }

  /** Sheds what is damaged. Without `confirm` it only says what would be lost. */
  repair(body: BodyOf<"repair"> = {}, options?: CallOptions): Promise<AnswerOf<"repair">> {
    return this.#json("repair", { body }, options);
  }

  /** Copies the scope to other storage. */
  backup(body: BodyOf<"backup">, options?: CallOptions): Promise<AnswerOf<"backup">> {
    return this.#json("backup", { body }, options);
  }

  /** Removes all of the scope's content, in every ref. */
  drop(options?: CallOptions): Promise<AnswerOf<"drop">> {
    return this.#json("drop", {}, options);
  }

  /** Drops the scope, and refuses its writes for ever. */
  end(options?: CallOptions): Promise<AnswerOf<"end">> {
    return this.#json("end", {}, options);
  }

  #json<O extends Operation>(operation: O, parts: RequestParts, options?: CallOptions): Promise<AnswerOf<O>> {
    return this.#transport.json(operation, this.#addressed(parts), options);
  }

  #addressed(parts: RequestParts): RequestParts {
    return { ...parts, parameters: { ref: this.ref, ...parts.parameters, scope: this.name } };
  }
}
