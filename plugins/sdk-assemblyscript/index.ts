// This is for writing searchd chunkers and readers in AssemblyScript. A plugin's entry file
// exports the ABI's marker and the entry point of its kind, which returns 0 for success:
//
//     import { Document } from "./sdk";
//     export { searchd_abi_v1 } from "./sdk";
//
//     export function searchd_chunk(): i32 {
//       const d = new Document();
//       d.pack(0, d.text.length);
//       return 0;
//     }
//
// A reader exports searchd_read, and starts from an InputFile. Build either with
//
//     asc plugin.ts --optimize --debug --use abort=sdk/call/reportAbort --outFile plugin.wasm
//
// --debug keeps the names of functions, for the stack of a trap. A module imports only what it
// calls. The host has no console, Date.now or Math.random, and refuses a module that uses them.

export { Level, decline, fail, log, mediaType, option, searchd_abi_v1, source } from "./call";
export { Document, MAX_SECTIONS, Section } from "./chunker";
export { Reply, request } from "./http";
export { InputFile, OUTLINE, PAGES } from "./reader";
export { decode, encode } from "./text";
