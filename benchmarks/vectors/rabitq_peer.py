"""Drives rabitqlib, with the arguments of library.main.

The vectors have unit length, so both of its metrics give the same neighbours.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from library import LARGE, OVERFETCH_SHARES, Calls, Kind, main, overfetched, timed
from protocol import TOP, UNFILTERED, Floats, Variant, read
from rabitqlib import IvfIndex, QGKMeans, RaBitQKMeans, SymqgIndex


def build_ivf(folder: Path, out: Path) -> None:
    base = read(folder, "base")
    count, dimensions = base.shape
    usual = 2 ** round(math.log2(4 * math.sqrt(count)))
    for lists in (usual // 2, usual):
        # The library's own rule, in IvfIndex.train.
        method = RaBitQKMeans if lists <= 2000 else QGKMeans
        kmeans = method(dimensions, lists, niter=10, spherical=True, max_points_per_centroid=256, min_points_per_centroid=1)
        kmeans.train(base)
        for bits in (5, 7, 32):
            index = IvfIndex(dimensions, lists, nbits=bits, metric="ip", seed=1)
            index.set_centroids(kmeans.centroids)
            index.add(base, cluster_ids=kmeans.assignments)
            index.save(out / f"{lists} lists, {bits} bits")


def build_symqg(folder: Path, out: Path) -> None:
    base = read(folder, "base")
    for degree, bits in [(32, 32)] if len(base) > LARGE else [(32, 32), (64, 32), (32, 8)]:
        index = SymqgIndex(base.shape[1], nbits=bits, max_degree=degree, metric="ip", seed=1)
        index.add(base)
        index.save(out / f"degree {degree}, {bits} bits")


def calls(search: Callable[..., Any], queries: Floats, hits: int, setting: int) -> Calls:
    return Calls(search, [(query[None], hits, setting) for query in queries], lambda _, answer: answer[0])


def idle() -> Calls:
    """The library searches no empty index, so this one has one short vector."""
    index, vector = IvfIndex(64, 1, nbits=1, metric="ip"), np.full((1, 64), 1 / 8, dtype=np.float32)
    index.set_centroids(vector)
    index.add(vector)
    return calls(index.search, vector, TOP, 1)


def ivf_variants(folder: Path, out: Path) -> list[Variant]:
    queries, load, nothing = read(folder, "queries"), cache(IvfIndex.load), idle()

    def prepare(path: Path, accurate: bool, margin: float, nprobe: int, share: int) -> Calls:
        return calls(partial(load(path).search, high_accuracy=accurate), queries, overfetched(share, margin), nprobe)

    return [
        Variant(
            "rabitqlib IVF", path.name + label, "nprobe", 2, int(path.name.split()[0]), shares,
            timed(partial(prepare, path, accurate, margin), nothing),
        )
        for label, accurate, margin, shares in [
            ("", False, 1, (UNFILTERED,)),
            (", high accuracy", True, 1, (UNFILTERED,)),
            (", 1.5 times the hits needed", False, 1.5, OVERFETCH_SHARES[1:]),
            (", 3 times the hits needed", False, 3, OVERFETCH_SHARES[1:]),
        ]
        for path in sorted(out.iterdir())
    ]


def symqg_variants(folder: Path, out: Path) -> list[Variant]:
    queries, load, nothing = read(folder, "queries"), cache(SymqgIndex.load), idle()

    def prepare(path: Path, ef: int, share: int) -> Calls:
        return calls(load(path).search, queries, TOP if share == UNFILTERED else ef, ef)

    return [
        Variant("rabitqlib SymphonyQG", path.name, "ef", TOP, 16384, OVERFETCH_SHARES, timed(partial(prepare, path), nothing))
        for path in sorted(out.iterdir())
    ]


if __name__ == "__main__":
    main({"ivf": Kind(build_ivf, ivf_variants), "symqg": Kind(build_symqg, symqg_variants)})
