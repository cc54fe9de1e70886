"""Makes the set "static" from the corpus: make_static.py CORPUS FOLDER SCALE.

It writes base.f32 and queries.f32, which are unit rows. Paragraphs with the same
tokens are taken once, so no query has a copy of itself in the base.
"""

import json
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.sparse import csr_matrix
from tokenizers import Tokenizer

Floats = NDArray[np.float32]
Tokens = NDArray[np.uint16]

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MODEL_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
MAX_TOKENS = 254  # the model's 256, less CLS and SEP
QUERIES = 1000
DIMENSIONS = 256
SMOOTHING = 1e-3  # a token of frequency p weighs SMOOTHING / (SMOOTHING + p)


def model_file(name: str) -> str:
    return str(hf_hub_download(MODEL, name, revision=MODEL_REVISION))


def distinct(texts: Iterator[str]) -> Iterator[Tokens]:
    """Tokenizes texts, leaving out the empty ones and the repeats."""
    tokenizer = Tokenizer.from_file(model_file("tokenizer.json")).compile()
    seen = {b""}
    while block := list(islice(texts, 2000)):
        for encoding in tokenizer.encode_batch(block, add_special_tokens=False, padding=None, truncation=None):
            tokens = np.array(encoding.ids[:MAX_TOKENS], dtype=np.uint16)
            bag = np.sort(tokens).tobytes()
            if bag not in seen:
                seen.add(bag)
                yield tokens


def unit(rows: Floats) -> Floats:
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


def embed(paragraphs: list[Tokens]) -> Floats:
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
    axes = np.linalg.eigh(sample.T @ sample)[1][:, ::-1][:, :DIMENSIONS]
    # Each row of mean sums to one, so the table can be centred and projected instead.
    return unit(mean @ np.ascontiguousarray((table - centre) @ axes, dtype=np.float32))


def main(corpus: Path, folder: Path, scale: float) -> None:
    lines = corpus.read_bytes().splitlines()[:: round(1 / scale)]
    vectors = embed(list(distinct(json.loads(line)["text"] for line in lines)))
    order = np.random.default_rng(2).permutation(len(vectors))
    vectors[np.sort(order[QUERIES:])].tofile(folder / "base.f32")
    vectors[order[:QUERIES]].tofile(folder / "queries.f32")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))
