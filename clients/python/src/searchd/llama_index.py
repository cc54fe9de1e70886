"""A vector store and a retriever for LlamaIndex. They need this package's `llama-index` extra."""

from collections.abc import Sequence
from typing import Any

try:
    from llama_index.core.base.base_retriever import BaseRetriever
    from llama_index.core.base.embeddings.base import BaseEmbedding
    from llama_index.core.bridge.pydantic import PrivateAttr
    from llama_index.core.callbacks import CallbackManager
    from llama_index.core.schema import (
        BaseNode,
        MetadataMode,
        NodeRelationship,
        NodeWithScore,
        QueryBundle,
        RelatedNodeInfo,
        TextNode,
    )
    from llama_index.core.vector_stores.types import (
        BasePydanticVectorStore,
        MetadataFilter,
        MetadataFilters,
        VectorStoreQuery,
        VectorStoreQueryMode,
        VectorStoreQueryResult,
    )
    from llama_index.core.vector_stores.utils import metadata_dict_to_node, node_to_metadata_dict
except ModuleNotFoundError as missing:
    missing.add_note('In a clone of searchd, run: pip install "./clients/python[llama-index]"')
    raise

from . import _records, _runtime, types
from ._sync.scope import Scope

__all__ = ["SearchdRetriever", "SearchdVectorStore"]

_MODES = {
    "default": "semantic",
    "hybrid": "hybrid",
    "semantic_hybrid": "hybrid",
    "sparse": "lexical",
    "text_search": "lexical",
}
# An array matches if one of its items does, which is what `contains` and `any` ask.
_OPERATORS = {
    "==": "$eq",
    "!=": "$ne",
    ">": "$gt",
    ">=": "$gte",
    "<": "$lt",
    "<=": "$lte",
    "in": "$in",
    "nin": "$nin",
    "any": "$in",
    "contains": "$eq",
}
_EVERYTHING = {"$source": {"$gt": ""}}


class SearchdVectorStore(BasePydanticVectorStore):
    """Keeps nodes in a scope, with their text.

    `model` names the space of the nodes' embeddings. With `server_embeddings` those are ignored, and the server
    embeds nodes and queries. A query takes any further key of a search, such as `min_similarity`.
    """

    stores_text: bool = True
    _scope: Scope = PrivateAttr()
    _model: str = PrivateAttr()

    def __init__(self, scope: Scope, *, server_embeddings: bool = False, model: str = "llama-index") -> None:
        if not isinstance(scope, Scope):
            raise TypeError(f"scope is a {type(scope).__name__}: give searchd.Client(...).scope(name)")
        super().__init__(stores_text=True, is_embedding_query=not server_embeddings)
        self._scope = scope
        self._model = model

    @classmethod
    def class_name(cls) -> str:
        return "SearchdVectorStore"

    @property
    def client(self) -> Scope:
        return self._scope

    def add(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[str]:
        """Writes the nodes, in place of any with the same ids."""
        self._scope.write([self._upsert(node) for node in nodes])
        return [node.node_id for node in nodes]

    def _upsert(self, node: BaseNode) -> types.BatchOpsItem:
        if self.is_embedding_query and node.embedding is None:
            raise ValueError(f"node {node.node_id!r} has no embedding: embed it, or set server_embeddings=True")
        # Only a TextNode's text can be taken out and put back without losing anything else.
        kept = node_to_metadata_dict(node, remove_text=isinstance(node, TextNode))
        payload = {key: kept[key] for key in ("_node_content", "_node_type")}
        own = node.model_dump(mode="json", include={"metadata"})["metadata"]
        # The document's id comes first, so that it is a field however many others there are.
        metadata = {"ref_doc_id": node.ref_doc_id} | {key: own[key] for key in own if key != "ref_doc_id"}
        vector = node.embedding if self.is_embedding_query else None
        text = node.get_content(MetadataMode.NONE)
        return _records.upsert(node.node_id, text, metadata, payload, vector, self._model)

    def delete(self, ref_doc_id: str, **delete_kwargs: Any) -> None:
        """Deletes the nodes of a document."""
        self._scope.batch([{"delete": {"filter": _of_documents([ref_doc_id])}}])

    def delete_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None, **delete_kwargs: Any
    ) -> None:
        """Deletes the nodes that have one of the ids and pass the filters. One of the two may be left out."""
        filter = _filter(filters)
        if node_ids is None and filter is None:
            raise ValueError("give node_ids or filters; to delete everything, call clear")
        if node_ids is None:
            self._scope.batch([{"delete": {"filter": filter}}])
        elif filter is None:
            self._scope.write({"delete": {"source": id}} for id in node_ids)
        else:
            self._scope.write({"delete": {"filter": {"$and": [filter, {"$source": id}]}}} for id in node_ids)

    def clear(self) -> None:
        """Deletes every source of the scope. Its space and settings stay."""
        self._scope.batch([{"delete": {"filter": _EVERYTHING}}])

    def get_nodes(self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None) -> list[BaseNode]:
        return [_node(record) for record in _records.select(self._scope, node_ids, _filter(filters))]

    def query(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        """Searches. In a hybrid search, `alpha` weighs meaning, from 0 to 1, and the rest goes to words."""
        mode = _MODES.get(VectorStoreQueryMode(query.mode).value)
        if mode is None:
            raise ValueError(f"searchd has no mode {query.mode}: use one of {', '.join(_MODES)}")
        # An index passes an empty list of ids when it means all nodes.
        conditions = [
            _filter(query.filters),
            kwargs.pop("filter", None),
            {"$source": {"$in": query.node_ids}} if query.node_ids else None,
            _of_documents(query.doc_ids) if query.doc_ids else None,
        ]
        keys: dict[str, Any] = {"mode": mode, "limit": query.similarity_top_k}
        if any(conditions):
            keys["filter"] = {"$and": [condition for condition in conditions if condition]}
        if mode == "lexical" and query.sparse_top_k:
            keys["limit"] = query.sparse_top_k
        if mode == "hybrid" and query.hybrid_top_k:
            keys["limit"] = query.hybrid_top_k
        if mode == "hybrid" and query.alpha is not None:
            keys["weights"] = {"semantic": query.alpha, "lexical": 1 - query.alpha}
        vector = query.query_embedding if self.is_embedding_query and mode != "lexical" else None
        records = _records.search(self._scope, query.query_str, vector, self._model, keys | kwargs)
        return VectorStoreQueryResult(
            nodes=[_node(record) for record in records],
            similarities=[record.score for record in records],
            ids=[record.id for record in records],
        )

    # LlamaIndex's own forms of the following would block the event loop.

    async def async_add(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[str]:
        return await _runtime.async_offload(lambda: self.add(nodes, **kwargs))

    async def adelete(self, ref_doc_id: str, **delete_kwargs: Any) -> None:
        await _runtime.async_offload(lambda: self.delete(ref_doc_id, **delete_kwargs))

    async def adelete_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None, **delete_kwargs: Any
    ) -> None:
        await _runtime.async_offload(lambda: self.delete_nodes(node_ids, filters, **delete_kwargs))

    async def aclear(self) -> None:
        await _runtime.async_offload(self.clear)

    async def aget_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None
    ) -> list[BaseNode]:
        return await _runtime.async_offload(lambda: self.get_nodes(node_ids, filters))

    async def aquery(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        return await _runtime.async_offload(lambda: self.query(query, **kwargs))


class SearchdRetriever(BaseRetriever):
    """Finds passages in any scope, with no index, and by default with a hybrid search.

    Without an `embed_model`, the server embeds the query. `search_kwargs` has further keys of a search.
    """

    def __init__(
        self,
        scope: Scope,
        embed_model: BaseEmbedding | None = None,
        *,
        similarity_top_k: int = 4,
        mode: VectorStoreQueryMode | str = "hybrid",
        alpha: float | None = None,
        filters: MetadataFilters | None = None,
        model: str = "llama-index",
        search_kwargs: dict[str, Any] | None = None,
        callback_manager: CallbackManager | None = None,
    ) -> None:
        super().__init__(callback_manager=callback_manager)
        self._store = SearchdVectorStore(scope, server_embeddings=embed_model is None, model=model)
        self._mode = VectorStoreQueryMode(mode)
        self._embed_model = None if _MODES.get(self._mode.value) == "lexical" else embed_model
        self._top_k = similarity_top_k
        self._alpha = alpha
        self._filters = filters
        self._search_kwargs = search_kwargs or {}

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        embedding = query_bundle.embedding
        if embedding is None and self._embed_model is not None:
            embedding = self._embed_model.get_agg_embedding_from_queries(query_bundle.embedding_strs)
        query = VectorStoreQuery(
            query_str=query_bundle.query_str,
            query_embedding=embedding,
            similarity_top_k=self._top_k,
            mode=self._mode,
            alpha=self._alpha,
            filters=self._filters,
        )
        found = self._store.query(query, **self._search_kwargs)
        scored = zip(found.nodes or [], found.similarities or [], strict=True)
        return [NodeWithScore(node=node, score=score) for node, score in scored]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await _runtime.async_offload(lambda: self._retrieve(query_bundle))


def _node(record: _records.Record) -> BaseNode:
    if not record.payload or "_node_content" not in record.payload:
        parent = RelatedNodeInfo(node_id=record.source)
        node: BaseNode = TextNode(id_=record.id, text=record.text, metadata=record.payload or record.metadata)
        node.relationships[NodeRelationship.SOURCE] = parent
        return node
    node = metadata_dict_to_node(record.payload)
    if isinstance(node, TextNode):
        node.set_content(record.text)
    return node


def _of_documents(ids: list[str]) -> dict[str, Any]:
    # A file, or a node with no parent, is its own document.
    return {"$or": [{"ref_doc_id": {"$in": ids}}, {"$source": {"$in": ids}, "ref_doc_id": {"$exists": False}}]}


def _filter(filters: MetadataFilters | None) -> dict[str, Any] | None:
    if filters is None or not filters.filters:
        return None
    parts = [(_filter(f) or _EVERYTHING) if isinstance(f, MetadataFilters) else _condition(f) for f in filters.filters]
    if filters.condition == "not":
        return {"$not": {"$or": parts}}
    return {"$or" if filters.condition == "or" else "$and": parts}


def _condition(filter: MetadataFilter) -> dict[str, Any]:
    key, operator, value = filter.key, filter.operator.value, filter.value
    values = value if isinstance(value, list) else [value]
    if operator == "all":
        return {"$and": [{key: item} for item in values]}
    if operator == "is_empty":
        # A missing field, "" and [] are all that have no letter, no number and no boolean.
        something = [{"$gt": ""}, {"$gte": 0}, {"$lt": 0}, {"$gte": False}]
        return {"$not": {"$or": [{key: test} for test in something]}}
    if operator not in _OPERATORS:
        raise ValueError(f"searchd cannot filter {key!r} by {operator}: make the field searchable, and query its words")
    name = _OPERATORS[operator]
    return {key: {name: values if name in ("$in", "$nin") else value}}
