"""Holds the client to the server's OpenAPI description."""

import copy
import inspect
import re
import typing

import pytest

import generate
import searchd
from searchd import errors

# These are for other nodes and for browsers. `Client.request` reaches them.
NOT_FOR_CLIENTS = {"searchStep", "nodeState", "mcpStream", "toPage", "page", "pageFile"}


def operations(description):
    for path, item in description["paths"].items():
        for method, operation in item.items():
            if method != "parameters" and operation["operationId"] not in NOT_FOR_CLIENTS:
                yield method.upper(), path, operation, item.get("parameters", []) + operation.get("parameters", [])


def resolve(description, node):
    _, _, kind, name = node["$ref"].split("/")
    return description["components"][kind][name]


def described_keys(description, schema, prefix=""):
    if "$ref" in schema:
        # The client takes any dictionary for these two.
        if not schema["$ref"].endswith(("/Fields", "/Filter")):
            yield from described_keys(description, resolve(description, schema), prefix)
        return
    for key, value in schema.get("properties", {}).items():
        yield prefix + key
        yield from described_keys(description, value, f"{prefix}{key}.")
    within = [schema.get("items"), schema.get("additionalProperties")]
    for part in within + [part for word in ("anyOf", "oneOf", "allOf") for part in schema.get(word, [])]:
        if isinstance(part, dict):
            yield from described_keys(description, part, prefix)


def typed_keys(hint, prefix=""):
    if typing.is_typeddict(hint):
        for key, value in typing.get_type_hints(hint).items():
            yield prefix + key
            yield from typed_keys(value, f"{prefix}{key}.")
    for part in typing.get_args(hint):
        yield from typed_keys(part, prefix)


def accepted_keys(method):
    for name, parameter in inspect.signature(method).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            yield from typed_keys(parameter.annotation)
        else:
            yield name.removesuffix("_")
            yield from typed_keys(parameter.annotation, name + ".")


def missing(description, client=searchd.Client, scope=searchd.Scope):
    def keys_of(body):
        schema = (body or {}).get("content", {}).get("application/json", {}).get("schema", {})
        return set(described_keys(description, schema))

    found = []
    for _, path, operation, parameters in operations(description):
        name = re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), operation["operationId"])
        method = getattr(scope if "{scope}" in path else client, name, None)
        if method is None:
            found.append(name)
            continue
        parameters = [resolve(description, p) if "$ref" in p else p for p in parameters]
        wanted = {p["name"] for p in parameters if p["in"] != "header"} | keys_of(operation.get("requestBody"))
        offered = set(accepted_keys(method)) | ({"scope", "ref"} if "{scope}" in path else set())
        found += [f"{name} takes {key}" for key in wanted - offered]
        answered = set(typed_keys(inspect.signature(method).return_annotation))
        found += [f"{name} gives {key}" for key in keys_of(operation["responses"].get("200")) - answered]
    error = description["components"]["schemas"]["Error"]["properties"]
    codes = {kind.code for kind in errors.SearchdError.__subclasses__()}
    found += [f"error {code}" for code in error["error"]["enum"] if code not in codes]
    found += [f"error has {key}" for key in error if key != "error" and not hasattr(errors.SearchdError(""), key)]
    return sorted(found)


def test_no_route_key_or_error_is_missing(description):
    assert missing(description) == []
    assert missing(description, searchd.AsyncClient, searchd.AsyncScope) == []


@pytest.mark.parametrize(
    "place, addition, report",
    [
        (["paths"], {"/v1/{scope}/warm": {"post": {"operationId": "warmUp"}}}, "warm_up"),
        (["paths", "/v1/{scope}/status", "get"], {"parameters": [{"name": "x", "in": "query"}]}, "status takes x"),
        (["components", "schemas", "Query", "properties"], {"x": {}}, "search takes x"),
        (["components", "schemas", "Chunk", "properties"], {"x": {}}, "batch takes ops.upsert.sections.chunks.x"),
        (["components", "schemas", "Hit", "properties"], {"x": {}}, "search gives results.x"),
        (["components", "schemas", "Error", "properties"], {"x": {}}, "error has x"),
        (["components", "schemas", "Error", "properties", "error"], {"enum": ["x"]}, "error x"),
    ],
)
def test_what_the_server_gains_is_reported_as_missing(description, place, addition, report):
    node = grown = copy.deepcopy(description)
    for key in place:
        node = node[key]
    node.update(addition)
    assert report in missing(grown)


def test_generated_files_are_current(description):
    stale = [path.name for path, text in generate.generated(description).items() if path.read_text() != text]
    assert stale == [], "run generate.py, as the README says"


def test_every_route_and_parameter_reaches_the_server(watched, wire, description, name, tmp_path):
    scope = watched.scope(name)
    assert scope.upsert(source="tea", text="Steep the leaves.", fields={"n": 1})["written"]
    table = b"k,t,x\n1,Milk,Warm it\n"
    columns = {"id_column": "k", "title_column": "t", "text_column": "x"}
    options = {"fields": {"n": 2}, "embed": "now", "chunker": "plain", "encoding": "utf-8"}
    assert scope.put_file("a.csv", table, **columns, **options)["records"] == 1
    assert scope.patch(source="tea", fields={"n": None, "m": 3})["patched"]
    assert scope.batch([{"upsert": {"source": "gone", "text": "Soon."}}])["outcome"] == "committed"
    assert scope.delete(source="gone")["deleted"]
    assert scope.search("leaves", include=["fields"])["results"][0]["fields"] == {"m": 3}
    assert watched.search_scopes("milk", scopes=[name])["results"][0]["source"] == "a.csv#1"
    good, bad = watched.searches([{"scope": name, "q": "milk"}, {"scope": name, "ref": "no", "q": "x"}])["answers"]
    assert len(good["results"]) == 1
    assert bad["error"] == "not_found"
    assert scope.known(["0" * 64]) == {"known": []}
    assert scope.list_sources(after="b", limit=1, stale=True, chunker="plain")["next"] is None
    section = scope.get_source("tea")["sections"][0]
    assert scope.get_source("tea", section=section["id"], vectors=False)["sections"] == [section]
    assert len(list(scope.export())) == 2
    first = scope.list_changes(after=0, limit=1)
    assert scope.list_changes(cursor=first["next"])["sources"][0]["source"] == "tea"
    assert scope.timeline()["commits"][0]["deletes"] == 1
    assert scope.create_ref("try/1", kind="branch", from_="main")["kind"] == "branch"
    assert watched.scope(name, ref="try/1").delete(source="tea")["deleted"]
    assert scope.get_ref("try/1")["sources"] == 1
    assert scope.status()["sources"] == 2
    assert scope.promote("try/1", if_version=scope.get_ref("main")["version"])["promoted"]
    assert scope.delete_ref("try/1")["deleted"]
    assert len(scope.list_refs()["refs"]) == 1
    assert scope.change_settings(fusion="score")["fusion"] == "score"
    assert scope.get_settings()["fusion"] == "score"
    assert scope.compact()["sources"] == 1
    assert scope.check(find="milk")["found"]
    assert scope.repair()["lost_sources"] == 0
    assert scope.backup(to=str(tmp_path / "one"))["state"] == "live"
    assert watched.backup_scopes(to=str(tmp_path / "all"), scopes=[name])["failed"] == []
    assert scope.start_reindex(language="german", promote=False)["language"] == "german"
    assert scope.get_reindex()["state"] in ("running", "ready")
    assert scope.cancel_reindex()["cancelled"]
    assert watched.list_scopes(after=name[:-1], limit=1)["scopes"] == [name]
    assert watched.mint_token(scopes=[name])["token"]
    assert "markdown" in [plugin["name"] for plugin in watched.list_plugins()["plugins"]]
    assert watched.cut("a.txt", b"Tea.", chunker="plain", embedder="minilm", max_tokens=99)["max_tokens"] == 99
    assert watched.reload()["changed"] == []
    assert watched.cluster(scopes=[name])["nodes"] == []
    assert watched.health()["ok"]
    assert "# TYPE" in watched.metrics()
    assert watched.profile("profile", seconds=1).startswith(b"\x1f\x8b")
    assert watched.describe() == description
    assert watched.mcp({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})["result"]["tools"]
    assert "<html" in watched.request("GET", "/ui/").text
    assert scope.drop()["dropped"]
    assert scope.end()["ended"]

    for method, path, operation, _ in operations(description):
        pattern = re.sub("{name}", ".+", path.replace("{scope}", name))
        sent = [r for r in wire.requests if r.method == method and re.fullmatch(pattern, r.url.path)]
        assert sent, f"this test does not ask {method} {path}"
        wanted = {p["name"] for p in operation.get("parameters", []) if p["in"] == "query"}
        assert wanted <= {key for request in sent for key in request.url.params}, path
