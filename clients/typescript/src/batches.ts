// Cuts a run of operations into batches, and numbers them for their receipts.
import { toPlain } from "./json.js";
import type { AnswerOf, BatchOperation, BodyOf, CallOptions } from "./types.js";

export interface WriteAllOptions extends CallOptions {
  /** The sender's name. A scope has room for 256 for ever, so use one for each sender and not for each run. */
  stream: string;
  /**
   * The first batch's number. By default the numbers come from the clock. With the number and the operations of
   * an earlier run, its batches are recognised and not applied again, provided that it made no more than 32.
   */
  sequence?: number | undefined;
  /** The most operations in a batch, up to 10,000. The default is 500. */
  size?: number | undefined;
  /** Is told of each batch once it is durable. */
  onBatch?: ((answer: AnswerOf<"batch">, sequence: number) => void | Promise<void>) | undefined;
}

/** A UTF-16 code unit takes up to three bytes, so this stays well under the 64 MiB of a body. */
const maxBatchLength = 4 << 20;

let lastClockSequence = 0;

/** Microseconds rise from one run to the next without any stored state, and are still exact as a number. */
function clockSequence(): number {
  lastClockSequence = Math.max(lastClockSequence + 1, Date.now() * 1000);
  return lastClockSequence;
}

export async function writeInBatches(
  operations: Iterable<BatchOperation> | AsyncIterable<BatchOperation>,
  { stream, sequence: first, size = 500, onBatch }: WriteAllOptions,
  send: (batch: BodyOf<"batch">) => Promise<AnswerOf<"batch">>,
): Promise<number> {
  if (!stream) throw new TypeError('stream must name the sender, such as "importer"');
  if (!Number.isInteger(size) || size < 1 || size > 10_000) throw new TypeError(`size is ${size}: give a whole number from 1 to 10,000`);
  let batches = 0;
  let written = 0;
  // Batches go one at a time, because one that changes nothing leaves no receipt to keep its place in the order.
  for await (const ops of cut(operations, size)) {
    const sequence = first === undefined ? clockSequence() : first + batches;
    const answer = await send({ ops, stream, sequence });
    await onBatch?.(answer, sequence);
    batches++;
    written += ops.length;
  }
  return written;
}

async function* cut(operations: Iterable<BatchOperation> | AsyncIterable<BatchOperation>, size: number): AsyncGenerator<BatchOperation[]> {
  let batch: BatchOperation[] = [];
  let batchLength = 0;
  let count = 0;
  for await (const operation of operations) {
    // The copy lets the caller fill the same typed array again for the next operation.
    const copy = toPlain(operation, `operations[${count++}]`) as BatchOperation;
    const length = JSON.stringify(copy).length;
    if (batch.length > 0 && batchLength + length > maxBatchLength) {
      yield batch;
      [batch, batchLength] = [[], 0];
    }
    batch.push(copy);
    batchLength += length;
    if (batch.length === size) {
      yield batch;
      [batch, batchLength] = [[], 0];
    }
  }
  if (batch.length > 0) yield batch;
}
