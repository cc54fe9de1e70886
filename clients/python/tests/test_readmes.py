"""Runs the examples of the client's README, and the ten lines in that of the project."""

import os
import re
from pathlib import Path

import pytest

import searchd

CLIENT = Path(__file__).parents[1]


def examples(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", page.read_text())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, binary):
    (tmp_path / "searchd").symlink_to(binary)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "tea.md").write_text("# Tea\n\n## Brewing\n\nSteep the leaves for three minutes.\n")
    (tmp_path / "notes" / "bicycle.md").write_text("# Bicycle\n\nTighten the chain and oil the gears.\n")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)


def test_the_clients_examples_print_what_they_say(capsys):
    found = examples(CLIENT / "README.md")
    assert len(found) >= 4
    with searchd.serve() as server, server.client() as client:
        for code, prints in found:
            exec(code, {"client": client, "url": server.url, "token": server.token})
            assert capsys.readouterr().out == prints


def test_ten_lines_lead_from_a_folder_to_cited_passages(binary, monkeypatch, capsys):
    ((code, _),) = examples(CLIENT.parents[1] / "README.md")
    assert len(code.splitlines()) <= 10
    with searchd.serve(binary=binary) as server:
        monkeypatch.setenv("SEARCH_TOKEN", server.token)
        assert code.count("http://127.0.0.1:8080") == 1
        exec(code.replace("http://127.0.0.1:8080", server.url), {})
    assert capsys.readouterr().out == "[1] notes/tea.md, Brewing\nSteep the leaves for three minutes.\n"
