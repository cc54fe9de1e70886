"""Embed texts with MiniLM in a peer, in the fastest way that it finds on this machine.

Usage: peers.py prepare FOLDER TEXTS.json
       peers.py serve FOLDER onnx-float32|onnx-int8|openvino-int8 THREADS TEXTS.json VECTORS.f32

prepare writes the optimised and quantised graphs. serve writes the vectors and prints its
settings. Then, for each line of input, it embeds all the texts again and prints the seconds
that took, tokenising and pooling included.
"""

import json
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import openvino
import tokenizers
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

MODEL, ONNX_COPY = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
WIDTH, HEADS, WINDOW = 384, 12, 256
BATCH_SIZES = (1, 2, 4, 8, 16, 32)

Feed = dict[str, NDArray[np.int64]]
# A Runner gives the last layer's rows for a batch. Several threads may call it.
Runner = Callable[[Feed], NDArray[np.float32]]


def published(name: str) -> str:
    return str(hf_hub_download(ONNX_COPY, f"onnx/{name}.onnx"))


def load_tokeniser() -> tokenizers.CompiledTokenizer:
    tokeniser = tokenizers.Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokeniser.padding, tokeniser.truncation = None, tokenizers.Truncation(WINDOW)
    return tokeniser.compile()


def padded(sequences: list[list[int]]) -> Feed:
    ids = np.zeros((len(sequences), max(map(len, sequences))), np.int64)
    mask = np.zeros_like(ids)
    for row, sequence in enumerate(sequences):
        ids[row, : len(sequence)], mask[row, : len(sequence)] = sequence, 1
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def prepare(folder: Path, texts: list[str]) -> None:
    """Fuse and quantise with each runtime's own tools, as their guides for transformers say."""
    import nncf
    import onnx
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    folder.mkdir(exist_ok=True)
    fused = str(folder / "fused.onnx")
    optimize_model(published("model"), "bert", num_heads=HEADS, hidden_size=WIDTH, opt_level=0).save_model_to_file(fused)
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantize_dynamic(fused, folder / "fused-int8.onnx", per_channel=True, weight_type=QuantType.QInt8, extra_options=options)

    calibration = nncf.Dataset([padded([encoding.ids]) for encoding in load_tokeniser().encode_batch(texts[:300])])
    graph = nncf.quantize(openvino.Core().read_model(published("model")), calibration, model_type=nncf.ModelType.TRANSFORMER)
    openvino.save_model(graph, folder / "int8.xml", compress_to_fp16=False)


def onnx_runner(path: str, threads: int) -> Runner:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    # Its threads spin within a run, but must not while it is another's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda feed: np.asarray(session.run(None, feed)[0], np.float32)


def openvino_runner(path: Path, threads: int, streams: int, between: str) -> Runner:
    settings = {"INFERENCE_NUM_THREADS": threads, "NUM_STREAMS": streams, "INFERENCE_PRECISION_HINT": between}
    compiled, own = openvino.Core().compile_model(path, "CPU", settings), threading.local()

    def run(feed: Feed) -> NDArray[np.float32]:
        if not hasattr(own, "request"):
            own.request = compiled.create_infer_request()
        return np.asarray(own.request.infer(feed, share_inputs=True, share_outputs=True)[0], np.float32)

    return run


def runners(folder: Path, peer: str, threads: int, at_once: int) -> Iterator[tuple[str, Runner]]:
    if peer == "openvino-int8":
        has_bf16 = "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        for between in ("f32", "bf16") if has_bf16 else ("f32",):
            runner = openvino_runner(folder / "int8.xml", threads, at_once, between)
            yield f"{openvino.__version__.split('-')[0]}, {between} between products", runner
        return
    theirs, ours = ("model", "fused") if peer == "onnx-float32" else ("model_quantized", "fused-int8")
    for graph, path in (("published", published(theirs)), ("fused", str(folder / f"{ours}.onnx"))):
        yield f"{onnxruntime.__version__}, {graph} graph", onnx_runner(path, threads // at_once)


class Embedder:
    """Runs so many batches at once."""

    def __init__(self, tokeniser: tokenizers.CompiledTokenizer, settings: str, runner: Runner, at_once: int) -> None:
        self.tokeniser, self.runner, self.pool = tokeniser, runner, ThreadPoolExecutor(at_once)
        self.settings = f"{settings}, {at_once} at once"

    def embed(self, texts: list[str], batch_size: int) -> NDArray[np.float32]:
        sequences = [encoding.ids for encoding in self.tokeniser.encode_batch(texts)]
        order = sorted(range(len(texts)), key=lambda i: -len(sequences[i]))
        vectors = np.empty((len(texts), WIDTH), np.float32)

        def run(first: int) -> None:
            batch = order[first : first + batch_size]
            feed = padded([sequences[i] for i in batch])
            sums = (feed["attention_mask"].astype(np.float32)[:, None] @ self.runner(feed))[:, 0]
            vectors[batch] = sums / np.linalg.norm(sums, axis=1, keepdims=True)

        list(self.pool.map(run, range(0, len(texts), batch_size)))
        return vectors

    def seconds(self, texts: list[str], batch_size: int) -> float:
        """Take the better of two runs, as a runtime may compile for each new shape."""
        return min(self.timed(texts, batch_size) for _ in range(2))

    def timed(self, texts: list[str], batch_size: int) -> float:
        start = time.perf_counter()
        self.embed(texts, batch_size)
        return time.perf_counter() - start


def fastest(folder: Path, peer: str, threads: int, texts: list[str]) -> tuple[Embedder, int]:
    """Choose the graph and the use of threads, and then the batch size."""
    tokeniser = load_tokeniser()
    # Whole runs of the sorted texts, so that a trial pads about as much as all of them do.
    ordered = sorted(texts, key=lambda text: len(tokeniser.encode(text).ids))
    trial = [text for i, text in enumerate(ordered) if i // max(BATCH_SIZES) % 4 == 2] or texts
    embedders = [
        Embedder(tokeniser, settings, runner, at_once)
        for at_once in sorted({1, threads})
        for settings, runner in runners(folder, peer, threads, at_once)
    ]
    best = min(embedders, key=lambda embedder: embedder.seconds(trial, 4))
    return best, min(BATCH_SIZES, key=lambda size: best.seconds(trial, size))


def serve(folder: Path, peer: str, threads: int, texts: list[str], vectors: str) -> None:
    tokenizers.set_max_threads(threads)
    embedder, batch_size = fastest(folder, peer, threads, texts)
    embedder.embed(texts, batch_size).tofile(vectors)
    print(json.dumps(f"{embedder.settings}, batches of {batch_size}"), flush=True)
    for _ in sys.stdin:
        print(embedder.timed(texts, batch_size), flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "prepare":
        prepare(Path(sys.argv[2]), json.loads(Path(sys.argv[3]).read_bytes()))
    else:
        serve(Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]), json.loads(Path(sys.argv[5]).read_bytes()), sys.argv[6])
