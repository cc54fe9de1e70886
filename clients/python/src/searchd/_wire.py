"""Turns Python's values into the parts of a request, and refusals into exceptions."""

import base64
import json
import re
import struct
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import httpx

from . import errors

_CLASSES = {kind.code: kind for kind in errors.SearchdError.__subclasses__() if kind.code}


def scope_path(name: str) -> str:
    # The server would read a name such as "_search" or "a/end" as another route.
    if not isinstance(name, str) or not re.fullmatch("[a-z0-9][a-z0-9_-]{0,127}", name):
        raise ValueError(
            f"{name!r} is no scope's name: give a string of 1 to 128 of a-z, 0-9, _ and -, "
            "which starts with a letter or a digit"
        )
    return "/v1/" + name


def segment(name: str) -> str:
    """Escapes a name for a path. That includes its dots, since "refs/.." would address the scope itself."""
    if not isinstance(name, str) or not name:
        raise ValueError(f"{name!r} is no name: give a string that is not empty")
    return quote(name, safe="").replace(".", "%2E")


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def encode(body: object) -> bytes:
    return json.dumps(body, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=plain).encode()


def plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(
        f"JSON has no {type(value).__name__}: convert {value!r:.60} to a string, a number, a list or a dict"
    )


def with_packed_vector(holder: Mapping[str, Any]) -> Mapping[str, Any]:
    """Gives a query or a chunk its vector in base64, which is a quarter the size of decimals."""
    vector = holder.get("vector") if isinstance(holder, Mapping) else None
    if vector is None or isinstance(vector, str):
        return holder
    try:
        values = vector.tolist() if hasattr(vector, "tolist") else vector
        packed = struct.pack(f"<{len(values)}f", *values)
    except (struct.error, TypeError, OverflowError):
        found = f"an array of shape {vector.shape}" if hasattr(vector, "shape") else f"{vector!r:.60}"
        raise ValueError(f"a vector is one row of numbers that fit float32, not {found}") from None
    return {**holder, "vector": base64.b64encode(packed).decode()}


def with_packed_vectors(upsert: Mapping[str, Any]) -> Mapping[str, Any]:
    try:
        sections = [{**s, "chunks": [with_packed_vector(c) for c in s["chunks"]]} for s in upsert["sections"]]
    except (KeyError, TypeError):
        # It has a text instead, or is malformed, and then the server names the key at fault.
        return upsert
    return {**upsert, "sections": sections}


def query(q: str | None, keys: Mapping[str, Any]) -> Mapping[str, Any]:
    if q is not None and "q" in keys:
        raise TypeError("the query is given twice: as the first argument and as q")
    return with_packed_vector(keys if q is None else {"q": q, **keys})


def error_of(body: Mapping[str, Any], status: int | None = None, wait: float | None = None) -> errors.SearchdError:
    kind = _CLASSES.get(body["error"], errors.SearchdError)
    return kind(body["message"], status=status, retry_after=wait, body=body)


def refusal(response: httpx.Response) -> errors.SearchdError:
    header = response.headers.get("Retry-After", "")
    wait = float(header) if header.isdecimal() else None
    try:
        return error_of(response.json(), response.status_code, wait)
    except (ValueError, KeyError, TypeError):
        message = f"{response.url.path} answered {response.status_code}, and not as searchd does: {response.text:.200}"
        return errors.SearchdError(message, status=response.status_code, retry_after=wait)


def no_answer(url: httpx.URL, cause: httpx.RequestError) -> errors.TransportError:
    error = errors.TransportError(
        f"no whole answer from {url.scheme}://{url.netloc.decode()}: {cause!r}; "
        "check the URL, the timeout, and that the server runs"
    )
    error.__cause__ = cause
    return error
