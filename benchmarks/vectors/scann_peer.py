"""Drives ScaNN, with the arguments of library.main."""

import math
import os
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from library import LARGE, OVERFETCH_SHARES, Calls, Kind, main, timed
from protocol import TOP, UNFILTERED, Floats, Variant, read
from scann import scann_ops_pybind as scann
from scann.proto.scann_pb2 import ScannConfig

DEPTHS = (50, 100, 25, 200, 400)


def build(folder: Path, out: Path) -> None:
    base = read(folder, "base")
    leaves = 2 ** round(math.log2(2 * math.sqrt(len(base))))
    for width, soar in [(2, True)] if len(base) > LARGE else [(2, True), (2, False), (4, True)]:
        builder = scann.builder(base, TOP, "dot_product").set_n_training_threads(int(os.environ["OMP_NUM_THREADS"]))
        builder.tree(
            leaves, 1, training_sample_size=min(len(base), 250_000), min_partition_size=10, spherical=True,
            quantize_centroids=True, soar_lambda=1.5 if soar else None,
        )
        index = out / f"{leaves} leaves{', SOAR' * soar}, {width} dimensions a code, float32"
        index.mkdir()
        builder.score_ah(width, anisotropic_quantization_threshold=0.2).reorder(TOP).build().serialize(str(index), True)
        reorder_in_bfloat16(index, out / index.name.replace("float32", "bfloat16"))


def reorder_in_bfloat16(index: Path, copy: Path) -> None:
    """The copy shares the tree and the codes. ScaNN narrows the vectors as it loads them."""
    config = ScannConfig.FromString((index / "scann_config.pb").read_bytes())
    config.exact_reordering.bfloat16.enabled = True
    copy.mkdir()
    (copy / "scann_config.pb").write_bytes(config.SerializeToString())
    for file in index.iterdir():
        if file.name != "scann_config.pb":
            (copy / file.name).hardlink_to(file)


def calls(index: Any, queries: Floats, *settings: int) -> Calls:
    return Calls(index.searcher.search, [(query, *settings) for query in queries], lambda _, answer: answer[0])


def variants(folder: Path, out: Path) -> list[Variant]:
    queries, load = read(folder, "queries"), cache(scann.load_searcher)
    few = np.eye(TOP, dtype=np.float32)
    idle = calls(scann.builder(few, TOP, "dot_product").score_brute_force().build(), few, TOP, -1, -1)

    def prepare(path: Path, depth: int, leaves: int, share: int) -> Calls:
        scored = depth * UNFILTERED // share
        return calls(load(str(path)), queries, TOP if share == UNFILTERED else scored, scored, leaves)

    return [
        Variant(
            "ScaNN", f"{path.name}, reorder {depth}", "leaves", 2, int(path.name.split()[0]),
            OVERFETCH_SHARES if depth <= DEPTHS[0] else (UNFILTERED,), timed(partial(prepare, path, depth), idle),
        )
        for depth in DEPTHS
        for path in sorted(out.iterdir())
    ]


if __name__ == "__main__":
    main({"tree": Kind(build, variants)})
