"""The routes that belong to no single scope."""

import os
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from typing import Any, Self, Unpack, cast

import httpx

from .. import _folder, _runtime, _wire, types
from .connection import AsyncConnection
from .scope import AsyncScope


class AsyncClient:
    """A pool of connections to one server. Close it, or use it as a context manager.

    The token defaults to SEARCH_TOKEN. `timeout` is the seconds for which the server may be silent, and is long
    because a write may have much to embed. `retries` is how often a request is sent again. An httpx `transport`
    can bring a private authority, a proxy or other limits.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8080",
        token: str | None = None,
        *,
        timeout: float | None = 600,
        retries: int = 4,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._connection = AsyncConnection(url, token, timeout, retries, transport)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Closes the connections."""
        await self._connection.http.aclose()

    def scope(self, name: str, *, ref: str | None = None) -> AsyncScope:
        """Returns a scope, at `main` or another ref. It makes no request: the first write creates the scope."""
        return AsyncScope(self._connection, name, ref)

    async def list_scopes(self, *, after: str | None = None, limit: int | None = None) -> types.ListScopesResult:
        """Returns one page of the scopes' names."""
        page = await self._connection.json("read", "GET", "/v1", {"after": after, "limit": limit})
        return cast(types.ListScopesResult, page)

    async def scopes(self, *, page_size: int | None = None) -> AsyncIterator[str]:
        """Yields the name of every scope that the token may see."""
        after = None
        while True:
            page = await self.list_scopes(after=after, limit=page_size)
            for name in page["scopes"]:
                yield name
            if (after := page["next"]) is None:
                return

    async def search_scopes(self, q: str | None = None, /, **query: Unpack[types.JointQuery]) -> types.JointAnswer:
        """Searches several scopes as one."""
        answer = await self._connection.json("read", "POST", "/v1/_search", body=_wire.query(q, query))
        return cast(types.JointAnswer, answer)

    async def searches(self, searches: Iterable[types.Search]) -> types.Answers:
        """Makes up to 100 searches in one request. One that fails raises nothing: its answer has `error`."""
        body = {"searches": [_wire.with_packed_vector(search) for search in searches]}
        return cast(types.Answers, await self._connection.json("read", "POST", "/v1/_searches", body=body))

    async def mint_token(self, **request: Unpack[types.MintTokenRequest]) -> types.MintTokenResult:
        """Signs a short-lived token that only reads."""
        return cast(types.MintTokenResult, await self._connection.json("read", "POST", "/v1/_tokens", body=request))

    async def backup_scopes(self, **request: Unpack[types.BackupScopesRequest]) -> types.BackupScopesResult:
        """Copies several scopes, or all, to other storage."""
        return cast(types.BackupScopesResult, await self._connection.json("write", "POST", "/v1/_backup", body=request))

    async def list_plugins(self) -> types.ListPluginsResult:
        """Lists the plugins."""
        return cast(types.ListPluginsResult, await self._connection.json("read", "GET", "/v1/_plugins"))

    async def cut(
        self,
        source: str,
        content: bytes | os.PathLike[str],
        *,
        chunker: str | None = None,
        embedder: str | None = None,
        max_tokens: int | None = None,
    ) -> types.CutResult:
        """Shows how a file would be cut, and stores nothing."""
        params = {"source": source, "chunker": chunker, "embedder": embedder, "max_tokens": max_tokens}
        body = await _runtime.async_offload(lambda: _folder.content_of(content))
        return cast(types.CutResult, await self._connection.json("read", "POST", "/v1/_plugins/cut", params, body))

    async def reload(self) -> types.ReloadResult:
        """Has the server read its configuration again."""
        return cast(types.ReloadResult, await self._connection.json("write", "POST", "/v1/_plugins/reload"))

    async def cluster(self, *, scopes: Sequence[str] = ()) -> types.ClusterResult:
        """Shows the nodes, and which of them hold these scopes."""
        names = scopes if isinstance(scopes, str) else ",".join(scopes)
        answer = await self._connection.json("read", "GET", "/v1/_cluster", {"scopes": names or None})
        return cast(types.ClusterResult, answer)

    async def health(self) -> types.HealthResult:
        """Says whether the server lives, and whether it is still starting or erasing."""
        return cast(types.HealthResult, await self._connection.json("read", "GET", "/healthz"))

    async def metrics(self) -> str:
        """Returns the metrics, in the text format of Prometheus."""
        response = await self._connection.send("read", "GET", "/metrics")
        return response.text

    async def profile(self, name: str, *, seconds: int | None = None) -> bytes:
        """Returns a profile for `go tool pprof`, such as "heap"."""
        path = "/debug/pprof/" + _wire.segment(name)
        response = await self._connection.send("read", "GET", path, {"seconds": seconds})
        return response.content

    async def describe(self) -> dict[str, Any]:
        """Returns the server's OpenAPI description."""
        return cast(dict[str, Any], await self._connection.json("read", "GET", "/openapi.json"))

    async def mcp(self, message: Mapping[str, Any] | list[Any]) -> Any:
        """Sends a message of the Model Context Protocol. It returns the reply, or None for a notification."""
        headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
        response = await self._connection.send("read", "POST", "/mcp", body=message, headers=headers)
        return response.json() if response.content else None

    async def request(
        self, method: str, path: str, *, params: Mapping[str, Any] | None = None, body: object = None
    ) -> httpx.Response:
        """Asks a route that has no method here, with the same token, errors and retries. The body is JSON or bytes."""
        if not path.startswith("/"):
            raise ValueError(f"{path!r} is no path on the server: start it with /")
        return await self._connection.send("read" if method.upper() == "GET" else "write", method, path, params, body)
