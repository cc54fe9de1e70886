"""What the Python peers share: reading a vector set, and talking to the harness.

A peer first prints one line of JSON that lists its variants. Each line that it
then reads is "VARIANT SETTING COUNT": it runs the first COUNT queries, one at a
time, and prints the seconds that took and ten base rows a query, -1 for none.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Pass = tuple[float, list[int]]
TOP = 10
# The thousandths of the rows that a search may be filtered to.
SHARES = (1000, 100, 10, 1)


@dataclass
class Variant:
    """One way to search, with one whole-number knob that buys recall with time."""

    family: str
    name: str
    knob: str
    least: int
    most: int
    run: Callable[[int, int], Pass]


def read(folder: Path, name: str) -> Floats:
    dimensions = json.loads((folder / "meta.json").read_text())["dimensions"]
    return np.fromfile(folder / f"{name}.f32", dtype=np.float32).reshape(-1, dimensions)


def passing(count: int, share: int) -> NDArray[np.bool_]:
    """Tells of each row whether it passes the filter for so many thousandths."""
    return np.asarray(np.arange(count) % 1000 < share)


def serve(variants: list[Variant]) -> None:
    listed = [{k: v for k, v in vars(one).items() if k != "run"} for one in variants]
    print(json.dumps(listed), flush=True)
    for line in sys.stdin:
        variant, setting, count = map(int, line.split())
        seconds, rows = variants[variant].run(setting, count)
        print(json.dumps({"seconds": seconds, "rows": rows}), flush=True)
