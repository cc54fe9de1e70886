"""Builds and times a library of vector indexes, with Python's overhead taken off.

Each query is a call of its own, because a batch may share work among its queries.
Its arguments are made before the clock starts, and its answer is read afterwards.
"""

import gc
import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from protocol import SHARES, TOP, UNFILTERED, Pass, Request, Variant, serve, top

# A library with no filter is asked for more hits, and those that fail are dropped off
# the clock. The narrowest filter would need too many.
OVERFETCH_SHARES = SHARES[:-1]
# A set of more vectors than this gets fewer indexes, for the time that they take to build.
LARGE = 200_000
WARMING_QUERIES = 50


@dataclass
class Calls:
    """A library's own function, with its arguments for each of a set's queries."""

    function: Callable[..., Any]
    arguments: list[tuple[Any, ...]]
    # Reads the rows, best first, from a query's number and what its call returned.
    rows: Callable[[int, Any], NDArray[Any]]

    def run(self, queries: list[int]) -> tuple[list[float], list[Any]]:
        function, clock, seconds, results = self.function, time.perf_counter, [], []
        for arguments in [self.arguments[q] for q in queries]:
            start = clock()
            result = function(*arguments)
            seconds.append(clock() - start)
            results.append(result)
        return seconds, results


def overfetched(share: int, margin: float) -> int:
    """Returns the number of hits of which margin times TOP are expected to pass."""
    return TOP if share == UNFILTERED else round(margin * TOP * UNFILTERED / share)


def one_client(calls: Calls, queries: list[int], share: int, overhead: float) -> Pass:
    before = time.thread_time()
    seconds, results = calls.run(queries)
    used = time.thread_time() - before
    rows = []
    for q, result in zip(queries, results):
        found = np.ravel(calls.rows(q, result)).astype(np.int64)
        rows += top(found[(found >= 0) & (found % 1000 < share)].tolist())
    # The floor keeps a search of next to nothing from taking no time at all.
    return Pass([max(s - overhead, s / 10) for s in seconds], rows, used)


def many_clients(calls: Calls, queries: list[int], request: Request, overhead: float) -> Pass:
    """Each client is a fork, so that they share the index and not the interpreter's lock."""
    forks = multiprocessing.get_context("fork")
    ready = forks.Barrier(request.clients)
    answers = [forks.SimpleQueue() for _ in range(request.clients)]

    def client(number: int) -> None:
        first = number * len(queries) // request.clients
        own = queries[first:] + queries[:first]
        calls.run(own[-WARMING_QUERIES:])
        ready.wait()
        answers[number].put(one_client(calls, own, request.share, overhead))

    clients = [forks.Process(target=client, args=(number,)) for number in range(request.clients)]
    for process in clients:
        process.start()
    passes: list[Pass] = [answer.get() for answer in answers]
    for process in clients:
        process.join()
    return Pass([s for one in passes for s in one.seconds], passes[0].rows, passes[0].processor_seconds)


def timed(prepare: Callable[[int, int], Calls], idle: Calls) -> Callable[[Request], Pass]:
    """prepare takes a setting and a share. idle makes a like call that has next to nothing to do."""

    def run(request: Request) -> Pass:
        calls = prepare(request.setting, request.share)
        queries = request.queries(len(calls.arguments))
        overhead = statistics.median(idle.run([0] * 200)[0])
        if request.clients == 1:
            return one_client(calls, queries, request.share, overhead)
        return many_clients(calls, queries, request, overhead)

    return run


@dataclass
class Kind:
    """A kind of index. Its functions take the set's folder and the index's."""

    build: Callable[[Path, Path], None]
    variants: Callable[[Path, Path], list[Variant]]


def main(kinds: dict[str, Kind]) -> None:
    """The arguments are build|serve KIND FOLDER INDEX."""
    kind, folder, index = kinds[sys.argv[2]], Path(sys.argv[3]), Path(sys.argv[4])
    if sys.argv[1] == "build":
        index.mkdir()
        kind.build(folder, index)
    else:
        gc.disable()
        serve(kind.variants(folder, index))
