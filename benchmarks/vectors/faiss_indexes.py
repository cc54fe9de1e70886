"""Builds FAISS's indexes of a vector set."""

import math
from pathlib import Path

import faiss
import numpy as np
from protocol import read

INNER = faiss.METRIC_INNER_PRODUCT


def build_hnsw(folder: Path, out: Path) -> None:
    """Writes one graph, and the vectors in SQ8 as another storage for it."""
    base = read(folder, "base")
    index = faiss.IndexHNSWFlat(base.shape[1], 32, INNER)
    index.hnsw.efConstruction = 200
    index.add(base)
    faiss.write_index(index, str(out / "hnsw"))
    build_sq8(folder, out)


def build_sq8(folder: Path, out: Path) -> None:
    base = read(folder, "base")
    codes = faiss.IndexScalarQuantizer(base.shape[1], faiss.ScalarQuantizer.QT_8bit, INNER)
    codes.train(base)
    codes.add(base)
    faiss.write_index(codes, str(out / "sq8"))


def build_ivf(folder: Path, out: Path) -> None:
    """Writes a PQ and a RaBitQ index that share their centroids.

    Both hold the vectors after one random rotation, which RaBitQ assumes and which
    evens out the variance among PQ's sub-vectors.
    """
    base = read(folder, "base")
    count, d = base.shape
    rotation = faiss.RandomRotationMatrix(d, d)
    rotation.init(3)
    faiss.write_VectorTransform(rotation, str(out / "rotation"))
    base = rotation.apply(base)
    lists = 2 ** round(math.log2(4 * math.sqrt(count)))
    sample = base[np.random.default_rng(3).permutation(count)[: 64 * lists]]
    kmeans = faiss.Kmeans(d, lists, niter=10, spherical=True)
    kmeans.train(sample)
    indexes = {
        "pq": faiss.IndexIVFPQFastScan(kmeans.index, d, lists, d // 2, 4, INNER),
        "rabitq": faiss.IndexIVFRaBitQFastScan(kmeans.index, d, lists, INNER),
    }
    for name, index in indexes.items():
        index.train(sample)
        index.add(base)
        faiss.write_index(index, str(out / name))
