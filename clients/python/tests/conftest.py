"""The tests run against the binary that SEARCHD_TEST_BINARY names."""

import asyncio
import inspect
import os
import uuid

import httpx
import pytest

import searchd
from searchd import _runtime

os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false", HF_HUB_DISABLE_TELEMETRY="1")

CONFIG = """
[defaults]
embedder = "none"

[[scopes]]
match = "model-*"
embedder = "minilm"
"""


def pytest_sessionfinish(session):
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if outcomes.get("skipped") or outcomes.get("xfailed"):
        print("\nA test was left out, which counts as a failure.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def binary():
    if "SEARCHD_TEST_BINARY" not in os.environ:
        pytest.exit("set SEARCHD_TEST_BINARY to the path of a built searchd", returncode=2)
    return os.path.abspath(os.environ["SEARCHD_TEST_BINARY"])


@pytest.fixture(scope="session")
def server(binary, tmp_path_factory):
    config = tmp_path_factory.mktemp("config") / "searchd.toml"
    config.write_text(CONFIG)
    with searchd.serve(binary=binary, config=config) as server:
        yield server


@pytest.fixture(scope="session")
def direct(server):
    with server.client() as client:
        yield client


@pytest.fixture(scope="session")
def description(direct):
    return direct.describe()


@pytest.fixture
def name():
    return "s" + uuid.uuid4().hex


class Blocking:
    """Lets one test drive the asynchronous client as it does the other."""

    def __init__(self, target, runner):
        self.target, self.runner = target, runner

    def __getattr__(self, name):
        return lambda *args, **keys: self.settle(getattr(self.target, name)(*args, **keys))

    def settle(self, value):
        async def collect():
            return [item async for item in value]

        if isinstance(value, searchd.AsyncScope):
            return Blocking(value, self.runner)
        return self.runner.run(collect() if inspect.isasyncgen(value) else value)


@pytest.fixture(params=["sync", "async"])
def connect(request, server):
    """Makes clients of one kind, and closes them after the test."""
    closers = []
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:

        def connect(url=server.url, token=server.token, **options):
            if request.param == "sync":
                client = searchd.Client(url, token, **options)
            else:
                client = Blocking(searchd.AsyncClient(url, token, **options), runner)
            closers.append(client.close if request.param == "sync" else client.aclose)
            return client

        yield connect
        for close in closers:
            close()


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def scope(client, name):
    return client.scope(name)


class Wire:
    """Stands between a client and the real server. Each of `faults` handles one request to its route."""

    def __init__(self, real):
        self.real, self.requests, self.faults = real, [], {}

    def forward(self, request):
        response = self.real.handle_request(request)
        return httpx.Response(response.status_code, headers=response.headers, content=response.read())

    def __call__(self, request):
        self.requests.append(request)
        faults = self.faults.get(request.url.path.rpartition("/")[2])
        return faults.pop(0)(request) if faults else self.forward(request)

    def to(self, route):
        return [request for request in self.requests if request.url.path.endswith("/" + route)]


@pytest.fixture
def wire():
    with httpx.HTTPTransport(verify=False) as real:
        yield Wire(real)


@pytest.fixture
def watched(connect, wire):
    return connect(transport=httpx.MockTransport(wire))


@pytest.fixture
def waits(monkeypatch):
    """Replaces the client's clock, and lists the seconds that it would have slept."""
    waits = []

    async def async_sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(_runtime, "now", lambda: sum(waits))
    monkeypatch.setattr(_runtime, "sleep", waits.append)
    monkeypatch.setattr(_runtime, "async_sleep", async_sleep)
    return waits
