"""A vector store and a retriever for LangChain. They need this package's `langchain` extra."""

import uuid
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self

try:
    from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
    from langchain_core.documents import Document
    from langchain_core.embeddings import Embeddings
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.vectorstores import VectorStore
except ModuleNotFoundError as missing:
    missing.add_note('In a clone of searchd, run: pip install "./clients/python[langchain]"')
    raise

from . import _records, _runtime, types
from ._sync.scope import Scope

__all__ = ["SearchdRetriever", "SearchdVectorStore"]

_Mode = Literal["semantic", "hybrid", "lexical"]


class SearchdVectorStore(VectorStore):
    """Keeps documents in a scope. Without an `embedding`, the server embeds them.

    `model` names the space of your vectors, and defaults to the embedding's model, or else its class. A search
    takes any key of searchd's, such as `filter`, `mode` or `min_similarity`.
    """

    def __init__(
        self, scope: Scope, embedding: Embeddings | None = None, *, mode: _Mode = "semantic", model: str | None = None
    ) -> None:
        if not isinstance(scope, Scope):
            raise TypeError(f"scope is a {type(scope).__name__}: give searchd.Client(...).scope(name)")
        self._scope = scope
        self._embedding = embedding
        self._mode = mode
        names = (model, getattr(embedding, "model", None), getattr(embedding, "model_name", None))
        self._model = next((name for name in names if name and isinstance(name, str)), type(embedding).__name__)

    @property
    def embeddings(self) -> Embeddings | None:
        return self._embedding

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings | None,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> Self:
        """Makes a store with the other keywords, of which `scope` is required, and adds the texts."""
        store = cls(embedding=embedding, **kwargs)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> list[str]:
        """Writes the texts, in place of any with the same ids. `batch_size` bounds the texts in a commit."""
        texts = list(texts)
        for name, values in (("metadatas", metadatas), ("ids", ids)):
            if values and len(values) != len(texts):
                raise ValueError(f"there are {len(texts)} texts and {len(values)} {name}: give one for each text")
        ids = [id or str(uuid.uuid4()) for id in ids or [""] * len(texts)]
        vectors = self._embedding.embed_documents(texts) if self._embedding and texts else [None for _ in texts]
        ops = []
        for id, text, metadata, vector in zip(ids, texts, metadatas or [{}] * len(texts), vectors, strict=True):
            payload = None if _records.are_fields(metadata) else metadata
            ops.append(_records.upsert(id, text, metadata, payload, vector, self._model))
        self._scope.write(ops, max_ops=kwargs.get("batch_size") or 1000)
        return ids

    def delete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        """Deletes the documents with these ids, or else all that pass `filter`."""
        if set(kwargs) - {"filter"} or isinstance(ids, str) or (ids is None) == (kwargs.get("filter") is None):
            raise ValueError("give either a list of ids or a filter; to delete everything, drop the scope")
        if ids is None:
            self._scope.batch([{"delete": {"filter": kwargs["filter"]}}])
        else:
            self._scope.write({"delete": {"source": id}} for id in ids)
        return True

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        return [_document(record) for record in _records.select(self._scope, ids)]

    def similarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        return [document for document, _ in self.similarity_search_with_score(query, k, **kwargs)]

    def similarity_search_with_score(self, query: str, k: int = 4, **kwargs: Any) -> list[tuple[Document, float]]:
        """Higher is better. The score is the cosine in a semantic search, and otherwise comes from the ranks."""
        keys = {"mode": self._mode, "limit": k, **kwargs}
        vector = self._embedding.embed_query(query) if self._embedding and keys["mode"] != "lexical" else None
        records = _records.search(self._scope, query, vector, self._model, keys)
        return [(_document(record), record.score) for record in records]

    def similarity_search_by_vector(self, embedding: list[float], k: int = 4, **kwargs: Any) -> list[Document]:
        keys = {"mode": "semantic", "limit": k, **kwargs}
        if self._embedding is None:
            keys |= {"vector": embedding, "space": self._scope.status().get("space")}
        vector = embedding if self._embedding else None
        return [_document(record) for record in _records.search(self._scope, None, vector, self._model, keys)]

    def _similarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        if kwargs.get("mode", self._mode) != "semantic":
            raise ValueError('a score from ranks is no relevance: use mode="semantic", or cut off by min_similarity')
        scored = self.similarity_search_with_score(query, k, **kwargs)
        return [(document, min(max(cosine, 0), 1)) for document, cosine in scored]

    async def _asimilarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        return await _runtime.async_offload(lambda: self._similarity_search_with_relevance_scores(query, k, **kwargs))


class SearchdRetriever(BaseRetriever):
    """Finds passages in any scope, by default with a hybrid search. `search_kwargs` has further keys of a search."""

    scope: Scope
    embedding: Embeddings | None = None
    model: str | None = None
    k: int = 4
    mode: _Mode = "hybrid"
    filter: types.Filter = None
    search_kwargs: dict[str, Any] = {}

    # LangChain ignores unknown keywords, so a misspelt filter would show everything.
    model_config = {"extra": "forbid"}

    def _search(self, query: str, overrides: dict[str, Any]) -> list[Document]:
        store = SearchdVectorStore(self.scope, self.embedding, mode=self.mode, model=self.model)
        keys: dict[str, Any] = {"k": self.k, "filter": self.filter, **self.search_kwargs, **overrides}
        # This one is for LangChain's callbacks, which pass it on.
        keys.pop("verbose", None)
        return store.similarity_search(query, **keys)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        return self._search(query, kwargs)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        return await _runtime.async_offload(lambda: self._search(query, kwargs))


def _document(record: _records.Record) -> Document:
    return Document(id=record.id, page_content=record.text, metadata=record.payload or record.metadata)
