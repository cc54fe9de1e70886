"""The client's exceptions: one class for each of the server's error codes, under SearchdError."""

from collections.abc import Mapping
from typing import Any

from .types import Space


class SearchdError(Exception):
    """The base of all. It is raised itself for a code that is newer than this client, or a proxy's refusal."""

    code: str = ""
    status: int | None
    retry_after: float | None
    current: str | Space | None
    hashes: list[str]
    reason: str | None
    scopes: list[str]

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        retry_after: float | None = None,
        body: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        body = body or {}
        self.code = body.get("error", self.code)
        self.status = status
        self.retry_after = retry_after
        self.current = body.get("current")
        self.hashes = body.get("hashes", [])
        self.reason = body.get("reason")
        self.scopes = body.get("scopes", [])

    @property
    def message(self) -> str:
        return str(self)


class TransportError(SearchdError):
    """No whole answer came. A write may have been committed, unless the connection was never made."""


class StartError(SearchdError):
    """The binary did not come to listen. The message ends with what it wrote to standard error."""


class InvalidError(SearchdError):
    """A request broke a form or a limit."""

    code = "invalid"


class UnauthorizedError(SearchdError):
    """The token is missing, wrong or expired."""

    code = "unauthorized"


class ForbiddenError(SearchdError):
    """The key or token does not allow this."""

    code = "forbidden"


class NotFoundError(SearchdError):
    """There is no such route, source or ref."""

    code = "not_found"


class ConflictError(SearchdError):
    """`replaces` did not match `current`, or a promotion would discard a write."""

    code = "conflict"


class SpaceChangedError(SearchdError):
    """The request or the embedder has another space than the scope, whose space is `current`."""

    code = "space_changed"


class MissingVectorsError(SearchdError):
    """The chunks with these `hashes` need a vector."""

    code = "missing_vectors"


class HashConflictError(SearchdError):
    """The batch's sequence was already used for other content."""

    code = "hash_conflict"


class RefExistsError(SearchdError):
    """A ref has that name already."""

    code = "ref_exists"


class RefInUseError(SearchdError):
    """Tags were made from the branch."""

    code = "ref_in_use"


class ReadOnlyError(SearchdError):
    """A tag or a followed scope takes no writes."""

    code = "read_only"


class EndedError(SearchdError):
    """The scope was ended."""

    code = "ended"


class TooLargeError(SearchdError):
    """The body is over the server's limit."""

    code = "too_large"


class PluginFailedError(SearchdError):
    """A chunker, an embedder or a reranker refused the input, or broke."""

    code = "plugin_failed"


class BusyError(SearchdError):
    """The server is overloaded, or the key is over its rate. Nothing was written."""

    code = "busy"


class EngineError(SearchdError):
    """searchd has a fault. The detail is in its log."""

    code = "engine"


class CorruptError(SearchdError):
    """The scope's stored bytes are damaged."""

    code = "corrupt"


class StorageError(SearchdError):
    """Storage failed. Nothing was written."""

    code = "storage"


class FencedError(SearchdError):
    """Another writer holds the scope. Nothing was written."""

    code = "fenced"


class AmbiguousError(SearchdError):
    """The write may have been committed."""

    code = "ambiguous"


class EmbedderUnavailableError(SearchdError):
    """The embedder's or the reranker's model cannot be had."""

    code = "embedder_unavailable"


class UnavailableError(SearchdError):
    """The request cannot be answered now, and `reason` says why."""

    code = "unavailable"


class FullError(SearchdError):
    """The disk is full, or a quota or a limit of the scope is reached. Nothing was written."""

    code = "full"
