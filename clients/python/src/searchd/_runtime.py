"""All that differs between blocking and asyncio code, apart from httpx. Tests put their own clock here."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

now = time.monotonic
sleep = time.sleep
async_sleep = asyncio.sleep


def offload(work: Callable[[], T]) -> T:
    return work()


async def async_offload(work: Callable[[], T]) -> T:
    return await asyncio.to_thread(work)
