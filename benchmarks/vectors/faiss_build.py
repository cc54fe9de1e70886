"""Builds a FAISS index of a vector set: faiss_build.py ivf|hnsw FOLDER OUT.

"ivf" writes a PQ and a RaBitQ index that share their centroids. Both hold the
vectors after one random rotation, which RaBitQ assumes and which evens out the
variance among PQ's sub-vectors.
"""

import math
import sys
from pathlib import Path

import faiss
import numpy as np
from protocol import Floats, read

INNER = faiss.METRIC_INNER_PRODUCT


def build_hnsw(base: Floats, out: Path) -> None:
    index = faiss.IndexHNSWFlat(base.shape[1], 16, INNER)
    index.hnsw.efConstruction = 200
    index.add(base)
    faiss.write_index(index, str(out / "hnsw"))


def build_ivf(base: Floats, out: Path) -> None:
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


if __name__ == "__main__":
    build = {"ivf": build_ivf, "hnsw": build_hnsw}[sys.argv[1]]
    Path(sys.argv[3]).mkdir(parents=True, exist_ok=True)
    build(read(Path(sys.argv[2]), "base"), Path(sys.argv[3]))
