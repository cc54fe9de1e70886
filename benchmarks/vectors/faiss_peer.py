"""Drives FAISS, with the arguments of library.main. A filter is prepared before the clock starts."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from faiss_indexes import INNER, build_hnsw, build_ivf, build_sq8
from library import Calls, Kind, main, timed
from protocol import SHARES, TOP, UNFILTERED, Floats, Variant, describe, passing, read

pointer = faiss.swig_ptr


class Queries:
    """Holds the memory that FAISS is given pointers to."""

    def __init__(self, vectors: Floats) -> None:
        self.scores = np.empty(TOP, dtype=np.float32)
        self.vectors, self.found = vectors, np.empty((len(vectors), TOP), dtype=np.int64)

    def calls(self, function: Callable[..., None], arguments: Callable[[Any, Any, Any], tuple[Any, ...]]) -> Calls:
        """arguments takes pointers to a query, its scores and its rows."""
        each = [arguments(pointer(q), pointer(self.scores), pointer(r)) for q, r in zip(self.vectors, self.found)]
        return Calls(function, each, lambda q, _: self.found[q])

    def search(self, index: faiss.Index, settings: faiss.SearchParameters | None) -> Calls:
        return self.calls(index.search_c, lambda q, scores, rows: (1, q, TOP, scores, rows, settings))

    def idle(self) -> Calls:
        return self.search(faiss.IndexFlatIP(self.vectors.shape[1]), faiss.SearchParameters())


@cache
def bitmap(count: int, share: int) -> faiss.IDSelector | None:
    if share == UNFILTERED:
        return None
    return faiss.IDSelectorBitmap(np.packbits(passing(count, share), bitorder="little"))


def refined(queries: Queries, index: faiss.Index, floats: faiss.Index, depth: int, settings: faiss.SearchParameters) -> Calls:
    refining = faiss.IndexRefineSearchParameters(k_factor=depth / TOP, base_index_params=settings)
    return queries.search(faiss.IndexRefine(index, floats), refining)


def hnsw_variants(folder: Path, out: Path) -> list[Variant]:
    queries, graph = Queries(read(folder, "queries")), faiss.read_index(str(out / "hnsw"))
    graph.own_fields = False
    floats, codes = graph.storage, faiss.read_index(str(out / "sq8"))

    def prepare(storage: faiss.Index, depth: int, ef: int, share: int) -> Calls:
        graph.storage = storage
        settings = faiss.SearchParametersHNSW(efSearch=ef, sel=bitmap(graph.ntotal, share))
        return refined(queries, graph, floats, depth, settings) if depth else queries.search(graph, settings)

    return [
        Variant(family, name, "efSearch", TOP, 16384, SHARES, timed(partial(prepare, storage, depth), queries.idle()))
        for family, name, storage, depth in [
            ("FAISS HNSW SQ8", "M 32, refine 15", codes, 15),
            ("FAISS HNSW SQ8", "M 32", codes, 0),
            ("FAISS HNSW flat", "M 32", floats, 0),
        ]
    ]


def fast_centroids(ivf: faiss.IndexIVF) -> faiss.Index:
    """A FastScan of the centroids, refined, costs a fraction of a flat search of them."""
    centroids = ivf.quantizer.reconstruct_n(0, ivf.nlist)
    coarse = faiss.index_factory(ivf.d, f"PQ{ivf.d // 2}x4fs,RFlat", INNER)
    faiss.downcast_index(coarse.base_index).pq.cp.min_points_per_centroid = 1
    coarse.train(centroids)
    coarse.add(centroids)
    coarse.k_factor = 2
    return coarse


def ivf_variants(folder: Path, out: Path) -> list[Variant]:
    # Queries are rotated beforehand, which is in FAISS's favour.
    rotation = faiss.read_VectorTransform(str(out / "rotation"))
    queries, floats = Queries(rotation.apply(read(folder, "queries"))), faiss.IndexFlatIP(rotation.d_out)
    floats.add(rotation.apply(read(folder, "base")))
    pq, rabitq = (faiss.read_index(str(out / name)) for name in ("pq", "rabitq"))
    pq.own_fields = rabitq.own_fields = False
    quantizers = {"fast": fast_centroids(pq), "flat": pq.quantizer}

    def prepare(ivf: faiss.IndexIVF, centroids: str, depth: int, nprobe: int, share: int) -> Calls:
        ivf.quantizer = quantizers[centroids]
        settings = faiss.SearchParametersIVF(nprobe=nprobe, sel=bitmap(ivf.ntotal, share))
        return refined(queries, ivf, floats, depth, settings)

    return [
        Variant(
            family, f"{ivf.nlist} lists, {centroids} centroids, refine {depth}", "nprobe", 2, ivf.nlist, SHARES,
            timed(partial(prepare, ivf, centroids, depth), queries.idle()),
        )
        for family, ivf, depths in [("FAISS IVF PQ FastScan", pq, (50, 100, 25, 200)), ("FAISS IVF RaBitQ FastScan", rabitq, (100, 200, 50, 400))]
        for depth in depths
        for centroids in quantizers
    ]


def scan_variants(folder: Path, out: Path) -> list[Variant]:
    """Scores every row that passes, where it lies among the others."""
    queries, count = Queries(read(folder, "queries")), describe(folder, "count")
    base, codes = read(folder, "base"), faiss.read_index(str(out / "sq8"))
    lists = {share: np.flatnonzero(passing(count, share)) for share in SHARES[1:]}

    def by_ids(rows: Any, length: int) -> Calls:
        return queries.calls(
            faiss.knn_inner_products_by_idx,
            lambda q, scores, found: (q, pointer(base), pointer(rows), base.shape[1], 1, count, length, TOP, scores, found),
        )

    def exact(_: int, share: int) -> Calls:
        return by_ids(lists[share], len(lists[share]))

    def quantized(_: int, share: int) -> Calls:
        return queries.search(codes, faiss.SearchParameters(sel=bitmap(count, share)))

    return [
        Variant("FAISS scan", "float32, a list of ids", "", 1, 1, SHARES[1:], timed(exact, by_ids(lists[1], 0))),
        Variant("FAISS scan", "SQ8, a bitmap", "", 1, 1, SHARES[1:], timed(quantized, queries.idle())),
    ]


if __name__ == "__main__":
    main({"ivf": Kind(build_ivf, ivf_variants), "hnsw": Kind(build_hnsw, hnsw_variants), "scan": Kind(build_sq8, scan_variants)})
