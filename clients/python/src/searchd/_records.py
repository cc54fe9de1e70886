"""How the frameworks' documents are stored and found: each is a source with one chunk.

Metadata becomes fields, so that filters see it. Fields are flat and short, so what must come back unchanged is also
kept as JSON, in pieces, in one field of its own.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from . import _wire, types
from ._sync.scope import Scope

_SECTION = "_record"
_PAYLOAD = "_record"
_MOST_FIELDS, _LONGEST_KEY, _LONGEST_STRING, _MOST_ITEMS, _PAGE = 64, 64, 1024, 256, 1000


@dataclass
class Record:
    """A stored document, or else a passage of a source that was written in another way, such as a file."""

    id: str
    source: str
    text: str
    metadata: dict[str, Any]
    payload: Any
    score: float


def upsert(
    id: str, text: str, metadata: Mapping[str, Any], payload: object, vector: Sequence[float] | None, model: str
) -> types.BatchOpsItem:
    """Returns the write of a record. Without a vector, the server embeds it."""
    fields = _fields_of(metadata)
    if payload is not None:
        # In ASCII, a piece has as many bytes as characters.
        kept = json.dumps(payload, separators=(",", ":"), default=_wire.plain)
        if len(kept) > _MOST_ITEMS * _LONGEST_STRING:
            raise ValueError(f"the metadata of {id!r} is over 256 KiB as JSON: keep large values elsewhere")
        fields[_PAYLOAD] = [kept[at : at + _LONGEST_STRING] for at in range(0, len(kept), _LONGEST_STRING)]
    chunk: types.Chunk = {"text": text, "vector": vector}
    write: types.Upsert = {"source": id, "fields": fields, "sections": [{"id": _SECTION, "chunks": [chunk]}]}
    if vector is not None:
        write["space"] = {"model": model, "dimensions": len(vector)}
    return {"upsert": write}


def are_fields(metadata: Mapping[str, Any]) -> bool:
    """Says whether fields alone give this metadata back."""
    return len(metadata) < _MOST_FIELDS and all(_is_key(str(k)) and _is_value(v) for k, v in metadata.items())


def _fields_of(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """Returns as much of the metadata as fields can hold, with dots in nested names."""
    fitting = [(key, value) for key, value in _flatten(metadata, "") if _is_key(key) and _is_value(value)]
    return dict(fitting[: _MOST_FIELDS - 1])


def _flatten(metadata: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in metadata.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", json.loads(json.dumps(value, default=_wire.plain))


def _is_key(key: str) -> bool:
    return 0 < len(key.encode()) <= _LONGEST_KEY and key.isprintable() and key[0] != "$" and key != _PAYLOAD


def _is_value(value: object) -> bool:
    if isinstance(value, list):
        return len(value) <= _MOST_ITEMS and all(not isinstance(item, list) and _is_value(item) for item in value)
    if isinstance(value, str):
        return len(value.encode()) <= _LONGEST_STRING
    if isinstance(value, int):
        return -(2**63) <= value < 2**63
    return isinstance(value, float) and math.isfinite(value)


def search(
    scope: Scope, q: str | None, vector: Sequence[float] | None, model: str, keys: Mapping[str, Any]
) -> list[Record]:
    """Searches by chunk. A record's score is the cosine in a semantic search, and otherwise the hit's."""
    query = {"group": "chunk", **_wire.given(keys)}
    query["include"] = sorted({"text", "fields", "scores", *query.get("include", ())})
    if vector is not None:
        query |= {"vector": vector, "space": {"model": model, "dimensions": len(vector)}}
    hits = scope.search(q, **cast(types.Query, query))["results"]
    return [_record(hit, by_cosine=query.get("mode") == "semantic") for hit in hits]


def select(scope: Scope, ids: Sequence[str] | None, filter: types.Filter = None) -> list[Record]:
    """Returns the stored documents that pass the filter: all of them, or those with these ids, in that order."""
    conditions = [filter] if filter else []
    if ids is None:
        return list(_listing(scope, conditions))
    found: dict[str, Record] = {}
    for at in range(0, len(ids), _PAGE):
        among = {"$source": {"$in": list(ids[at : at + _PAGE])}}
        found |= {record.id: record for record in _listing(scope, [*conditions, among])}
    return [found[id] for id in dict.fromkeys(ids) if id in found]


def _listing(scope: Scope, conditions: list[dict[str, Any]]) -> Iterator[Record]:
    # A listing goes by id, so it can go on after the last one, beyond the 10,000 hits that an offset reaches.
    after = ""
    while True:
        filter = {"$and": [*conditions, {"$source": {"$gt": after}}]}
        hits = scope.search(filter=filter, limit=_PAGE, include=["text", "fields"])["results"]
        yield from (_record(hit, by_cosine=False) for hit in hits if hit["section"] == _SECTION)
        if len(hits) < _PAGE:
            return
        after = hits[-1]["source"]


def _record(hit: types.Hit, by_cosine: bool) -> Record:
    source, metadata = hit["source"], dict(hit.get("fields") or {})
    score = hit.get("scores", {}).get("semantic", hit["score"]) if by_cosine else hit["score"]
    if hit["section"] == _SECTION:
        pieces = metadata.pop(_PAYLOAD, None)
        return Record(source, source, hit.get("text", ""), metadata, pieces and json.loads("".join(pieces)), score)
    keys = ("source", "section", "title", "heading", "location", "chunk", "before", "after")
    citation = _wire.given({key: hit.get(key) for key in keys})
    id = f"{source}#{hit.get('chunk', hit['section'])}"
    return Record(id, source, hit.get("text", ""), metadata | citation, None, score)
