"""Keeps the backups that schemathesis asks for inside the test's own folder."""

import os
from typing import Any

import schemathesis

BACKUPS = os.environ["BACKUPS"]


def before_call(context: Any, case: Any, kwargs: Any) -> None:
    if not case.path.endswith("backup"):
        return
    if isinstance(case.body, dict):
        destination = case.body.get("to")
        if isinstance(destination, str) and destination:
            case.body["to"] = BACKUPS
    elif isinstance(case.body, (str, bytes)):
        # Raw text could spell an object.
        case.body = "text"


schemathesis.hook(before_call)
