"""The routes of one scope, and the loops over them."""

import os
import warnings
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack, cast

from .. import _batches, _folder, _retry, _runtime, _wire, errors, types
from .connection import AsyncConnection

_LAST_HIT = 10_000
# `searchd index` gives up on a model after as many.
_EMBEDDING_FAILURES = 3


class AsyncScope:
    """One index, at one ref. Get it from a client's `scope`. Keywords and answers have the keys of the HTTP API."""

    name: str
    ref: str | None

    def __init__(self, connection: AsyncConnection, name: str, ref: str | None) -> None:
        self._connection = connection
        self._path = _wire.scope_path(name)
        self.name = name
        self.ref = ref

    async def _call(
        self, effect: _retry.Effect, method: str, route: str, body: object = None, /, **params: object
    ) -> Any:
        return await self._connection.json(effect, method, self._path + route, {"ref": self.ref, **params}, body)

    async def search(self, q: str | None = None, /, **query: Unpack[types.Query]) -> types.Answer:
        """Returns one page of hits."""
        return cast(types.Answer, await self._call("read", "POST", "/search", _wire.query(q, query)))

    async def hits(
        self, q: str | None = None, /, *, page_size: int = 100, **query: Unpack[types.Query]
    ) -> AsyncIterator[types.Hit]:
        """Yields hits page by page, up to `limit` in all, or the server's 10,000. A write meanwhile can shift them."""
        offset, limit = query.get("offset") or 0, query.get("limit")
        end = _LAST_HIT if limit is None else offset + limit
        if page_size < 1 or not offset < end <= _LAST_HIT:
            raise ValueError("page_size and limit are at least 1, and offset plus limit at most 10,000")
        # Pages fit together only if all have one depth, which covers the last.
        query["depth"] = query.get("depth") or max(end, 100)
        while offset < end:
            size = min(page_size, end - offset)
            query["offset"], query["limit"] = offset, size
            page = await self.search(q, **query)
            for hit in page["results"]:
                yield hit
            if len(page["results"]) < size:
                return
            offset += size

    async def upsert(self, **upsert: Unpack[types.Upsert]) -> types.UpsertResult:
        """Writes one whole source."""
        return cast(types.UpsertResult, await self._call("write", "POST", "/upsert", _wire.with_packed_vectors(upsert)))

    async def patch(self, **patch: Unpack[types.Patch]) -> types.PatchResult:
        """Changes fields of one source, or of all that pass a filter. None removes a field."""
        return cast(types.PatchResult, await self._call("write", "POST", "/patch", patch))

    async def delete(self, **delete: Unpack[types.Delete]) -> types.DeleteResult:
        """Removes one source, or all that pass a filter."""
        return cast(types.DeleteResult, await self._call("write", "POST", "/delete", delete))

    async def batch(
        self, ops: Iterable[types.BatchOpsItem], *, stream: str | None = None, sequence: int | None = None
    ) -> types.BatchResult:
        """Applies operations in one commit, and once, however often it has to be sent.

        Give your own `stream` and `sequence` if that must also hold when your program starts again.
        """
        if (stream is None) != (sequence is None):
            raise ValueError("stream and sequence go together: give both, or neither to have them chosen")
        return await self._commit([_batches.encode(op) for op in ops], stream, sequence)

    async def _commit(
        self, ops: list[bytes], stream: str | None = None, sequence: int | None = None
    ) -> types.BatchResult:
        if stream is None or sequence is None:
            status = await self.status()
            stream, sequence = _batches.receipt(status.get("version", 0))
        body = _batches.body(ops, stream, sequence)
        return cast(types.BatchResult, await self._call("receipted write", "POST", "/batch", body))

    async def write(
        self, ops: Iterable[types.BatchOpsItem], *, max_ops: int = 1000, max_bytes: int = 8 << 20
    ) -> list[types.UpsertResult | types.DeleteResult | types.PatchResult]:
        """Applies any number of operations in order, in as many batches as they need, and returns the result of each.

        A batch that the server finds too large is halved. If one fails, those before it stay.
        """
        results: list[types.UpsertResult | types.DeleteResult | types.PatchResult] = []
        for whole in _batches.split(ops, max_ops, max_bytes):
            waiting = [whole]
            while waiting:
                batch = waiting.pop()
                try:
                    answer = await self._commit(batch)
                except errors.SearchdError as error:
                    if not isinstance(error, errors.TooLargeError) or len(batch) == 1:
                        error.add_note(f"The {len(results)} operations before this batch were applied.")
                        raise
                    waiting += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
                else:
                    results += answer["results"]
        return results

    async def put_file(
        self,
        source: str,
        content: bytes | os.PathLike[str],
        *,
        fields: Mapping[str, Any] | None = None,
        embed: Literal["now", "later"] | None = None,
        chunker: str | None = None,
        encoding: str | None = None,
        id_column: str | None = None,
        title_column: str | None = None,
        text_column: str | None = None,
    ) -> types.FileResult:
        """Writes a file. The extension of `source` gives its format."""
        answer = await self._call(
            "write",
            "PUT",
            "/file",
            await _runtime.async_offload(lambda: _folder.content_of(content)),
            source=source,
            fields=None if fields is None else _wire.encode(dict(fields)).decode(),
            embed=embed,
            chunker=chunker,
            encoding=encoding,
            id_column=id_column,
            title_column=title_column,
            text_column=text_column,
        )
        return cast(types.FileResult, answer)

    async def add_folder(
        self,
        folder: str | os.PathLike[str],
        *,
        label: str | None = None,
        exclude: Sequence[str] = (),
        fields: Mapping[str, Any] | None = None,
        embed: Literal["now", "later"] = "later",
    ) -> _folder.FolderReport:
        """Writes a folder's files as `label/path`. Their words are found at once: see `wait_for_vectors`.

        It leaves out hidden files, backups, links, and what a .gitignore in the folder or a pattern in `exclude`
        matches. A file that cannot be read is skipped with a warning. Nothing is deleted.
        """
        report = _folder.FolderReport()
        files = await _runtime.async_offload(lambda: _folder.files(Path(folder).expanduser(), label, exclude))
        for source, path in files.items():
            try:
                result = await self.put_file(source, path, fields=fields, embed=embed)
            except (
                OSError,
                UnicodeError,
                errors.InvalidError,
                errors.TooLargeError,
                errors.PluginFailedError,
            ) as error:
                report.skipped[source] = str(error)
            else:
                (report.written if result["written"] else report.unchanged).append(source)
        if report.skipped:
            source, reason = next(iter(report.skipped.items()))
            warnings.warn(
                f"skipped {len(report.skipped)} of {len(files)} files, first {source!r}: {reason}", stacklevel=2
            )
        return report

    async def wait_for_vectors(self, *, timeout: float | None = None) -> types.Status:
        """Returns the status once no chunk waits for its vector and no served folder is being read.

        It raises TimeoutError after `timeout` seconds, and EmbedderUnavailableError if embedding keeps failing.
        """
        start, pause = _runtime.now(), 0.05
        while True:
            status = await self.status()
            pending = status.get("pending_vectors", 0)
            if not pending and "indexing" not in status:
                return status
            embedding = status.get("embedding")
            if embedding and embedding.get("failures", 0) >= _EMBEDDING_FAILURES:
                raise errors.EmbedderUnavailableError(f"{pending} chunks get no vectors: {embedding.get('error')}")
            left = pause if timeout is None else start + timeout - _runtime.now()
            if left <= 0:
                raise TimeoutError(
                    f"{self.name} is not done after {timeout} s: {pending} chunks wait for their vectors"
                )
            await _runtime.async_sleep(min(pause, left))
            pause = min(pause * 1.5, 1)

    async def known(self, hashes: Iterable[str]) -> types.KnownResult:
        """Says which of these chunks' hashes have a vector already."""
        return cast(types.KnownResult, await self._call("read", "POST", "/known", {"hashes": list(hashes)}))

    async def get_source(self, id: str, *, section: str | None = None, vectors: bool | None = None) -> types.Upsert:
        """Returns a source, or one of its sections, as the upsert that would write it."""
        return cast(types.Upsert, await self._call("read", "GET", "/source", id=id, section=section, vectors=vectors))

    async def list_sources(
        self,
        *,
        after: str | None = None,
        limit: int | None = None,
        stale: bool | None = None,
        chunker: str | None = None,
    ) -> types.SourcesPage:
        """Returns one page of sources."""
        page = await self._call("read", "GET", "/sources", after=after, limit=limit, stale=stale, chunker=chunker)
        return cast(types.SourcesPage, page)

    async def sources(
        self, *, stale: bool | None = None, chunker: str | None = None, page_size: int | None = None
    ) -> AsyncIterator[types.SourcesPageSourcesItem]:
        """Yields every source, by id."""
        after = None
        while True:
            page = await self.list_sources(after=after, limit=page_size, stale=stale, chunker=chunker)
            for source in page["sources"]:
                yield source
            if (after := page["next"]) is None:
                return

    async def list_changes(
        self, *, after: int | None = None, cursor: str | None = None, limit: int | None = None
    ) -> types.ChangesPage:
        """Returns one page of the sources that were written after a version."""
        page = await self._call("read", "GET", "/changes", after=after, cursor=cursor, limit=limit)
        return cast(types.ChangesPage, page)

    async def changes(
        self, *, after: int | None = None, page_size: int | None = None
    ) -> AsyncIterator[types.ChangesPageSourcesItem]:
        """Yields every source that was written after a version. The last one's version is the next `after`."""
        cursor = None
        while True:
            page = await self.list_changes(after=after, cursor=cursor, limit=page_size)
            for source in page["sources"]:
                yield source
            if (cursor := page["next"]) is None:
                return

    def export(self) -> AsyncIterator[types.Upsert]:
        """Yields every source as an upsert, from one version. An export that is cut short raises."""
        return self._connection.lines(self._path + "/export", {"ref": self.ref})

    async def timeline(self) -> types.TimelineResult:
        """Lists the recent commits, newest first."""
        return cast(types.TimelineResult, await self._call("read", "GET", "/timeline"))

    async def status(self) -> types.Status:
        """Returns the counts, the space and the version."""
        return cast(types.Status, await self._call("read", "GET", "/status"))

    async def get_settings(self) -> types.ScopeSettings:
        """Returns the settings in effect."""
        return cast(types.ScopeSettings, await self._call("read", "GET", "/settings"))

    async def change_settings(self, **change: Unpack[types.SettingsChange]) -> types.ScopeSettings:
        """Stores these settings with the scope. None unsets one."""
        return cast(types.ScopeSettings, await self._call("write", "PUT", "/settings", change))

    async def list_refs(self) -> types.ListRefsResult:
        """Lists the branches and tags."""
        return cast(types.ListRefsResult, await self._call("read", "GET", "/refs"))

    async def get_ref(self, name: str) -> types.Ref:
        """Describes a branch or a tag."""
        return cast(types.Ref, await self._call("read", "GET", "/refs/" + _wire.segment(name)))

    async def create_ref(
        self, name: str, *, kind: Literal["branch", "tag"] | None = None, from_: str | None = None
    ) -> types.Ref:
        """Makes a branch or a tag, by default from this ref."""
        body = _wire.given({"kind": kind, "from": from_})
        return cast(types.Ref, await self._call("write", "PUT", "/refs/" + _wire.segment(name), body))

    async def delete_ref(self, name: str) -> types.DeleteRefResult:
        """Deletes a branch or a tag."""
        return cast(types.DeleteRefResult, await self._call("write", "DELETE", "/refs/" + _wire.segment(name)))

    async def promote(self, from_: str, *, if_version: int | None = None) -> types.PromoteResult:
        """Gives `main` another ref's content."""
        body = _wire.given({"from": from_, "if_version": if_version})
        return cast(types.PromoteResult, await self._call("write", "POST", "/promote", body))

    async def start_reindex(self, **request: Unpack[types.StartReindexRequest]) -> types.ReindexStatus:
        """Starts to change the embedder or the language."""
        return cast(types.ReindexStatus, await self._call("write", "POST", "/reindex", request))

    async def get_reindex(self) -> types.ReindexStatus:
        """Says how far the reindex is."""
        return cast(types.ReindexStatus, await self._call("read", "GET", "/reindex"))

    async def cancel_reindex(self) -> types.CancelReindexResult:
        """Stops the reindex."""
        return cast(types.CancelReindexResult, await self._call("write", "DELETE", "/reindex"))

    async def compact(self) -> types.Status:
        """Merges and erases now."""
        return cast(types.Status, await self._call("write", "POST", "/compact"))

    async def check(self, **request: Unpack[types.CheckRequest]) -> types.CheckReport:
        """Verifies the stored files, and can look for a word in them."""
        return cast(types.CheckReport, await self._call("read", "POST", "/check", request))

    async def repair(self, **request: Unpack[types.RepairRequest]) -> types.RepairResult:
        """Sheds what is damaged. Without `confirm` it only says what would be lost."""
        return cast(types.RepairResult, await self._call("write", "POST", "/repair", request))

    async def backup(self, **request: Unpack[types.BackupRequest]) -> types.ScopeCopy:
        """Copies the scope to other storage."""
        return cast(types.ScopeCopy, await self._call("write", "POST", "/backup", request))

    async def drop(self) -> types.DropResult:
        """Removes all content, in every ref."""
        return cast(types.DropResult, await self._call("write", "DELETE", ""))

    async def end(self) -> types.EndResult:
        """Drops the scope, and refuses writes to it for ever."""
        return cast(types.EndResult, await self._call("write", "POST", "/end"))
