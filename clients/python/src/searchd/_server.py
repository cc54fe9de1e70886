"""Runs a searchd binary for as long as it is wanted, and no longer."""

import atexit
import os
import secrets
import selectors
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import httpx

from . import _runtime
from ._async.client import AsyncClient
from ._sync.client import Client
from .errors import StartError

# The server gives the requests in flight 30 seconds.
_STOP_SECONDS = 35


class Server:
    """A running server, from `serve`. It stops on `close`, at the end of a `with`, or when Python ends."""

    url: str
    token: str
    pid: int

    def __init__(self, url: str, token: str, pid: int, log: Path, cleanup: ExitStack) -> None:
        self.url = url
        self.token = token
        self.pid = pid
        self._log = log
        self._last_log: str | None = None
        self._cleanup = cleanup
        self._owner = os.getpid()
        atexit.register(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def client(self) -> Client:
        """Returns a new client, which may do everything."""
        # With a transport of its own, httpx sends nothing to a proxy that the environment names.
        return Client(self.url, self.token, transport=httpx.HTTPTransport())

    def async_client(self) -> AsyncClient:
        """Returns such a client for asyncio."""
        return AsyncClient(self.url, self.token, transport=httpx.AsyncHTTPTransport())

    def log(self) -> str:
        """Returns what the server has written to standard error."""
        return self._log.read_text(errors="replace") if self._last_log is None else self._last_log

    def close(self) -> None:
        """Stops the server, waits for its end, and removes its temporary files."""
        # A forked child inherits this object, but not the right to stop the server.
        if os.getpid() == self._owner:
            atexit.unregister(self.close)
            with self._cleanup:
                self._last_log = self.log()


def serve(
    storage: str | os.PathLike[str] | None = None,
    *,
    binary: str | os.PathLike[str] = "searchd",
    config: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = 60,
) -> Server:
    """Starts searchd on a spare loopback port, and returns once it listens.

    `storage` is a folder or a storage URL; without it, all is forgotten at the end. `binary` is a path, or a name
    on PATH. `config` is the path of a searchd.toml; none is read otherwise. `env` adds variables.
    """
    program = shutil.which(os.path.expanduser(binary))
    if program is None:
        raise StartError(f"found no program {binary}: run `go install ./cmd/searchd` in a clone, or give binary=PATH")
    token = secrets.token_hex(32)
    # These are meant for another server, and would clash with the token and the plain port of this one.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("SEARCH_TOKEN", "SEARCH_TLS_"))}
    with ExitStack() as cleanup:
        home = Path(tempfile.mkdtemp(prefix="searchd-"))
        cleanup.callback(shutil.rmtree, home, ignore_errors=True)
        place = os.fspath(home / "data" if storage is None else storage)
        command = [os.path.abspath(program), "serve", "--listen", "127.0.0.1:0"]
        command += ["--storage", place if "://" in place else _absolute(place)]
        command += [] if config is None else ["--config", _absolute(config)]
        log = home / "log"
        try:
            process = _start(command, {**inherited, **(env or {}), "SEARCH_TOKEN": token}, log, cleanup)
            url = _await_address(process, timeout)
        except (OSError, EOFError) as cause:
            raise StartError(f"{program} did not start: {cause}\n{log.read_text(errors='replace')[-4000:]}") from None
        return Server(url, token, process.pid, log, cleanup.pop_all())


def _absolute(path: str | os.PathLike[str]) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _start(command: list[str], env: dict[str, str], log: Path, cleanup: ExitStack) -> subprocess.Popen[bytes]:
    # In a session of its own, the server outlives the Ctrl-C that interrupts a notebook's cell.
    with log.open("wb") as stderr:
        process = subprocess.Popen(
            command,
            cwd=log.parent,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
        )
    cleanup.enter_context(process)
    cleanup.callback(_stop, process)
    # A Python that is killed runs no handler. But its end closes this shell's input, and the shell stops the server.
    guard = subprocess.Popen(
        ["/bin/sh", "-c", 'read -r line; kill "$0"', str(process.pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    cleanup.enter_context(guard)
    cleanup.callback(guard.kill)
    return process


def _await_address(process: subprocess.Popen[bytes], timeout: float) -> str:
    assert process.stdout is not None
    deadline, output = _runtime.now() + timeout, b""
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while selector.select(deadline - _runtime.now()) and _runtime.now() < deadline:
            block = os.read(process.stdout.fileno(), 4096)
            if not block:
                _stop(process)
                raise EOFError(f"it ended with status {process.returncode}")
            output += block
            for line in output.split(b"\n")[:-1]:
                if line.startswith(b"Listening on "):
                    return line.split()[2].decode()
    raise TimeoutError(f"it gave no address within {timeout} s")


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        pass
    finally:
        process.kill()
        process.wait()
