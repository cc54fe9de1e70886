"""What the Python peers share: reading a vector set, and talking to the harness.

A peer first prints one line of JSON that lists its variants. Each line that it
then reads is "VARIANT SETTING COUNT SHARE CLIENTS", as in Request, and it answers
with a Pass as one line of JSON.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
TOP = 10
# The thousandths of the rows that a search may be filtered to.
SHARES = (1000, 100, 10, 1)
UNFILTERED = SHARES[0]


@dataclass
class Request:
    """Asks each of so many clients, all at once, to run count queries one at a time."""

    setting: int
    count: int
    share: int
    clients: int

    def queries(self, total: int) -> list[int]:
        """Takes them at even steps, since neighbouring questions are on one subject."""
        return [i * total // self.count for i in range(self.count)]


@dataclass
class Pass:
    # The time of each query, for each client in turn.
    seconds: list[float]
    # TOP base rows for each query of the first client, and -1 for none.
    rows: list[int]
    # The processor time of the first client's queries together.
    processor_seconds: float
    # The part of each query's time that was Python's, if that is not taken off.
    python_seconds: list[float] = field(default_factory=list)


@dataclass
class Variant:
    """One way to search, with one whole-number knob that buys recall with time."""

    family: str
    name: str
    knob: str
    least: int
    most: int
    shares: tuple[int, ...]
    run: Callable[[Request], Pass]


def describe(folder: Path, key: str) -> int:
    """Returns the set's "count", "queries" or "dimensions"."""
    return int(json.loads((folder / "meta.json").read_text())[key])


def read(folder: Path, name: str) -> Floats:
    return np.fromfile(folder / f"{name}.f32", dtype=np.float32).reshape(-1, describe(folder, "dimensions"))


def passing(count: int, share: int) -> NDArray[np.bool_]:
    """Tells of each row whether it passes the filter for so many thousandths."""
    return np.asarray(np.arange(count) % 1000 < share)


def top(rows: list[int]) -> list[int]:
    return (rows + [-1] * TOP)[:TOP]


def serve(variants: list[Variant]) -> None:
    listed = [{k: v for k, v in vars(one).items() if k != "run"} for one in variants]
    print(json.dumps(listed), flush=True)
    for line in sys.stdin:
        variant, *request = map(int, line.split())
        print(json.dumps(vars(variants[variant].run(Request(*request)))), flush=True)
