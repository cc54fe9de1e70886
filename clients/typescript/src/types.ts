// Short names for the generated types. A request or an answer is never spelt out by hand.
import type { components, operations } from "./generated/openapi.js";

type Schemas = components["schemas"];

/** The `operationId` of a route. */
export type Operation = keyof operations;

/** The JSON body that a route takes, such as `BodyOf<"patch">`. */
export type BodyOf<O extends Operation> =
  NonNullable<operations[O]["requestBody"]> extends { content: { "application/json": infer Body } } ? Body : never;

/** The query parameters that a route takes, but for `ref`, which belongs to a {@link Scope}. */
export type ParametersOf<O extends Operation> = Omit<NonNullable<operations[O]["parameters"]["query"]>, "ref">;

/** The JSON that a route answers with, such as `AnswerOf<"status">`. */
export type AnswerOf<O extends Operation> = operations[O]["responses"] extends {
  200: { content: { "application/json": infer Answer } };
}
  ? Answer
  : never;

export type Query = Schemas["Query"];
export type Answer = Schemas["Answer"];
export type Hit = Schemas["Hit"];
export type Filter = Schemas["Filter"];
export type Fields = Schemas["Fields"];
export type Upsert = Schemas["Upsert"];
export type Vector = Schemas["Vector"];
export type BatchOperation = Schemas["Batch"]["ops"][number];
export type ErrorBody = Schemas["Error"];
export type ErrorCode = ErrorBody["error"];

/** The content of a file. It is no stream, because a retry must be able to send it again. */
export type FileContent = string | Blob | ArrayBuffer | Uint8Array;

/** What every call takes as its last argument. */
export interface CallOptions {
  /** Ends the request, or the wait before a retry. The call then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}
