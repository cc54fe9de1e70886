"""Drives LanceDB in process: lancedb_peer.py build|search|upsert FOLDER DATABASE.

FOLDER is a vector set with texts.json, which the harness writes. There is one
table for each kind of vector index. The asynchronous API is used, and the legs
are fused here, because LanceDB's own hybrid query spends longer in Python.
"""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import lancedb
import pyarrow as pa
from lancedb.index import FTS, BTree, HnswSq, IvfRq
from lancedb.query import MatchQuery
from protocol import TOP, Floats, Pass, Variant, read, serve

Document = dict[str, str]
RRF_K = 60


def arrow(documents: list[Document], vectors: Floats) -> pa.Table:
    """Joins the fields in one column, since one text index is the least work to search."""
    return pa.table(
        {
            "id": [d["id"] for d in documents],
            "text": [f"{d['title']}\n{d['heading']}\n{d['text']}" for d in documents],
            "vector": pa.FixedSizeListArray.from_arrays(
                vectors.ravel(), vectors.shape[1]
            ),
        }
    )


class Peer:
    def __init__(self, folder: Path, database: str) -> None:
        self.folder = folder
        self.texts = json.loads((folder / "texts.json").read_text())
        self.queries = read(folder, "queries")
        self.wait = asyncio.new_event_loop().run_until_complete
        self.db = self.wait(lancedb.connect_async(database))

    def build(self) -> None:
        data = arrow(self.texts["base"], read(self.folder, "base"))
        for name, index in {
            "hnsw_sq": HnswSq("dot", num_partitions=1, m=16, ef_construction=200),
            "ivf_rq": IvfRq("dot"),
        }.items():
            table = self.wait(self.db.create_table(name, data))
            for column, config in {
                "vector": index,
                "text": FTS(),
                "id": BTree(),
            }.items():
                self.wait(table.create_index(column, config=config))

    def open(self, name: str) -> lancedb.AsyncTable:
        table = self.wait(self.db.open_table(name))
        for index in self.wait(table.list_indices()):
            self.wait(table.prewarm_index(index.name))
        return table

    def timed(
        self, one: Callable[[int, int], Awaitable[list[str]]]
    ) -> Callable[[int, int], Pass]:
        async def each(setting: int, count: int) -> Pass:
            start = time.perf_counter()
            answers = [await one(setting, q) for q in range(count)]
            seconds = time.perf_counter() - start
            return seconds, [
                int(i) for ids in answers for i in (ids + ["-1"] * TOP)[:TOP]
            ]

        return lambda setting, count: self.wait(each(setting, count))

    async def nearest(
        self, table: lancedb.AsyncTable, refine: int, setting: int, q: int
    ) -> list[str]:
        query = table.vector_search(self.queries[q]).distance_type("dot").limit(TOP)
        if table.name == "hnsw_sq":
            query = query.ef(max(setting, refine * TOP))
        else:
            query = query.nprobes(setting)
        if refine:
            query = query.refine_factor(refine)
        found = await query.select(["id", "text", "_distance"]).to_arrow()
        return list(found["id"].to_pylist())

    async def matching(self, table: lancedb.AsyncTable, q: int) -> list[str]:
        query = table.query().nearest_to_text(
            MatchQuery(self.texts["questions"][q], "text")
        )
        found = await query.limit(TOP).select(["id", "text", "_score"]).to_arrow()
        return list(found["id"].to_pylist())

    async def hybrid(
        self, table: lancedb.AsyncTable, refine: int, setting: int, q: int
    ) -> list[str]:
        legs = self.nearest(table, refine, setting, q), self.matching(table, q)
        scores: dict[str, float] = {}
        for ids in await asyncio.gather(*legs):
            for rank, found in enumerate(ids, 1):
                scores[found] = scores.get(found, 0) + 1 / (RRF_K + rank)
        return sorted(scores, key=scores.__getitem__, reverse=True)

    def search(self) -> None:
        """Lists each vector search, which is what is tuned, and then its hybrid search."""
        variants = []
        for name, knob, least, refines in [
            ("hnsw_sq", "ef", 2 * TOP, (0, 2)),
            ("ivf_rq", "nprobes", 2, (5,)),
        ]:
            table = self.open(name)
            for refine in refines:
                label = f"{name}, refine {refine}"
                for family, one in {
                    "LanceDB": self.nearest,
                    "hybrid": self.hybrid,
                }.items():
                    run = self.timed(partial(one, table, refine))
                    variants.append(Variant(family, label, knob, least, 1024, run))
        serve(variants)

    def write(self, w: int) -> Document:
        """Is as Texts.Write in the harness."""
        base = self.texts["base"]
        return {**base[w], "id": str(w * len(base) // len(self.queries) if w % 2 else len(base) + w)}

    def upsert(self) -> None:
        """Its knob is the first of the writes to make, and it answers with the row count."""
        table = self.open("hnsw_sq")

        async def each(first: int, count: int) -> Pass:
            writes = range(first, first + count)
            rows = [
                arrow([self.write(w)], self.queries[w : w + 1])
                for w in writes
            ]
            start = time.perf_counter()
            for row in rows:
                merge = table.merge_insert("id").when_matched_update_all()
                await merge.when_not_matched_insert_all().execute(row)
            return time.perf_counter() - start, [await table.count_rows()]

        def run(first: int, count: int) -> Pass:
            return self.wait(each(first, count))

        serve([Variant("LanceDB", "merge_insert", "first", 0, len(self.queries), run)])


if __name__ == "__main__":
    peer = Peer(Path(sys.argv[2]), sys.argv[3])
    {"build": peer.build, "search": peer.search, "upsert": peer.upsert}[sys.argv[1]]()
