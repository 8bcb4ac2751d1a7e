"""The thread on which an engine runs, so that the event loop never waits for it."""

import asyncio
import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")
Checkpoint = Callable[[], None]

# These models are small, and gain nothing from more.
ENGINE_THREADS = min(4, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


class Worker:
    """Runs jobs one at a time, in order."""

    def __init__(self, name: str) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=name)
        self._closed = False

    async def run(self, job: Callable[[Checkpoint], T]) -> T:
        """If this is cancelled, a waiting job never starts, and a running one ends when it next calls its argument."""
        abandoned = threading.Event()

        def checkpoint() -> None:
            if abandoned.is_set() or self._closed:
                raise asyncio.CancelledError

        def start() -> T:
            checkpoint()
            return job(checkpoint)

        try:
            return await asyncio.wrap_future(self._thread.submit(start))
        finally:
            abandoned.set()

    def start(self, job: Callable[[], None]) -> None:
        """Queue a job that nobody waits for."""

        def logged() -> None:
            try:
                job()
            except Exception:
                log.exception("A speech engine failed")

        if not self._closed:
            self._thread.submit(logged)

    def close(self) -> None:
        self._closed = True
        self._thread.shutdown(wait=False, cancel_futures=True)
