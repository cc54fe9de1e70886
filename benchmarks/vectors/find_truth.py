"""Finds each query's exact neighbours: find_truth.py FOLDER DIMENSIONS.

truth.u32 has the ten nearest rows of each query, best first, for each of SHARES
in turn. meta.json is written last, and so marks the set as whole.
"""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from protocol import SHARES, TOP, Floats, passing

BLOCK = 20_000


def nearest(base: Floats, queries: Floats) -> NDArray[np.int64]:
    rows = np.zeros((len(queries), TOP), dtype=np.int64)
    best = np.full((len(queries), TOP), -np.inf, dtype=np.float32)
    for start in range(0, len(base), BLOCK):
        for q, scores in enumerate(queries @ base[start : start + BLOCK].T):
            better = np.flatnonzero(scores > best[q, -1])
            joined = np.concatenate([best[q], scores[better]])
            order = np.argsort(-joined, kind="stable")[:TOP]
            best[q], rows[q] = joined[order], np.append(rows[q], better + start)[order]
    return rows


def main(folder: Path, dimensions: int) -> None:
    base, queries = (np.fromfile(folder / name, dtype=np.float32).reshape(-1, dimensions) for name in ("base.f32", "queries.f32"))
    filters = (np.flatnonzero(passing(len(base), share)) for share in SHARES)
    np.concatenate([rows[nearest(base[rows], queries)] for rows in filters]).astype("<u4").tofile(folder / "truth.u32")
    (folder / "meta.json").write_text(json.dumps({"count": len(base), "queries": len(queries), "dimensions": dimensions}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
