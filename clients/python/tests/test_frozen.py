"""Compares the client's public names with the record of the released ones. A record only grows."""

import inspect
import itertools
import os
import types
import typing
from pathlib import Path

import pytest

import searchd
import searchd.langchain
import searchd.llama_index

RECORD = Path(__file__).parents[3] / "testdata" / "frozen" / "python.txt"
PROTOCOLS = ("__init__", "__enter__", "__exit__", "__aenter__", "__aexit__")


def forms(hint):
    """Spells out each alternative of a type, so that one more alternative changes no line."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return [form for part in parts for form in forms(part)]
    if origin is typing.Literal:
        return [repr(part) for part in parts]
    if origin:
        return [f"{forms(origin)[0]}[{', '.join(each)}]" for each in itertools.product(*map(forms, parts))]
    return ["None" if hint in (None, type(None)) else getattr(hint, "__name__", None) or hint._name]


def of_function(name, function):
    signature = inspect.signature(function)
    parameters = [p for p in signature.parameters.values() if p.name not in ("self", "cls")]
    required = [p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    yield f"{name} {'async ' if inspect.iscoroutinefunction(function) else ''}requires ({', '.join(required)})"
    yield from (f"{name} returns {form}" for form in forms(signature.return_annotation))
    for position, p in enumerate(parameters):
        place = {p.KEYWORD_ONLY: "keyword ", p.VAR_KEYWORD: "**", p.VAR_POSITIONAL: "*"}.get(p.kind, f"{position} ")
        default = "" if p.default is p.empty else f" = {p.default!r}"
        yield from (f"{name} takes {place}{p.name}: {form}{default}" for form in forms(p.annotation))


def of_class(name, kind):
    if typing.is_typeddict(kind):
        yield f"{name} dict"
        yield from (f"{name}[{key}] is required" for key in kind.__required_keys__)
        for key, hint in typing.get_type_hints(kind).items():
            yield from (f"{name}[{key}]: {form}" for form in forms(hint))
        return
    yield f"{name} class({', '.join(base.__name__ for base in kind.__bases__)})"
    for key, hint in inspect.get_annotations(kind).items():
        yield from (f"{name}.{key}: {form}" for form in forms(hint) if key[0] != "_")
    for key, member in vars(kind).items():
        # Only the package makes these.
        if key == "__init__" and kind in (searchd.Scope, searchd.AsyncScope, searchd.Server, searchd.FolderReport):
            continue
        function = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
        is_ours = inspect.isfunction(function) and function.__module__.startswith("searchd")
        if is_ours and (key[0] != "_" or key in PROTOCOLS):
            yield from of_function(f"{name}.{key}" + " property" * isinstance(member, property), function)
        elif key == "code":
            yield f"{name}.code = {member!r}"


def of_module(module):
    own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
    for key in getattr(module, "__all__", own):
        name, value = f"{module.__name__}.{key}", getattr(module, key)
        if inspect.ismodule(value):
            yield from of_module(value)
        elif inspect.isfunction(value):
            yield from of_function(name, value)
        elif inspect.isclass(value) and value.__module__.startswith("searchd"):
            yield from of_class(name, value)
        else:
            yield from (f"{name} = {form}" for form in forms(value))


def check(record, offered, recording):
    promised = set(record.read_text().splitlines())
    if recording:
        record.write_text("".join(line + "\n" for line in sorted(promised | offered)))
    gone, added = "\n".join(sorted(promised - offered)), "\n".join(sorted(offered - promised))
    assert not gone, f"these were released, and must keep working:\n{gone}"
    assert recording or not added, f"these are new; to promise them for ever, run with SEARCHD_RECORD=1:\n{added}"


def test_public_names_are_as_promised():
    offered = {line for module in (searchd, searchd.langchain, searchd.llama_index) for line in of_module(module)}
    check(RECORD, offered, bool(os.environ.get("SEARCHD_RECORD")))


def test_recording_adds_and_never_removes(tmp_path):
    record = tmp_path / "record"
    record.write_text("old\n")
    with pytest.raises(AssertionError, match="these are new"):
        check(record, {"old", "new"}, recording=False)
    assert record.read_text() == "old\n"
    with pytest.raises(AssertionError, match="must keep working"):
        check(record, {"new"}, recording=True)
    assert record.read_text() == "new\nold\n"
