import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

import searchd
from searchd.errors import StartError


def assert_gone(pid):
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_the_server_ends_with_its_block_and_keeps_named_storage(binary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEARCH_TOKEN_FILE", "/meant/for/another")
    (tmp_path / "searchd.toml").write_text("not read")
    with pytest.raises(KeyError), searchd.serve("data", binary=binary) as server, server.client() as client:
        client.scope("kept").upsert(source="a", sections=[], space=None)
        raise KeyError
    assert server.url.startswith("http://127.0.0.1:")
    assert_gone(server.pid)
    assert "listening" in server.log()
    server.close()
    with searchd.serve(tmp_path / "data", binary=binary) as server, server.client() as client:
        assert list(client.scopes()) == ["kept"]


async def test_a_server_gives_an_asynchronous_client(server):
    async with server.async_client() as client:
        assert (await client.health())["ok"]


def test_a_failed_start_shows_what_the_server_said(binary, tmp_path):
    (tmp_path / "bad.toml").write_text("[server]\nlsiten = 1\n")
    with pytest.raises(StartError, match="(?s)did not start.*lsiten: unknown key"):
        searchd.serve(binary=binary, config=tmp_path / "bad.toml")
    with pytest.raises(StartError, match="go install"):
        searchd.serve(binary=tmp_path / "absent")


def test_a_binary_that_never_listens_is_ended(tmp_path, monkeypatch):
    mute, started, popen = tmp_path / "mute", [], subprocess.Popen
    mute.write_text("#!/bin/sh\nexec sleep 600\n")
    mute.chmod(0o700)

    def spy(*args, **keys):
        started.append(popen(*args, **keys))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", spy)
    with pytest.raises(StartError, match="no address within 0 s"):
        searchd.serve(binary=mute, timeout=0)
    assert len(started) == 2
    for process in started:
        assert_gone(process.pid)


@pytest.mark.parametrize("end", ["sys.exit()", "os.kill(os.getpid(), 9)"])
def test_the_server_does_not_outlive_python(binary, tmp_path, end):
    # The server inherits the only writing end of a pipe, so the pipe ends when the server does.
    pipe, wrapper = tmp_path / "pipe", tmp_path / "wrapper"
    os.mkfifo(pipe)
    wrapper.write_text(f'#!/bin/sh\nexec "{binary}" "$@" 9>"{pipe}"\n')
    wrapper.chmod(0o700)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader:
        code = f"import os, sys, searchd; print(searchd.serve(binary={str(wrapper)!r}).url, flush=True); {end}"
        env = {**os.environ, "TMPDIR": str(tmp_path), "PYTHONPATH": str(Path(searchd.__file__).parents[1])}
        child = subprocess.run([sys.executable, "-c", code], env=env, stdout=subprocess.PIPE, timeout=120)
        assert child.stdout.startswith(b"http://")
        assert select.select([reader], [], [], 120)[0], "the server still runs"
        assert reader.read() == b""
