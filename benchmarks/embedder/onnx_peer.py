"""Embed texts with MiniLM in ONNX Runtime, in the fastest way that it finds on this machine.

Usage: onnx_peer.py fuse FUSED.onnx
       onnx_peer.py serve FUSED.onnx THREADS TEXTS.json VECTORS.f32

serve writes the vectors and prints its settings. Then, for each line of input, it embeds
all the texts again and prints the seconds that took, tokenising and pooling included.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

MODEL, ONNX_COPY = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
WIDTH, HEADS, WINDOW = 384, 12, 256
BATCH_SIZES = (1, 2, 4, 8, 16, 32)


def exported() -> str:
    return str(hf_hub_download(ONNX_COPY, "onnx/model.onnx"))


def fuse(path: str) -> None:
    """Apply the offline optimiser for transformers, which also fuses attention."""
    from onnxruntime.transformers.optimizer import optimize_model

    optimize_model(exported(), "bert", num_heads=HEADS, hidden_size=WIDTH, opt_level=0).save_model_to_file(path)


def load_tokeniser() -> tokenizers.CompiledTokenizer:
    tokeniser = tokenizers.Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokeniser.padding, tokeniser.truncation = None, tokenizers.Truncation(WINDOW)
    return tokeniser.compile()


class Embedder:
    """Runs so many batches at once, and shares the threads among them."""

    def __init__(self, tokeniser: tokenizers.CompiledTokenizer, graph: str, path: str, threads: int, at_once: int) -> None:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.intra_op_num_threads = threads // at_once
        # Its threads spin within a run, but must not while it is another's turn.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self.tokeniser, self.pool = tokeniser, ThreadPoolExecutor(at_once)
        self.settings = f"{graph} graph, {at_once} at once"

    def embed(self, texts: list[str], batch_size: int) -> NDArray[np.float32]:
        sequences = [encoding.ids for encoding in self.tokeniser.encode_batch(texts)]
        order = sorted(range(len(texts)), key=lambda i: -len(sequences[i]))
        vectors = np.empty((len(texts), WIDTH), np.float32)

        def run(first: int) -> None:
            batch = order[first : first + batch_size]
            ids = np.zeros((len(batch), len(sequences[batch[0]])), np.int64)
            mask = np.zeros_like(ids)
            for row, i in enumerate(batch):
                ids[row, : len(sequences[i])], mask[row, : len(sequences[i])] = sequences[i], 1
            feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            sums = (mask.astype(np.float32)[:, None] @ self.session.run(None, feed)[0])[:, 0]
            vectors[batch] = sums / np.linalg.norm(sums, axis=1, keepdims=True)

        list(self.pool.map(run, range(0, len(texts), batch_size)))
        return vectors

    def seconds(self, texts: list[str], batch_size: int) -> float:
        start = time.perf_counter()
        self.embed(texts, batch_size)
        return time.perf_counter() - start


def fastest(fused: str, threads: int, texts: list[str]) -> tuple[Embedder, int]:
    """Choose the graph and the use of threads, and then the batch size."""
    tokeniser = load_tokeniser()
    # Whole runs of the sorted texts, so that a trial pads about as much as all of them do.
    ordered = sorted(texts, key=lambda text: len(tokeniser.encode(text).ids))
    trial = [text for i, text in enumerate(ordered) if i // max(BATCH_SIZES) % 4 == 2] or texts
    embedders = [
        Embedder(tokeniser, graph, path, threads, at_once)
        for graph, path in (("exported", exported()), ("fused", fused))
        for at_once in sorted({1, threads})
    ]
    for embedder in embedders:
        embedder.embed(trial[-16:], 8)
    best = min(embedders, key=lambda embedder: embedder.seconds(trial, 8))
    return best, min(BATCH_SIZES, key=lambda size: best.seconds(trial, size))


def serve(fused: str, threads: int, texts: list[str], vectors: str) -> None:
    tokenizers.set_max_threads(threads)
    embedder, batch_size = fastest(fused, threads, texts)
    embedder.embed(texts, batch_size).tofile(vectors)
    print(json.dumps(f"{onnxruntime.__version__}, batches of {batch_size}, {embedder.settings}"), flush=True)
    for _ in sys.stdin:
        print(embedder.seconds(texts, batch_size), flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "fuse":
        fuse(sys.argv[2])
    else:
        serve(sys.argv[2], int(sys.argv[3]), json.loads(Path(sys.argv[4]).read_bytes()), sys.argv[5])
