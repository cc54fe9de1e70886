"""Finds the files of a folder, and gives them the ids that `searchd index` does."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from .errors import TooLargeError

_NEVER = GitIgnoreSpec.from_lines([".*", "*~", r"\#*#", "~$*", "*.token", "searchd.toml"])
_LARGEST_BODY = 64 << 20


@dataclass
class FolderReport:
    """What became of a folder's files, by their sources' ids. `skipped` gives the reason for each."""

    written: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)


def files(folder: Path, label: str | None, exclude: Sequence[str]) -> dict[str, Path]:
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is no folder: check the path, or send one file with put_file")
    if isinstance(exclude, str):
        raise TypeError(f"exclude is a list of patterns: write [{exclude!r}]")
    label = label or folder.resolve().name
    excluded = GitIgnoreSpec.from_lines(exclude)

    def walk(here: Path, ignores: list[tuple[Path, GitIgnoreSpec]]) -> Iterator[Path]:
        if (rules := here / ".gitignore").is_file():
            lines = rules.read_text("utf-8-sig", errors="replace").splitlines()
            ignores = [(here, GitIgnoreSpec.from_lines(lines)), *ignores]
        for path in sorted(here.iterdir()):
            if path.is_symlink() or _ignored(path, [(here, _NEVER), (folder, excluded), *ignores]):
                continue
            if path.is_dir():
                yield from walk(path, ignores)
            elif path.is_file():
                yield path

    return {unicodedata.normalize("NFC", f"{label}/{p.relative_to(folder).as_posix()}"): p for p in walk(folder, [])}


def _ignored(path: Path, rules: list[tuple[Path, GitIgnoreSpec]]) -> bool:
    """The first set of rules that speaks of the path decides."""
    end = "/" if path.is_dir() else ""
    for base, spec in rules:
        verdict = spec.check_file(path.relative_to(base).as_posix() + end).include
        if verdict is not None:
            return verdict
    return False


def content_of(file: bytes | os.PathLike[str]) -> bytes:
    if isinstance(file, bytes):
        return file
    if not isinstance(file, os.PathLike):
        raise TypeError(
            f"a file's content is bytes or a Path, not {type(file).__name__}: use text.encode() or Path(name)"
        )
    path = Path(file)
    # A film would fill the memory before the server could refuse it.
    if path.stat().st_size > _LARGEST_BODY:
        raise TooLargeError(f"{path} is over the 64 MiB that a request may have: split it, or use `searchd index`")
    return path.read_bytes()
