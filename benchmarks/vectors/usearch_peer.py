"""Drives USearch, with the arguments of library.main."""

import os
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from library import OVERFETCH_SHARES, Calls, Kind, main, timed
from protocol import TOP, UNFILTERED, Floats, Variant, read
from usearch.index import Index

# In 8 bits the vectors lose their unit length, so the metric must be the cosine.
METRICS = {"i8": "cos", "bf16": "ip"}


def build(folder: Path, out: Path) -> None:
    base = read(folder, "base")
    for scalar, metric in METRICS.items():
        index = Index(ndim=base.shape[1], metric=metric, dtype=scalar, connectivity=32, expansion_add=200)
        index.add(np.arange(len(base)), base, threads=int(os.environ["OMP_NUM_THREADS"]))
        index.save(out / scalar)


def calls(index: Any, queries: Floats, hits: int) -> Calls:
    """Calls the compiled class, since the one around it spends longer in Python."""
    arguments = [(query[None], hits, False, 1) for query in queries]
    return Calls(index._compiled.search_many, arguments, lambda _, answer: answer[0][0, : answer[2][0]])


def variants(folder: Path, out: Path) -> list[Variant]:
    queries, load = read(folder, "queries"), cache(Index.restore)
    idle = calls(Index(ndim=queries.shape[1], dtype="f32"), queries, TOP)

    def prepare(scalar: str, expansion: int, share: int) -> Calls:
        index: Any = load(out / scalar)
        index.expansion_search = expansion
        return calls(index, queries, TOP if share == UNFILTERED else expansion)

    return [
        Variant("USearch", f"M 32, {scalar}", "expansion", TOP, 16384, OVERFETCH_SHARES, timed(partial(prepare, scalar), idle))
        for scalar in METRICS
    ]


if __name__ == "__main__":
    main({"hnsw": Kind(build, variants)})
