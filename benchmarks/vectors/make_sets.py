"""Makes a vector set from the corpus: make_sets.py static|minilm CORPUS FOLDER SCALE.

A set is base.f32 and queries.f32 (unit rows), rows.u32 and query_rows.u32 (the
corpus line of each), truth.u32 (the exact ten nearest, best first) and
meta.json, which is written last and so marks the set as whole. Paragraphs with
the same tokens are taken once, so no query has a copy of itself in the base.
"""

import json
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.sparse import csr_matrix
from tokenizers import Tokenizer

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Tokens = NDArray[np.uint16]

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MODEL_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"
ONNX_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
CLS, SEP = 101, 102
MAX_TOKENS = 254  # the model's 256, less CLS and SEP
QUERIES, TOP = 1000, 10
MINILM_COUNT = 100_000
STATIC_DIMENSIONS = 256
SMOOTHING = 1e-3  # a token of frequency p weighs SMOOTHING / (SMOOTHING + p)
BLOCK = 20_000


def model_file(name: str) -> str:
    return str(hf_hub_download(MODEL, name, revision=MODEL_REVISION))


def distinct(texts: Iterator[tuple[int, str]]) -> Iterator[tuple[int, Tokens]]:
    """Tokenizes numbered texts, leaving out the empty ones and the repeats."""
    tokenizer = Tokenizer.from_file(model_file("tokenizer.json")).compile()
    seen = {b""}
    while block := list(islice(texts, 2000)):
        encoded = tokenizer.encode_batch(
            [text for _, text in block],
            add_special_tokens=False,
            padding=None,
            truncation=None,
        )
        for (row, _), encoding in zip(block, encoded):
            tokens = np.array(encoding.ids[:MAX_TOKENS], dtype=np.uint16)
            bag = np.sort(tokens).tobytes()
            if bag not in seen:
                seen.add(bag)
                yield row, tokens


def unit(rows: Floats) -> Floats:
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


def embed_static(paragraphs: list[Tokens]) -> Floats:
    """Averages token embeddings by inverse frequency, centres, and applies PCA."""
    weights = load_file(model_file("model.safetensors"))
    table = weights["embeddings.word_embeddings.weight"]
    tokens = np.concatenate(paragraphs).astype(np.int32)
    starts = np.cumsum([0] + [len(p) for p in paragraphs])
    frequency = np.bincount(tokens, minlength=len(table)) / len(tokens)
    weight = (SMOOTHING / (SMOOTHING + frequency)).astype(np.float32)[tokens]
    weight /= np.repeat(np.add.reduceat(weight, starts[:-1]), np.diff(starts))
    mean = csr_matrix((weight, tokens, starts), shape=(len(paragraphs), len(table)))

    sample = mean[:: max(1, len(paragraphs) // 50_000)] @ table
    centre = sample.mean(axis=0)
    sample -= centre
    axes = np.linalg.eigh(sample.T @ sample)[1][:, ::-1][:, :STATIC_DIMENSIONS]
    # Each row of mean sums to one, so the table can be centred and projected instead.
    return unit(mean @ np.ascontiguousarray((table - centre) @ axes, dtype=np.float32))


def embed_minilm(paragraphs: list[Tokens], checkpoints: Path) -> Floats:
    """Runs the model on batches of one length, so without padding, and can resume."""
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    model = hf_hub_download(ONNX_MODEL, "onnx/model.onnx", revision=ONNX_REVISION)
    session = onnxruntime.InferenceSession(model, options)

    def run(batch: Ints) -> Floats:
        ids = np.pad(batch, ((0, 0), (1, 1)), constant_values=((0, 0), (CLS, SEP)))
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return unit(session.run(None, inputs)[0].mean(axis=1))

    checkpoints.mkdir(exist_ok=True)
    lengths = np.array([len(p) for p in paragraphs])
    vectors = np.empty((len(paragraphs), 384), dtype=np.float32)
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        saved = checkpoints / f"{length}.npy"
        if not saved.exists():
            ids = np.array([paragraphs[r] for r in rows], dtype=np.int64)
            size = max(1, 512 // (length + 2))
            done = [run(ids[i : i + size]) for i in range(0, len(ids), size)]
            np.save(checkpoints / "next.npy", np.concatenate(done))
            (checkpoints / "next.npy").rename(saved)
            share = lengths[lengths <= length].sum() / lengths.sum()
            print(f"minilm: {share:.0%} of {lengths.sum()} tokens", file=sys.stderr)
        vectors[rows] = np.load(saved)
    return vectors


def exact_top(base: Floats, queries: Floats) -> Ints:
    rows = np.zeros((len(queries), TOP), dtype=np.int64)
    best = np.full((len(queries), TOP), -np.inf, dtype=np.float32)
    for start in range(0, len(base), BLOCK):
        for q, scores in enumerate(queries @ base[start : start + BLOCK].T):
            better = np.flatnonzero(scores > best[q, -1])
            joined = np.concatenate([best[q], scores[better]])
            order = np.argsort(-joined, kind="stable")[:TOP]
            best[q], rows[q] = joined[order], np.append(rows[q], better + start)[order]
    return rows


def save(folder: Path, rows: Ints, vectors: Floats) -> None:
    """Holds out the queries, and writes the rest in the corpus's order."""
    order = np.random.default_rng(2).permutation(len(rows))
    held, kept = order[:QUERIES], order[QUERIES:]
    kept = kept[np.argsort(rows[kept])]
    base, queries = vectors[kept], vectors[held]
    base.tofile(folder / "base.f32")
    queries.tofile(folder / "queries.f32")
    rows[kept].astype("<u4").tofile(folder / "rows.u32")
    rows[held].astype("<u4").tofile(folder / "query_rows.u32")
    exact_top(base, queries).astype("<u4").tofile(folder / "truth.u32")
    meta = {"count": len(base), "dimensions": base.shape[1], "queries": len(queries)}
    (folder / "meta.json").write_text(json.dumps(meta))


def main(name: str, corpus: Path, folder: Path, scale: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lines = corpus.read_bytes().splitlines()
    order, limit = np.arange(0, len(lines), round(1 / scale)), None
    if name == "minilm":
        order = np.random.default_rng(1).permutation(len(lines))
        limit = int(MINILM_COUNT * scale) + QUERIES
    texts = ((int(row), json.loads(lines[row])["text"]) for row in order)
    chosen = list(islice(distinct(texts), limit))
    lines.clear()
    paragraphs = [tokens for _, tokens in chosen]
    if name == "minilm":
        vectors = embed_minilm(paragraphs, folder / "checkpoints")
    else:
        vectors = embed_static(paragraphs)
    save(folder, np.array([row for row, _ in chosen]), vectors)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), float(sys.argv[4]))
