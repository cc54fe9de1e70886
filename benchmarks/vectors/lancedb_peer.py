"""Drives LanceDB in process.

Usage: lancedb_peer.py build|nearest|upsert FOLDER DATABASE
       lancedb_peer.py hybrid FOLDER DATABASE FUSED_GRAPH THREADS

FOLDER is a vector set with texts.json, which the harness writes. There is one
table for each kind of vector index. The asynchronous API is used, and the legs
are fused here, because LanceDB's own hybrid query spends longer in Python.
"""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import lancedb
import pyarrow as pa
from lancedb.index import FTS, BTree, HnswSq, IvfRq
from lancedb.query import MatchQuery
from onnx_question import QuestionEmbedder, embedders
from protocol import TOP, UNFILTERED, Floats, Pass, Request, Variant, read, serve, top

Document = dict[str, str]
# A call answers with ids, and with this thread's processor time in the embedder.
Answer = tuple[list[str], float]
RRF_K = 60
# This is as replacementStep in the harness.
REPLACEMENT_STEP = 997


def arrow(documents: list[Document], vectors: Floats) -> pa.Table:
    """Joins the fields in one column, since one text index is the least work to search."""
    return pa.table(
        {
            "id": [d["id"] for d in documents],
            "text": [f"{d['title']}\n{d['heading']}\n{d['text']}" for d in documents],
            "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
        }
    )


async def timed(calls: list[Callable[[], Awaitable[Answer]]]) -> Pass:
    """LanceDB works on its own threads, so all else that this one does counts as Python's."""
    done, start_of_all = Pass([], [], 0), time.process_time()
    for call in calls:
        start, start_of_thread = time.perf_counter(), time.thread_time()
        ids, in_embedder = await call()
        done.python_seconds.append(time.thread_time() - start_of_thread - in_embedder)
        done.seconds.append(time.perf_counter() - start)
        done.rows += top([int(i) for i in ids])
    done.processor_seconds = time.process_time() - start_of_all
    return done


@dataclass
class VectorLeg:
    table: lancedb.AsyncTable
    refine: int

    def variant(self, family: str, suffix: str, run: Callable[[Request], Pass]) -> Variant:
        knob, least = ("ef", 2 * TOP) if self.table.name == "hnsw_sq" else ("nprobes", 2)
        return Variant(family, f"{self.table.name}, refine {self.refine}{suffix}", knob, least, 2048, (UNFILTERED,), run)

    async def nearest(self, setting: int, vector: Floats) -> list[str]:
        query = self.table.vector_search(vector).distance_type("dot").limit(TOP)
        query = query.ef(max(setting, self.refine * TOP)) if self.table.name == "hnsw_sq" else query.nprobes(setting)
        if self.refine:
            query = query.refine_factor(self.refine)
        found = await query.select(["id", "text", "_distance"]).to_arrow()
        return list(found["id"].to_pylist())


async def matching(table: lancedb.AsyncTable, question: str) -> list[str]:
    query = table.query().nearest_to_text(MatchQuery(question, "text"))
    found = await query.limit(TOP).select(["id", "text", "_score"]).to_arrow()
    return list(found["id"].to_pylist())


def fuse(*legs: list[str]) -> list[str]:
    scores: dict[str, float] = {}
    for ids in legs:
        for rank, found in enumerate(ids, 1):
            scores[found] = scores.get(found, 0) + 1 / (RRF_K + rank)
    return sorted(scores, key=scores.__getitem__, reverse=True)


class Peer:
    def __init__(self, folder: Path, database: str) -> None:
        self.folder = folder
        self.texts = json.loads((folder / "texts.json").read_text())
        self.queries = read(folder, "queries")
        self.wait = asyncio.new_event_loop().run_until_complete
        self.db = self.wait(lancedb.connect_async(database))

    def build(self) -> None:
        data = arrow(self.texts["base"], read(self.folder, "base"))
        for name, index in {"hnsw_sq": HnswSq("dot", num_partitions=1, m=16, ef_construction=200), "ivf_rq": IvfRq("dot")}.items():
            table = self.wait(self.db.create_table(name, data))
            for column, config in {"vector": index, "text": FTS(), "id": BTree()}.items():
                self.wait(table.create_index(column, config=config))

    def open(self, name: str) -> lancedb.AsyncTable:
        table = self.wait(self.db.open_table(name))
        for index in self.wait(table.list_indices()):
            self.wait(table.prewarm_index(index.name))
        return table

    def run(self, search: Callable[[int, int], Awaitable[Answer]], request: Request) -> Pass:
        """search takes a setting and a query's number."""
        return self.wait(timed([partial(search, request.setting, q) for q in request.queries(len(self.queries))]))

    async def nearest(self, leg: VectorLeg, setting: int, q: int) -> Answer:
        return await leg.nearest(setting, self.queries[q]), 0

    async def hybrid(self, leg: VectorLeg, embed: Callable[[int], tuple[Floats, float]], setting: int, q: int) -> Answer:
        by_words = asyncio.create_task(matching(leg.table, self.texts["questions"][q]))
        # This hands the words to LanceDB's threads, which search while the question is embedded.
        await asyncio.sleep(0)
        vector, in_embedder = embed(q)
        return fuse(await leg.nearest(setting, vector), await by_words), in_embedder

    def vector_legs(self) -> list[VectorLeg]:
        table = cache(self.open)
        return [VectorLeg(table(name), refine) for name, refine in [("hnsw_sq", 0), ("hnsw_sq", 2), ("ivf_rq", 5), ("ivf_rq", 10)]]

    def nearest_variants(self, legs: list[VectorLeg]) -> list[Variant]:
        return [leg.variant(leg.table.name, "", partial(self.run, partial(self.nearest, leg))) for leg in legs]

    def serve_nearest(self) -> None:
        serve(self.nearest_variants(self.vector_legs()))

    def serve_hybrid(self, fused_graph: str, threads: str) -> None:
        """Lists the vector searches, and then the hybrid searches that each can be a leg of."""
        ways: list[tuple[str, str, Callable[[int], tuple[Floats, float]]]] = [("LanceDB", "with words", lambda q: (self.queries[q], 0))]
        for name, embedder in embedders(fused_graph, int(threads)).items():
            ways.append(("LanceDB from text", name, partial(self.embed, embedder)))
        legs = self.vector_legs()
        hybrids = [
            leg.variant(family, f"; {name}", partial(self.run, partial(self.hybrid, leg, embed)))
            for leg in legs
            for family, name, embed in ways
        ]
        serve(self.nearest_variants(legs) + hybrids)

    def embed(self, embedder: QuestionEmbedder, q: int) -> tuple[Floats, float]:
        return embedder.embed(self.texts["questions"][q])

    def write(self, w: int) -> pa.Table:
        """Is as Texts.Write in the harness."""
        base = self.texts["base"]
        document = {**base[w], "id": str(w * REPLACEMENT_STEP % len(base) if w % 2 else len(base) + w)}
        return arrow([document], self.queries[w : w + 1])

    def serve_upserts(self) -> None:
        """Its knob is the first of the writes to make, and it answers with the row count."""
        table = self.open("hnsw_sq")

        async def upsert(row: pa.Table) -> Answer:
            await table.merge_insert("id").when_matched_update_all().when_not_matched_insert_all().execute(row)
            return [], 0

        def run(request: Request) -> Pass:
            done: Pass = self.wait(timed([partial(upsert, self.write(request.setting + i)) for i in range(request.count)]))
            done.rows = [self.wait(table.count_rows())]
            return done

        serve([Variant("LanceDB", "merge_insert", "first", 0, len(self.queries), (), run)])


if __name__ == "__main__":
    peer = Peer(Path(sys.argv[2]), sys.argv[3])
    verbs: dict[str, Callable[..., None]] = {
        "build": peer.build, "nearest": peer.serve_nearest, "hybrid": peer.serve_hybrid, "upsert": peer.serve_upserts,
    }
    verbs[sys.argv[1]](*sys.argv[4:])
