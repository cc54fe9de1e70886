import pytest
from llama_index.core import Document, MockEmbedding, StorageContext, VectorStoreIndex
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.schema import TextNode
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters, VectorStoreQuery
from llama_index.core.vector_stores.utils import build_metadata_filter_fn

from searchd import _records
from searchd.llama_index import SearchdRetriever, SearchdVectorStore

DOCUMENTS = {
    "tea": ("Steep the tea for three minutes.", {"year": 2020, "tags": ["hot", "drink"], "note": ""}),
    "bike": ("Oil the bicycle's chain.", {"year": 2022, "tags": ["metal"], "note": "old"}),
    "kettle": ("Part XK42 is a kettle.", {"year": 2024, "tags": ["hot", "metal"]}),
    "cat": ("Feed the cat.", {"year": 2026, "tags": [], "extra": {"none": None}}),
}


class Topics(MockEmbedding):
    def _get_text_embedding(self, text):
        return [float("tea" in text or "drink?" in text), float("bicycle" in text), 0.1]

    def _get_query_embedding(self, query):
        return self._get_text_embedding(query)

    async def _aget_query_embedding(self, query):
        return self._get_text_embedding(query)


def index_of(store, embed_model):
    documents = [Document(id_=id, text=text, metadata=metadata) for id, (text, metadata) in DOCUMENTS.items()]
    return VectorStoreIndex.from_documents(
        documents,
        storage_context=StorageContext.from_defaults(vector_store=store),
        embed_model=embed_model,
        transformations=[SentenceSplitter(tokenizer=str.split)],
    )


def where(*conditions, condition="and"):
    filters = [MetadataFilter(key=key, operator=operator, value=value) for key, operator, value in conditions]
    return MetadataFilters(filters=filters, condition=condition)


def parents(found):
    return [getattr(each, "node", each).ref_doc_id for each in found]


@pytest.fixture
def store(direct, name):
    store = SearchdVectorStore(direct.scope(name))
    index_of(store, Topics(3))
    return store


@pytest.mark.parametrize("by_server", [False, True])
async def test_an_index_adds_queries_filters_and_deletes(direct, name, by_server):
    scope = direct.scope("model-" + name)
    store = SearchdVectorStore(scope, server_embeddings=by_server)
    index = index_of(store, MockEmbedding(1) if by_server else Topics(3))
    (best,) = index.as_retriever(similarity_top_k=1).retrieve("what to drink?")
    assert (best.text, best.metadata) == DOCUMENTS["tea"]
    assert scope.status()["space"]["dimensions"] == (384 if by_server else 3)

    recent = index.as_retriever(similarity_top_k=9, filters=where(("year", ">", 2022)))
    assert sorted(parents(await recent.aretrieve("what to drink?"))) == ["cat", "kettle"]
    hybrid = parents(index.as_retriever(vector_store_query_mode="hybrid", similarity_top_k=9).retrieve("xk42"))
    assert hybrid[0] == "kettle"
    assert len(hybrid) == 4
    retriever = SearchdRetriever(scope, None if by_server else Topics(3), filters=where(("year", "<", 2024)))
    assert parents(await retriever.aretrieve("what to drink?")) == ["tea", "bike"]

    index.delete_ref_doc("tea")
    await index.adelete_ref_doc("cat")
    assert sorted(parents(index.as_retriever(similarity_top_k=9).retrieve("tea"))) == ["bike", "kettle"]


@pytest.mark.parametrize(
    "filters",
    [
        *[where(("year", operator, 2022)) for operator in ("==", "!=", ">", ">=", "<", "<=")],
        *[where(("year", operator, [2020, 2024])) for operator in ("in", "nin")],
        *[where(("tags", operator, ["hot", "metal"])) for operator in ("any", "all")],
        *[where((key, "is_empty", None)) for key in ("tags", "note", "year")],
        *[where(("year", "<", 2024), ("tags", "contains", "hot"), condition=word) for word in ("and", "or", "not")],
        where(("note", "!=", "old")),
        where(("year", "in", [])),
    ],
)
def test_filters_agree_with_those_of_llama_index(store, filters):
    passes = build_metadata_filter_fn(lambda id: DOCUMENTS[id][1], filters)
    assert sorted(parents(store.get_nodes(filters=filters))) == sorted(filter(passes, DOCUMENTS))


def test_alpha_weighs_meaning_against_words(store):
    def best(alpha):
        return parents(SearchdRetriever(store.client, Topics(3), alpha=alpha).retrieve("xk42 drink?"))[0]

    assert best(1) == "tea"
    assert best(0) == "kettle"


def test_nodes_come_back_whole_and_are_deleted_only_as_asked(store, monkeypatch):
    monkeypatch.setattr(_records, "_PAGE", 2)
    node = TextNode(id_="tea", text="Mine.", metadata={"z": 1, "a": None}, excluded_llm_metadata_keys=["z"])
    store.add([node.model_copy(update={"embedding": [1, 0, 0]})])
    assert store.get_nodes(["tea"]) == [node]
    store.delete_nodes([])
    store.delete_nodes(["tea"], where(("z", "==", 2)))
    assert len(store.get_nodes()) == 5
    store.delete_nodes(["tea"])
    store.delete_nodes(filters=MetadataFilters(filters=[where(("year", ">", 2020)), where(("year", "<", 2026))]))
    assert sorted(parents(store.get_nodes())) == ["cat", "tea"]
    assert parents(store.query(VectorStoreQuery([1, 0, 0], 9, doc_ids=["cat"])).nodes) == ["cat"]
    store.clear()
    assert store.get_nodes() == []


def test_passages_of_a_file_name_it_as_their_document(direct, name):
    direct.scope(name).put_file("tea.md", b"# Tea\n\nSteep the leaves.\n")
    assert parents(SearchdRetriever(direct.scope(name)).retrieve("steep")) == ["tea.md"]


def test_mistakes_are_refused(store):
    with pytest.raises(ValueError, match="server_embeddings"):
        store.add([TextNode(text="Tea.")])
    with pytest.raises(ValueError, match="call clear"):
        store.delete_nodes(filters=where())
    with pytest.raises(ValueError, match="text_match"):
        store.get_nodes(filters=where(("note", "text_match", "ol")))
    with pytest.raises(ValueError, match="no mode"):
        store.query(VectorStoreQuery([1, 0, 0], mode="mmr"))
