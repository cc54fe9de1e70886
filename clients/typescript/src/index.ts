// All that is exported here is recorded in testdata/frozen/typescript.txt, and must keep working.
export type { WriteAllOptions } from "./batches.js";
export { Client } from "./client.js";
export { ConnectionError, SearchdError } from "./errors.js";
export { fieldPieces, pieces, type Piece } from "./pieces.js";
export type { Scope } from "./scope.js";
export type { ClientOptions, RequestParts } from "./transport.js";
export type * from "./types.js";
export { decodeVector } from "./vectors.js";
