"""Decides whether a failed request is sent again, and when."""

import random
from typing import Literal

import httpx

from . import errors

Effect = Literal["read", "write", "receipted write"]

# A caller is better served by an error than by a silent wait of minutes.
_LONGEST_WAIT = 60
_LASTING_REASONS = ("too_new", "other_key", "stale_analysis")
_UNSENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


class Attempts:
    """The failures of one request so far."""

    def __init__(self, retries: int, effect: Effect) -> None:
        self._retries = retries
        self._effect = effect
        self._failures = 0
        self._doubt: errors.SearchdError | None = None

    def wait_after(self, error: errors.SearchdError) -> float:
        """Returns the seconds until the next attempt, or raises if there is to be none."""
        in_doubt = _may_have_run(error)
        if in_doubt and self._effect == "write":
            raise error
        if in_doubt and self._effect == "receipted write":
            self._doubt = error
        passing = in_doubt or isinstance(error, errors.TransportError) or error.status in (429, 503)
        wait = 0.1 * 2 ** min(self._failures, 7) if error.retry_after is None else error.retry_after
        self._failures += 1
        if (
            passing
            and error.reason not in _LASTING_REASONS
            and self._failures <= self._retries
            and wait <= _LONGEST_WAIT
        ):
            # Clients that were refused together should not come back together.
            return wait * random.uniform(1, 1.25)
        # A conflict is only found once the receipt was not. Any other refusal says nothing of an earlier attempt.
        if self._doubt is not None and self._doubt is not error and error.status != 409:
            self._doubt.add_note(f"The last attempt then failed with {error!r}.")
            raise self._doubt
        raise error


def _may_have_run(error: errors.SearchdError) -> bool:
    if isinstance(error, errors.TransportError):
        return not isinstance(error.__cause__, _UNSENT)
    from_proxy = not error.code and error.status in (502, 503, 504)
    return from_proxy or isinstance(error, errors.AmbiguousError)
