import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_tests.integration_tests import RetrieversIntegrationTests, VectorStoreIntegrationTests

from searchd import _records, errors
from searchd.langchain import SearchdRetriever, SearchdVectorStore

TEXTS = ["Steep the tea for three minutes.", "Oil the bicycle's chain.", "Part XK42 is a kettle.", "Feed the cat."]


def filled(scope, embedding=None):
    metadatas = [{"n": n} for n in range(len(TEXTS))]
    return SearchdVectorStore.from_texts(TEXTS, embedding, metadatas, ids=list("abcd"), scope=scope)


def ids(documents):
    return [document.id for document in documents]


class TestStoreWithTheCallersEmbeddings(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, direct, name):
        return SearchdVectorStore(direct.scope(name), self.get_embeddings())


class TestStoreWithTheServersEmbeddings(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, direct, name):
        return SearchdVectorStore(direct.scope("model-" + name))


class TestRetriever(RetrieversIntegrationTests):
    retriever_constructor = SearchdRetriever
    retriever_query_example = "tea"

    @pytest.fixture(autouse=True, params=[None, DeterministicFakeEmbedding(size=6)], ids=["server's", "caller's"])
    def fill(self, request, direct, name):
        self.params = {"scope": direct.scope("model-" + name), "embedding": request.param}
        filled(**self.params)

    @property
    def retriever_constructor_params(self):
        return self.params


async def test_filters_and_hybrid_search(direct, name):
    scope, embedding = direct.scope(name), DeterministicFakeEmbedding(size=6)
    store = filled(scope, embedding)
    assert sorted(ids(store.similarity_search("x", filter={"n": {"$gte": 2}}))) == ["c", "d"]
    assert ids(store.similarity_search("cat", mode="lexical")) == ["d"]
    assert ids(store.similarity_search_by_vector(embedding.embed_query(TEXTS[1]), k=1)) == ["b"]
    retriever = SearchdRetriever(scope=scope, embedding=embedding, filter={"n": {"$lt": 3}})
    found = ids(retriever.invoke("xk42"))
    assert found[0] == "c"
    assert sorted(found) == ["a", "b", "c"]
    assert ids(await retriever.ainvoke("xk42", k=1)) == ["c"]
    store.delete(filter={"n": 0})
    assert ids(store.get_by_ids(list("dab"))) == ["d", "b"]


async def test_a_threshold_cuts_off_by_the_cosine(direct, name):
    store = filled(direct.scope("model-" + name))
    retriever = store.as_retriever(search_type="similarity_score_threshold", search_kwargs={"score_threshold": 0.4})
    assert ids(retriever.invoke("how long to brew tea")) == ["a"]
    assert await retriever.ainvoke("quantum chromodynamics") == []
    with pytest.raises(ValueError, match="min_similarity"):
        retriever.invoke("tea", mode="hybrid")


@pytest.mark.parametrize(
    "metadata",
    [
        {},
        {"tags": ["b", "a", "b"], "empty": [], "yes": True, "x": 1.0, "a.b": "", "line": "a\nb"},
        {"none": None, "deep": {"n": 1}, "long": "é" * 5000, "rows": [{"a": 1}], "$x": 1, "_record": 2, "big": 2**70},
        {f"k{n}": n for n in range(70)},
    ],
)
def test_metadata_comes_back_as_it_was(direct, name, metadata):
    store = SearchdVectorStore(direct.scope(name), DeterministicFakeEmbedding(size=6))
    document = Document(id="a", page_content="Tea.", metadata=metadata)
    store.add_documents([document])
    assert store.get_by_ids(["a"]) == [document]
    assert store.similarity_search("tea") == [document]


def test_nested_metadata_is_filtered_by_dotted_names(direct, name):
    store = SearchdVectorStore(direct.scope(name), mode="lexical")
    store.add_texts(["Tea.", "Tea."], [{"by": {"year": 1}}, {"by": {"year": 2}}], ids=["a", "b"])
    assert ids(store.similarity_search("tea", filter={"by.year": 2})) == ["b"]


def test_more_ids_than_a_page_holds_are_all_found(direct, name, monkeypatch):
    monkeypatch.setattr(_records, "_PAGE", 2)
    assert ids(filled(direct.scope(name)).get_by_ids(list("dcxba"))) == list("dcba")


def test_passages_of_a_file_come_with_their_citation(direct, name):
    scope = direct.scope(name)
    scope.put_file("tea.md", b"# Tea\n\n## Water\n\nBoil it.\n\n## Leaves\n\nSteep them.\n")
    (passage,) = SearchdRetriever(scope=scope, search_kwargs={"around": 1}).invoke("steep")
    assert passage.metadata["source"] == "tea.md"
    assert passage.metadata["heading"] == "Leaves"
    assert passage.metadata["before"] == ["Boil it."]


def test_mistakes_are_refused(direct, name):
    scope = direct.scope(name)
    store = filled(scope, DeterministicFakeEmbedding(size=6))
    with pytest.raises(ValueError, match="drop the scope"):
        store.delete()
    with pytest.raises(ValueError, match="one for each text"):
        store.add_texts(["a", "b"], ids=["a"])
    with pytest.raises(ValueError, match="filters"):
        SearchdRetriever(scope=scope, filters={"n": 1})
    with pytest.raises(errors.SpaceChangedError):
        SearchdVectorStore(scope, DeterministicFakeEmbedding(size=6), model="other").similarity_search("tea")
