import datetime
import subprocess
import sys
from pathlib import Path

import httpx
import numpy
import pytest

import searchd
from searchd import errors

SPACE = {"model": "mine", "dimensions": 2}


def source(id, text="Tea.", **chunk):
    return {"source": id, "sections": [{"id": "s", "chunks": [{"text": text, **chunk}]}]}


def test_ids_and_names_stay_text(scope):
    ids = ["007", "1e3", "true", "a b+c&d=e#f?g%2F", "../x", "é/茶"]
    for id in ids:
        scope.upsert(**source(id))
        assert scope.get_source(id)["source"] == id
    assert [entry["source"] for entry in scope.sources(page_size=1)] == sorted(ids)
    for ref in ["007", "try/é", "a#b%2F", "v1.0"]:
        assert scope.create_ref(ref)["name"] == ref
        assert scope.delete_ref(ref) == {"name": ref, "deleted": True}


def test_a_ref_named_with_dots_does_not_address_the_scope(watched, wire, name):
    scope = watched.scope(name)
    scope.upsert(**source("a"))
    with pytest.raises(errors.SearchdError):
        scope.delete_ref("..")
    assert wire.requests[-1].url.raw_path.endswith(b"/refs/%2E%2E")
    assert scope.status()["sources"] == 1


@pytest.mark.parametrize("bad", ["", "_search", "a/end", "..", "Notes", "a\n", "a" * 129, 7])
def test_a_bad_scope_name_is_refused_before_any_request(direct, bad):
    with pytest.raises(ValueError, match="no scope's name"):
        direct.scope(bad)


def test_bad_values_are_explained(scope):
    with pytest.raises(ValueError, match="http://HOST:PORT"):
        searchd.Client("localhost:8080")
    with pytest.raises(TypeError, match="JSON has no date"):
        scope.upsert(**source("a"), fields={"day": datetime.date(2026, 1, 1)})
    with pytest.raises(ValueError, match=r"shape \(1, 2\)"):
        scope.search(vector=numpy.ones((1, 2)), space=SPACE)
    with pytest.raises(TypeError, match="bytes or a Path"):
        scope.put_file("a.md", "a.md")
    with pytest.raises(errors.InvalidError, match="limt"):
        scope.search("tea", limt=3)


def test_pages_are_joined(client, scope, name):
    ids = [f"{n:03}" for n in range(130)]
    scope.write({"upsert": {**source(id, vector=[1, n]), "space": SPACE}} for n, id in enumerate(ids))
    assert [entry["source"] for entry in scope.changes(page_size=50)] == ids
    assert list(scope.changes(after=scope.status()["version"])) == []
    assert [hit["source"] for hit in scope.hits("tea", mode="lexical", page_size=65)] == ids
    assert [hit["source"] for hit in scope.hits("tea", vector=[1, 0], space=SPACE, page_size=50)] == ids
    assert [hit["rank"] for hit in scope.hits("tea", offset=2, limit=5, page_size=2)] == [3, 4, 5, 6, 7]
    client.scope(name + "x").upsert(**source("a"))
    assert {name, name + "x"} <= set(client.scopes(page_size=1))


@pytest.mark.parametrize("kind", ["float16", "float32", ">f8", "int8"])
def test_numpy_vectors_and_scalars_are_taken(client, scope, name, kind):
    columns = numpy.array([[0, 1], [1, 0]], dtype=kind).T
    scope.upsert(**source("north", vector=columns[0]), space=SPACE, fields={"n": numpy.int64(3)})
    scope.batch([{"upsert": {**source("east", "Other.", vector=columns[1]), "space": SPACE}}])
    hit = scope.search(vector=columns[0], space=SPACE, include=["scores", "fields"])["results"][0]
    assert hit["fields"] == {"n": 3}
    assert hit["scores"]["semantic"] == pytest.approx(1)
    answers = client.searches([{"scope": name, "vector": columns[1], "space": SPACE}])["answers"]
    assert answers[0]["results"][0]["source"] == "east"


def test_importing_the_client_loads_neither_numpy_nor_a_framework():
    code = "import searchd, sys; print({'numpy', 'langchain_core', 'llama_index'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(searchd.__file__).parents[1]) == b"set()\n"


def test_an_export_can_be_written_to_another_scope(client, scope, name):
    text = "One\x85two\u2028three\n" + "x " * 16000
    scope.write({"upsert": source(str(n), text)} for n in range(5))
    copy = client.scope(name + "-copy")
    copy.write({"upsert": upsert} for upsert in scope.export())
    assert copy.get_source("4")["sections"][0]["chunks"][0]["text"] == text


@pytest.mark.parametrize(
    "end, kind", [(b'{"error":"corrupt","message":"no"}\n', errors.CorruptError), (b'{"sou', errors.TransportError)]
)
def test_an_export_that_is_cut_short_raises(watched, wire, name, end, kind):
    wire.faults["export"] = [lambda request: httpx.Response(200, content=b'{"source":"a"}\n' + end)]
    with pytest.raises(kind):
        list(watched.scope(name).export())


def status(**keys):
    return lambda request: httpx.Response(200, json={"exists": True, **keys})


def test_waiting_ends_when_nothing_is_pending_or_being_read(watched, wire, waits, name):
    wire.faults["status"] = [
        status(indexing={}),
        status(pending_vectors=2, embedding={"failures": 2}),
        status(chunks=2),
    ]
    assert watched.scope(name).wait_for_vectors()["chunks"] == 2
    assert len(waits) == 2


def test_waiting_gives_up_in_time_or_when_the_model_keeps_failing(watched, wire, waits, name):
    wire.faults["status"] = [status(pending_vectors=2)] * 99
    with pytest.raises(TimeoutError, match="2 chunks"):
        watched.scope(name).wait_for_vectors(timeout=5)
    assert sum(waits) == pytest.approx(5)
    wire.faults["status"] = [status(pending_vectors=2, embedding={"failures": 3, "error": "no hub"})]
    with pytest.raises(errors.EmbedderUnavailableError, match="no hub"):
        watched.scope(name).wait_for_vectors()


def test_a_folder_is_added_without_what_is_hidden_or_ignored(client, name, tmp_path):
    files = {
        "tea.md": "Steep the leaves for three minutes.",
        "deep/cafe\u0301.txt": "Tighten the chain.",
        "deep/keep.log": "Kept.",
        "deep/.gitignore": "!keep.log",
        ".gitignore": "*.log\nbuild/",
        "broken.pdf": "%PDF-1.7 and no more",
        **dict.fromkeys(["a.log", "build/a.md", ".git/a.md", "app.token", "tea.md~", "drafts/a.md"], "Secret."),
    }
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    (tmp_path / "loop").symlink_to(tmp_path)
    scope = client.scope("model-" + name)
    with pytest.warns(UserWarning, match="skipped 1 of 4 files"):
        report = scope.add_folder(tmp_path, label="n", exclude=["/drafts"])
    assert report.written == ["n/deep/café.txt", "n/deep/keep.log", "n/tea.md"]
    assert list(report.skipped) == ["n/broken.pdf"]
    assert "pending_vectors" not in scope.wait_for_vectors(timeout=300)
    assert scope.search("a hot drink", mode="semantic")["results"][0]["source"] == "n/tea.md"
    assert scope.add_folder(tmp_path, label="n", exclude=["/drafts", "*.pdf"]).unchanged == report.written
    with pytest.raises(NotADirectoryError, match="no folder"):
        scope.add_folder(tmp_path / "absent")
