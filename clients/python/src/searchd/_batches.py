"""Cuts operations into batches, and chooses their receipts."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _wire

# A scope keeps 256 streams for ever, so all runs of all programs share these few.
_STREAMS = 64
_RANDOM_BITS = 24


def receipt(version: int) -> tuple[str, int]:
    """Returns a stream and a sequence for a batch that is sent when the scope has this version.

    A stream refuses what is below its 32 highest sequences. The version rises with every commit, so a sequence
    that starts with it is high enough, with no state on disk and no trust in any clock. The random bits tell
    apart the senders who saw the same version.
    """
    return f"python-{secrets.randbelow(_STREAMS)}", version << _RANDOM_BITS | secrets.randbits(_RANDOM_BITS)


def encode(op: Mapping[str, Any]) -> bytes:
    if not isinstance(op, Mapping):
        raise TypeError(f'an operation is a dict such as {{"upsert": {{...}}}}, not {op!r:.60}')
    return _wire.encode({**op, "upsert": _wire.with_packed_vectors(op["upsert"])} if "upsert" in op else op)


def body(ops: list[bytes], stream: str, sequence: int) -> bytes:
    return b'{"stream":%b,"sequence":%b,"ops":[%b]}' % (_wire.encode(stream), _wire.encode(sequence), b",".join(ops))


def split(ops: Iterable[Mapping[str, Any]], max_ops: int, max_bytes: int) -> Iterator[list[bytes]]:
    """Yields the operations in order. One that is over max_bytes by itself goes alone."""
    if not 1 <= max_ops <= 10_000 or max_bytes < 1:
        raise ValueError(f"max_ops is from 1 to 10,000 and max_bytes at least 1, not {max_ops} and {max_bytes}")
    batch: list[bytes] = []
    size = 0
    for op in map(encode, ops):
        if batch and (len(batch) == max_ops or size + len(op) > max_bytes):
            yield batch
            batch, size = [], 0
        batch.append(op)
        size += len(op)
    if batch:
        yield batch
