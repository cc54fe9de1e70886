import json
import pickle
import socket

import httpx
import pytest

import searchd
from searchd import _batches, errors


def refuse(status, code, wait=None, **more):
    headers = {} if wait is None else {"Retry-After": str(wait)}
    return lambda request: httpx.Response(status, headers=headers, json={"error": code, "message": "no", **more})


def lose_answer(wire, meanwhile=lambda: None):
    def fault(request):
        wire.forward(request)
        meanwhile()
        raise httpx.ReadError("the connection was reset")

    return fault


def put(source, text="Tea."):
    return {"upsert": {"source": source, "sections": [{"id": "s", "chunks": [{"text": text}]}]}}


def test_a_refused_write_is_sent_again_after_the_time_that_the_server_names(watched, wire, waits, name):
    wire.faults["upsert"] = [refuse(429, "busy", 7), refuse(503, "fenced", 60)]
    assert watched.scope(name).upsert(**put("a")["upsert"])["written"]
    assert len(waits) == 2
    assert 7 <= waits[0] <= 7 * 1.25
    assert 60 <= waits[1] <= 60 * 1.25


def test_retries_come_to_an_end(watched, wire, waits, name):
    wire.faults["search"] = [refuse(429, "busy", 1)] * 9
    with pytest.raises(errors.BusyError) as caught:
        watched.scope(name).search("tea")
    assert caught.value.retry_after == 1
    assert len(wire.requests) == 5


@pytest.mark.parametrize(
    "fault", [refuse(429, "busy", 61), refuse(503, "unavailable", 1, reason="too_new"), refuse(500, "engine")]
)
def test_what_will_not_pass_soon_is_raised_at_once(watched, wire, waits, name, fault):
    wire.faults["search"] = [fault]
    with pytest.raises(errors.SearchdError):
        watched.scope(name).search("tea")
    assert waits == []


def test_a_real_rate_limit_is_waited_for_as_the_server_says(binary, tmp_path, connect, waits):
    (tmp_path / "app.token").write_text("k" * 32)
    config = tmp_path / "searchd.toml"
    config.write_text('[[keys]]\ntoken_file = "./app.token"\nscopes = ["a"]\naccess = "read"\nrate = 0.02\nburst = 1\n')
    with searchd.serve(binary=binary, config=config) as server:
        scope = connect(server.url, "k" * 32 + "\n").scope("a")
        scope.status()
        with pytest.raises(errors.BusyError) as caught:
            scope.status()
    assert caught.value.retry_after >= 1
    assert len(waits) == 4
    assert min(waits) >= caught.value.retry_after


def test_a_batch_whose_answer_was_lost_does_not_undo_a_later_write(watched, direct, wire, waits, name):
    wire.faults["batch"] = [lose_answer(wire, lambda: direct.scope(name).batch([put("a", "Later.")]))]
    assert watched.scope(name).batch([put("a", "Earlier.")])["outcome"] == "reconciled"
    assert direct.scope(name).get_source("a")["sections"][0]["chunks"][0]["text"] == "Later."


def test_a_write_without_a_receipt_is_not_sent_again_when_in_doubt(watched, wire, waits, name):
    wire.faults["delete"] = [lose_answer(wire), refuse(503, "ambiguous", 1)]
    with pytest.raises(errors.TransportError):
        watched.scope(name).delete(source="a")
    with pytest.raises(errors.AmbiguousError):
        watched.scope(name).delete(source="a")
    assert len(wire.requests) == 2


def test_doubt_is_not_hidden_by_a_later_refusal(watched, wire, waits, name):
    wire.faults["batch"] = [refuse(503, "ambiguous", 1)] + [refuse(429, "busy", 1)] * 4
    with pytest.raises(errors.AmbiguousError):
        watched.scope(name).batch([put("a")])


def test_more_runs_than_a_scope_has_streams_can_all_write(server, wire, name):
    for run in range(300):
        client = searchd.Client(server.url, server.token, transport=httpx.MockTransport(wire))
        assert client.scope(name).batch([put("a", f"Run {run}.")])["outcome"] == "committed"
    assert len({json.loads(request.content)["stream"] for request in wire.to("batch")}) <= 64


def test_sequences_keep_rising_in_a_full_stream_across_refs_and_a_drop(direct, name, monkeypatch):
    monkeypatch.setattr(_batches, "_STREAMS", 1)
    main, branch = direct.scope(name), direct.scope(name, ref="old")
    main.batch([put("a")])
    main.create_ref("old")
    main.write([put(str(n)) for n in range(40)], max_ops=1)
    assert branch.batch([put("b")])["outcome"] == "committed"
    branch.write([put(str(n)) for n in range(40)], max_ops=1)
    assert main.batch([put("c")])["outcome"] == "committed"
    main.drop()
    assert main.batch([put("d")])["outcome"] == "committed"


def test_a_callers_own_receipt_holds(scope):
    scope.batch([put("a")], stream="mine", sequence=0)
    assert scope.batch([put("a")], stream="mine", sequence=0)["outcome"] == "reconciled"
    with pytest.raises(errors.HashConflictError):
        scope.batch([put("b")], stream="mine", sequence=0)
    with pytest.raises(ValueError, match="go together"):
        scope.batch([put("b")], stream="mine")


SIZE = len(_batches.encode(put("0")))


@pytest.mark.parametrize(
    "limits, sizes",
    [
        ({"max_ops": 2}, [2, 2, 1]),
        ({"max_bytes": 3 * SIZE}, [3, 2]),
        ({"max_bytes": 3 * SIZE - 1}, [2, 2, 1]),
        ({"max_bytes": 1}, [1] * 5),
    ],
)
def test_write_splits_by_count_and_size(watched, wire, name, limits, sizes):
    results = watched.scope(name).write((put(str(n)) for n in range(5)), **limits)
    assert [result["source"] for result in results] == list("01234")
    assert [len(json.loads(request.content)["ops"]) for request in wire.to("batch")] == sizes


def test_write_halves_a_batch_that_is_too_large(watched, wire, name):
    wire.faults["batch"] = [refuse(413, "too_large")] * 2
    assert [result["source"] for result in watched.scope(name).write(map(put, "abcd"))] == list("abcd")
    wire.faults["batch"] = [refuse(413, "too_large")]
    with pytest.raises(errors.TooLargeError):
        watched.scope(name).write([put("e")])


def test_a_failed_write_says_how_far_it_came(scope):
    with pytest.raises(errors.InvalidError, match="The 2 operations before"):
        scope.write([put("a"), put("b"), put("")], max_ops=2)
    assert scope.status()["sources"] == 2


def test_each_code_raises_its_own_class(watched, wire, description):
    for code in description["components"]["schemas"]["Error"]["properties"]["error"]["enum"]:
        wire.faults["healthz"] = [refuse(400, code, 99)]
        with pytest.raises(errors.SearchdError) as caught:
            watched.health()
        assert type(caught.value).__name__ == code.title().replace("_", "") + "Error"


def test_an_unknown_code_and_a_foreign_answer_raise_the_base_class(watched, wire):
    wire.faults["healthz"] = [refuse(418, "newer"), lambda request: httpx.Response(200, text="<html>")]
    with pytest.raises(errors.SearchdError) as caught:
        watched.health()
    assert caught.value.code == "newer"
    with pytest.raises(errors.SearchdError, match="not as searchd does"):
        watched.health()


def test_an_error_keeps_its_details_also_between_processes(scope):
    scope.upsert(source="a", revision="7", sections=[])
    with pytest.raises(errors.ConflictError) as caught:
        scope.delete(source="a", replaces="6")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert copy.current == "7"
    assert copy.status == 409


def test_a_missing_token_or_server_is_explained(connect, waits):
    with pytest.raises(errors.UnauthorizedError, match="SEARCH_TOKEN"):
        connect(token="").list_scopes()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(errors.TransportError, match="that the server runs"):
            connect(f"http://127.0.0.1:{deaf.getsockname()[1]}").scope("a").delete(source="a")
    assert len(waits) == 4
    assert sum(waits) < 2
