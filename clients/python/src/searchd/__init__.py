"""A client for the searchd hybrid search server. Start from Client, or from serve if no server runs yet."""

from . import errors, types
from ._async.client import AsyncClient
from ._async.scope import AsyncScope
from ._folder import FolderReport
from ._server import Server, serve
from ._sync.client import Client
from ._sync.scope import Scope

__all__ = ["AsyncClient", "AsyncScope", "Client", "FolderReport", "Scope", "Server", "errors", "serve", "types"]
