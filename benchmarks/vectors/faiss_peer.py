"""Searches what faiss_build.py wrote, on one thread: faiss_peer.py ivf|hnsw FOLDER OUT.

Each query is a call of its own, because a batch shares work among its queries.
The same loop is timed on an empty index, and that time is taken off.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import faiss
import numpy as np
from protocol import TOP, Floats, Pass, Variant, read, serve


def calls(index: faiss.Index, queries: Floats) -> Pass:
    scores = np.empty(TOP, dtype=np.float32)
    rows = np.empty((len(queries), TOP), dtype=np.int64)
    pointers = [(faiss.swig_ptr(q), faiss.swig_ptr(r)) for q, r in zip(queries, rows)]
    search, into = index.search_c, faiss.swig_ptr(scores)
    start = time.perf_counter()
    for query, found in pointers:
        search(1, query, TOP, into, found)
    return time.perf_counter() - start, rows.ravel().tolist()


def timed(index: faiss.Index, queries: Floats) -> Pass:
    empty = faiss.IndexFlatIP(queries.shape[1])
    overhead = min(calls(empty, queries)[0] for _ in range(3))
    seconds, rows = calls(index, queries)
    return seconds - overhead, rows


def hnsw_variants(folder: Path, out: Path) -> list[Variant]:
    index, queries = faiss.read_index(str(out / "hnsw")), read(folder, "queries")

    def run(ef: int, count: int) -> Pass:
        index.hnsw.efSearch = ef
        return timed(index, queries[:count])

    return [Variant("FAISS HNSW", "M16", "efSearch", TOP, 4096, run)]


def ivf_variants(folder: Path, out: Path) -> list[Variant]:
    # Queries are rotated beforehand, which is in FAISS's favour.
    rotation = faiss.read_VectorTransform(str(out / "rotation"))
    queries = rotation.apply(read(folder, "queries"))
    floats = faiss.IndexFlatIP(queries.shape[1])
    floats.add(rotation.apply(read(folder, "base")))

    def refined(ivf: faiss.IndexIVF) -> Callable[[int, int, int], Pass]:
        # A FastScan of the centroids, refined, costs a fraction of a flat search.
        centroids = ivf.quantizer.reconstruct_n(0, ivf.nlist)
        spec = f"PQ{ivf.d // 2}x4fs,RFlat"
        coarse = faiss.index_factory(ivf.d, spec, faiss.METRIC_INNER_PRODUCT)
        faiss.downcast_index(coarse.base_index).pq.cp.min_points_per_centroid = 1
        coarse.train(centroids)
        coarse.add(centroids)
        coarse.k_factor = 2
        index = faiss.IndexRefine(ivf, floats)

        def run(k_factor: int, nprobe: int, count: int) -> Pass:
            ivf.own_fields, ivf.quantizer = False, coarse
            ivf.nprobe, index.k_factor = nprobe, k_factor
            return timed(index, queries[:count])

        return run

    variants = []
    for file, family, factors in [
        ("pq", "FAISS IVF PQ FastScan", (5, 10, 20)),
        ("rabitq", "FAISS IVF RaBitQ FastScan", (10, 20, 40)),
    ]:
        ivf = faiss.read_index(str(out / file))
        run = refined(ivf)
        for k in factors:
            name = f"{ivf.nlist} lists, refine {k}"
            variants.append(
                Variant(family, name, "nprobe", 8, ivf.nlist, partial(run, k))
            )
    return variants


if __name__ == "__main__":
    faiss.omp_set_num_threads(1)
    listed = {"ivf": ivf_variants, "hnsw": hnsw_variants}[sys.argv[1]]
    serve(listed(Path(sys.argv[2]), Path(sys.argv[3])))
