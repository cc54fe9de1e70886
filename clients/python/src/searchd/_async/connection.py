"""Sends requests, and sends them again where that is safe."""

import json
import os
from collections.abc import AsyncIterator, Mapping
from typing import Any

import httpx

from .. import _retry, _runtime, _wire, errors


class AsyncConnection:
    def __init__(
        self,
        url: str,
        token: str | None,
        timeout: float | None,
        retries: int,
        transport: httpx.AsyncBaseTransport | None,
    ) -> None:
        base = httpx.URL(url)
        if base.scheme not in ("http", "https") or not base.host:
            raise ValueError(f"{url!r} is no server's URL: write it as http://HOST:PORT")
        if retries < 0:
            raise ValueError(f"retries is 0 or more, not {retries}")
        # A token that was read from a file ends with a line break.
        token = (os.environ.get("SEARCH_TOKEN", "") if token is None else token).strip()
        if not (token.isascii() and token.isprintable()):
            raise ValueError("the token has a line break or a character outside ASCII: check where it was read from")
        self._retries = retries
        self.http = httpx.AsyncClient(
            base_url=base,
            headers={"Authorization": "Bearer " + token} if token else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout or 10, 10)),
            transport=transport,
        )

    async def send(
        self,
        effect: _retry.Effect,
        method: str,
        path: str,
        params: Mapping[str, Any] | None = None,
        body: object = None,
        *,
        headers: Mapping[str, str] | None = None,
        stream: bool = False,
    ) -> httpx.Response:
        """Returns an answer that is no error. A body of bytes is sent as it is, and any other as JSON."""
        content = body if body is None or isinstance(body, bytes) else _wire.encode(body)
        query = _wire.given(params or {}) or None
        request = self.http.build_request(method, path, params=query, content=content, headers=headers)
        attempts = _retry.Attempts(self._retries, effect)
        while True:
            try:
                response = await self.http.send(request, stream=stream)
                if response.is_success:
                    return response
                await response.aread()
                error = _wire.refusal(response)
            except httpx.RequestError as cause:
                error = _wire.no_answer(request.url, cause)
            if isinstance(error, errors.UnauthorizedError) and "Authorization" not in request.headers:
                error.add_note("Give the client a token, or set SEARCH_TOKEN.")
            await _runtime.async_sleep(attempts.wait_after(error))

    async def json(
        self,
        effect: _retry.Effect,
        method: str,
        path: str,
        params: Mapping[str, Any] | None = None,
        body: object = None,
    ) -> Any:
        response = await self.send(effect, method, path, params, body)
        try:
            return response.json()
        except ValueError:
            raise _wire.refusal(response) from None

    async def lines(self, path: str, params: Mapping[str, Any]) -> AsyncIterator[Any]:
        """Yields each value of an answer in JSON Lines, as it arrives."""
        response = await self.send("read", "GET", path, params, stream=True)
        unfinished: list[bytes] = []
        try:
            # httpx's own lines also end at characters such as U+0085, which a text may hold.
            async for block in response.aiter_bytes():
                *ends, rest = block.split(b"\n")
                for end in ends:
                    value = json.loads(b"".join([*unfinished, end]))
                    unfinished.clear()
                    if "error" in value:
                        raise _wire.error_of(value)
                    yield value
                unfinished.append(rest)
            if any(unfinished):
                raise errors.TransportError("the answer ended within a line: ask for it again")
        except httpx.RequestError as cause:
            raise _wire.no_answer(response.url, cause) from cause
        finally:
            await response.aclose()
